#include "common.cuh"

namespace {

/// `from` and `to` must be equally far from a multiple of the word's size.
template <class Word>
__device__ void copy_in_words(const char* from, char* to, size_t bytes) {
  const size_t head = min(bytes, -reinterpret_cast<uintptr_t>(to) % sizeof(Word));
  const size_t words = (bytes - head) / sizeof(Word);
  const size_t tail = head + words * sizeof(Word);
  const auto* in = reinterpret_cast<const Word*>(from + head);
  auto* out = reinterpret_cast<Word*>(to + head);

  // Several loads are in flight before the first store.
  constexpr int depth = 4;
  for (size_t first = size_t{blockIdx.x} * blockDim.x * depth + threadIdx.x; first < words;
       first += grid_threads() * depth) {
    Word held[depth];
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (first + i * blockDim.x < words) {
        held[i] = __ldg(in + first + i * blockDim.x);
      }
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (first + i * blockDim.x < words) {
        out[first + i * blockDim.x] = held[i];
      }
    }
  }

  const size_t edge = grid_thread();
  if (edge < head) {
    to[edge] = from[edge];
  }
  if (tail + edge < bytes) {
    to[tail + edge] = from[tail + edge];
  }
}

} // namespace

/// Copies sizes[j] bytes from sources[j] to destinations[j], for each j below the grid's y.
/// The ranges may have any alignment, and must not overlap. Blocks are whole warps.
extern "C" __global__ void batched_copy(const void* const* sources, void* const* destinations,
                                        const uint64_t* sizes) {
  const auto* from = static_cast<const char*>(sources[blockIdx.y]);
  auto* to = static_cast<char*>(destinations[blockIdx.y]);
  const size_t bytes = sizes[blockIdx.y];
  const uintptr_t skew = reinterpret_cast<uintptr_t>(from) ^ reinterpret_cast<uintptr_t>(to);
  if (skew % sizeof(uint4) == 0) {
    copy_in_words<uint4>(from, to, bytes);
  } else if (skew % sizeof(unsigned) == 0) {
    copy_in_words<unsigned>(from, to, bytes);
  } else {
    copy_in_words<char>(from, to, bytes);
  }
}
