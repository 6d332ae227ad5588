#include "common.cuh"

/// out = in / sqrt(mean(in^2) + epsilon) * weight, one block a row. `out` may be `in`.
extern "C" __global__ void rms_norm_f32(const float* in, const float* weight, float* out,
                                        int columns, float epsilon) {
  in += row_start(columns);
  out += row_start(columns);
  float squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    squares += in[i] * in[i];
  }
  const float scale = rsqrtf(reduce_block(squares, Sum{}) / columns + epsilon);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    out[i] = in[i] * scale * weight[i];
  }
}
