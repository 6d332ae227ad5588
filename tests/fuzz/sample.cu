// The source of the device and host code in corpus/; README.md has the commands.
struct Pair {
  double first;
  char second[9];
};

__constant__ float weights[4];
extern __device__ float elsewhere(float);

extern "C" __global__ void __launch_bounds__(128, 2) scale(char index, float* data, Pair pair) {
  __shared__ float tile[8];
  tile[threadIdx.x] = weights[index];
  __syncthreads();
  *data = tile[index] + pair.first;
#ifdef __CUDACC_RDC__
  *data = elsewhere(*data);
#endif
}

template <int N>
__global__ void __launch_bounds__(1024, 2) reverse(volatile int* data) {
  int held[N];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    held[i] = data[i];
  }
#pragma unroll
  for (int i = 0; i < N; ++i) {
    data[i] = held[N - 1 - i];
  }
}

#ifdef SPILL
template __global__ void reverse<32>(volatile int*);
#endif
