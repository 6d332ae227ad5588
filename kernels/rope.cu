#include "common.cuh"

/// Rotates values[token][head][head_size] in place, one block a token. Element i is paired with
/// element i + head_size / 2, and turned by positions[token] * base^(-2i / head_size).
extern "C" __global__ void rope_f32(float* values, const int* positions, int heads, int head_size,
                                    float base) {
  values += row_start(heads * head_size);
  const int half = head_size / 2;
  for (int i = threadIdx.x; i < half; i += blockDim.x) {
    // In double precision: a float loses the angle at positions in the hundred thousands.
    constexpr double two_pi = 6.283185307179586;
    const double turns = positions[blockIdx.x] * exp2(-log2(double{base}) * i / half) / two_pi;
    float sine = 0;
    float cosine = 0;
    sincospif(static_cast<float>(2 * (turns - floor(turns))), &sine, &cosine);
    for (int head = 0; head < heads; ++head) {
      float* pair = values + head * head_size + i;
      const float first = pair[0];
      const float second = pair[half];
      pair[0] = first * cosine - second * sine;
      pair[half] = second * cosine + first * sine;
    }
  }
}
