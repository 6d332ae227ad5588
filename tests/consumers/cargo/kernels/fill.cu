extern "C" __global__ void fill(float* x, float with) { x[threadIdx.x] = with; }
