#include "block.cuh"

static __global__ void clear(float* x) { x[threadIdx.x] = 0; }

extern "C" int block_size() { return block; }

extern "C" void launch_clear(float* x) { clear<<<1, block>>>(x); }
