#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int warp_threads = 32;
constexpr int max_block_threads = 1024;

__device__ inline float negative_infinity() { return __int_as_float(0xff800000); }

__device__ inline size_t grid_thread() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline size_t grid_threads() { return size_t{gridDim.x} * blockDim.x; }

/// Where this block's row begins, in kernels that take one block a row.
__device__ inline size_t row_start(int columns) { return size_t{blockIdx.x} * columns; }

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

struct Min {
  __device__ int operator()(int a, int b) const { return min(a, b); }
};

/// Combines one value from each thread and gives every thread the result. The block must be whole
/// warps, and all of it must make the call.
template <class T, class Combine>
__device__ T reduce_block(T value, Combine combine) {
  __shared__ T of_warp[max_block_threads / warp_threads];
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
  }
  if (threadIdx.x % warp_threads == 0) {
    of_warp[threadIdx.x / warp_threads] = value;
  }
  __syncthreads();
  value = of_warp[0];
#pragma unroll 1
  for (unsigned warp = 1; warp < blockDim.x / warp_threads; ++warp) {
    value = combine(value, of_warp[warp]);
  }
  __syncthreads(); // A second call writes of_warp again.
  return value;
}
