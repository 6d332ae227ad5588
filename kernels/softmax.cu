#include "common.cuh"

/// One block a row. A row that is all minus infinity, as a wholly masked one is, gives zeros.
/// `out` may be `in`.
extern "C" __global__ void softmax_f32(const float* in, float* out, int columns) {
  in += row_start(columns);
  out += row_start(columns);
  float largest = negative_infinity();
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    largest = fmaxf(largest, in[i]);
  }
  largest = reduce_block(largest, Max{});
  const float shift = largest == negative_infinity() ? 0 : largest;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    sum += expf(in[i] - shift);
  }
  sum = reduce_block(sum, Sum{});
  const float scale = sum == 0 ? 0 : 1 / sum;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    out[i] = expf(in[i] - shift) * scale;
  }
}
