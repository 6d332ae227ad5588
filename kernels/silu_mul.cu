#include "common.cuh"

/// out = gate * sigmoid(gate) * up, with any grid. `out` may be either input.
extern "C" __global__ void silu_mul_f32(const float* gate, const float* up, float* out,
                                        uint64_t count) {
  for (size_t i = grid_thread(); i < count; i += grid_threads()) {
    out[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
  }
}
