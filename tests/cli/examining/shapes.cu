// Kernels that between them have every kind of figure that the reader reports.
#include <stdio.h>

struct Odd {
  double number;
  char text[21];
};

struct alignas(64) Aligned {
  int value;
};

struct Huge {
  int values[2000];
};

__constant__ float table[64];

extern "C" __global__ void none() {}

extern "C" __global__ void __launch_bounds__(256, 2) bounded(char c, float* p, short s, Odd odd) {
  __shared__ float tile[100];
  tile[threadIdx.x] = p[c];
  __syncthreads();
  p[s] = tile[s] * table[c] + odd.number;
}

extern "C" __global__ void aligned(int* out, Aligned in) { *out = in.value; }

extern "C" __global__ void huge(Huge in, int* out) { *out = in.values[5]; }

// Has a stack, but does not spill.
extern "C" __global__ void indexes(int* p) {
  int local[20];
  for (int i = 0; i < 20; ++i) {
    local[p[i]] = i;
  }
  printf("%d", local[p[0]]);
}

namespace outer {

// Cannot hold 20 pairs of registers.
template <class T>
__global__ void __maxnreg__(24) spills(volatile T* p) {
  T held[20];
#pragma unroll
  for (int i = 0; i < 20; ++i) {
    held[i] = p[i];
  }
#pragma unroll
  for (int i = 0; i < 20; ++i) {
    p[i] = held[19 - i];
  }
}

template __global__ void spills<double>(volatile double*);

} // namespace outer
