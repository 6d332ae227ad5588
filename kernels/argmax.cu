#include "common.cuh"

/// out[row] is the first column that holds the row's largest value, one block a row. NaN never
/// wins, and a row of nothing else gives 0.
extern "C" __global__ void argmax_f32(const float* in, int* out, int columns) {
  in += row_start(columns);
  float largest = negative_infinity();
  int where = columns;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    if (in[i] > largest || (in[i] == largest && where == columns)) {
      largest = in[i];
      where = i;
    }
  }
  const bool wins = largest == reduce_block(largest, Max{});
  where = reduce_block(wins ? where : columns, Min{});
  if (threadIdx.x == 0) {
    out[blockIdx.x] = where == columns ? 0 : where;
  }
}
