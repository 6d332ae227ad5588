// A matrix product on Hopper's warpgroup tensor-core instruction, which exists on sm_90a alone.
// It is kept plain: one stage, and no swizzle.
#include "common.cuh"

namespace {

constexpr int warpgroup_threads = 4 * warp_threads;
constexpr int tile_m = 64;
constexpr int tile_n = 16;
constexpr int tile_k = 8;

// wgmma reads shared memory in cores of 8 rows by 16 bytes.
constexpr int core_rows = 8;
constexpr int core_columns = 4;
constexpr int core_floats = core_rows * core_columns;

/// Copies `tile_rows` by tile_k values into cores, with zeros beyond the matrix's edges.
__device__ void stage(float* tile, int tile_rows, const float* matrix, int first_row, int rows,
                      int first_column, int columns) {
  for (int i = threadIdx.x; i < tile_rows * tile_k; i += warpgroup_threads) {
    const int row = i / tile_k;
    const int column = i % tile_k;
    const int core = row / core_rows * (tile_k / core_columns) + column / core_columns;
    const bool inside = first_row + row < rows && first_column + column < columns;
    tile[core * core_floats + row % core_rows * core_columns + column % core_columns] =
        inside ? matrix[size_t(first_row + row) * columns + first_column + column] : 0;
  }
}

/// A tile's address and the distances to its next core along k and along the rows, in 16 bytes.
__device__ uint64_t descriptor(const float* tile) {
  constexpr uint64_t along_k = core_floats * sizeof(float) / 16;
  constexpr uint64_t along_rows = along_k * (tile_k / core_columns);
  return (__cvta_generic_to_shared(tile) & 0x3ffff) / 16 | along_k << 16 | along_rows << 32;
}

} // namespace

/// c[m][n] = a[m][k] times the transpose of b[n][k], with inputs cut to TF32. Blocks have 128
/// threads, and the grid is ceil(m / 64) by ceil(n / 16).
extern "C" __global__ void __launch_bounds__(warpgroup_threads)
    gemm_tf32(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ __align__(128) float a_tile[tile_m * tile_k];
  __shared__ __align__(128) float b_tile[tile_n * tile_k];
  const int first_row = blockIdx.x * tile_m;
  const int first_column = blockIdx.y * tile_n;

  constexpr int sums_per_thread = tile_m * tile_n / warpgroup_threads;
  float sums[sums_per_thread] = {};
  for (int step = 0; step < k; step += tile_k) {
    stage(a_tile, tile_m, a, first_row, m, step, k);
    stage(b_tile, tile_n, b, first_column, n, step, k);
    // A barrier alone does not show ordinary stores to the tensor cores.
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    asm volatile("wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n16k8.f32.tf32.tf32"
                 " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1;\n"
                 "wgmma.commit_group.sync.aligned;\n"
                 "wgmma.wait_group.sync.aligned 0;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]), "+f"(sums[4]),
                   "+f"(sums[5]), "+f"(sums[6]), "+f"(sums[7])
                 : "l"(descriptor(a_tile)), "l"(descriptor(b_tile))
                 : "memory");
    __syncthreads();
  }

  // Each warp holds 16 rows; in every 8 by 8 square of them, a lane holds two neighbours.
  const int warp = threadIdx.x / warp_threads;
  const int lane = threadIdx.x % warp_threads;
#pragma unroll
  for (int i = 0; i < sums_per_thread; ++i) {
    const int row = first_row + warp * 16 + i / 2 % 2 * 8 + lane / 4;
    const int column = first_column + i / 4 * 8 + lane % 4 * 2 + i % 2;
    if (row < m && column < n) {
      c[size_t(row) * n + column] = sums[i];
    }
  }
}
