// One measurement of load.py in a fresh process, with the context already made. Prints JSON.
#include <cuda.h>
#include <cuda_runtime.h>
#include <cupack.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Words = std::vector<const char*>;

template <class Result>
void check(Result result) {
  if (result != Result{}) {
    throw std::runtime_error("a call gave " + std::to_string(result));
  }
}

template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

std::string read(const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::string bytes(file.tellg(), '\0');
  file.seekg(0).read(bytes.data(), bytes.size());
  return bytes;
}

cupack_package* open(const Words& words) {
  cupack_open_options options{};
  options.struct_size = sizeof options;
  options.keys = &words[1];
  options.key_count = 1;
  cupack_package* package = nullptr;
  check(cupack_open(words[0], &options, &package, nullptr));
  return package;
}

/// bare IMAGE...
void time_bare(const Words& paths) {
  std::vector<CUlibrary> libraries;
  const auto load = [&] {
    for (const char* path : paths) {
      CUmodule module = nullptr;
      check(cuLibraryLoadData(&libraries.emplace_back(), read(path).data(), nullptr, nullptr, 0,
                              nullptr, nullptr, 0));
      check(cuLibraryGetModule(&module, libraries.back()));
    }
  };
  const double first = milliseconds(load);
  std::for_each(libraries.begin(), libraries.end(), cuLibraryUnload);
  std::printf(R"({"first": %f, "again": %f})", first, milliseconds(load));
}

/// cupack PREFIX KEY
void time_cupack(const Words& words) {
  cupack_package* package = nullptr;
  const auto open_package = [&] { package = open(words); };
  const auto load = [&] {
    for (std::size_t i = 0; const char* module = cupack_module_name(package, i); ++i) {
      CUlibrary library = nullptr;
      check(cupack_library(package, module, 0, &library, nullptr, nullptr));
    }
  };
  const double opening = milliseconds(open_package);
  const double first = opening + milliseconds(load);
  cupack_close(package);
  const double reopening = milliseconds(open_package);
  std::printf(R"({"first": %f, "open": %f, "again": %f})", first, opening,
              reopening + milliseconds(load));
}

/// lookup PREFIX KEY MODULE KERNEL...: each pair in turn, in nanoseconds a call
void time_lookup(const Words& words) {
  cupack_package* package = open(words);
  const auto nanoseconds = [&](int device, int calls) {
    return 1e6 / calls * milliseconds([&] {
             CUkernel kernel = nullptr;
             std::size_t at = 2;
             for (int i = 0; i < calls; ++i) {
               check(cupack_kernel(package, words[at], words[at + 1], device, &kernel, nullptr));
               at = at + 2 == words.size() ? 2 : at + 2;
             }
           });
  };
  nanoseconds(0, words.size());
  const double numbered = nanoseconds(0, 5'000'000);
  std::printf(R"({"numbered": %f, "current": %f})", numbered,
              nanoseconds(CUPACK_CURRENT_DEVICE, 5'000'000));
}

/// link FILE...
void time_link(const Words& paths) {
  std::vector<std::string> texts(paths.size());
  std::transform(paths.begin(), paths.end(), texts.begin(), read);
  std::vector<cupack_link_input> inputs;
  for (const auto& text : texts) {
    inputs.push_back({nullptr, text.data(), text.size(), nullptr});
  }
  cupack_linked* linked = nullptr;
  const double time = milliseconds(
      [&] { check(cupack_link(inputs.data(), inputs.size(), 0, nullptr, &linked, nullptr)); });
  std::printf(R"({"time": %f, "cached": %d})", time, cupack_linked_from_cache(linked));
}

/// copy PREFIX KEY: 16 blocks of 64 MiB, against one cudaMemcpy of them all, in GB/s copied
void time_copy(const Words& words) {
  constexpr std::uint64_t jobs = 16;
  constexpr std::uint64_t size = 64 << 20;
  constexpr int repeats = 50;
  cupack_package* package = open(words);
  char* memory = nullptr;
  std::uint64_t* tables = nullptr;
  check(cudaMalloc(&memory, 2 * jobs * size));
  check(cudaMalloc(&tables, 3 * jobs * sizeof *tables));
  std::vector<std::uint64_t> entries(3 * jobs, size);
  for (std::uint64_t i = 0; i < 2 * jobs; ++i) {
    entries[i] = reinterpret_cast<std::uintptr_t>(memory + i * size);
  }
  check(cudaMemcpy(tables, entries.data(), 3 * jobs * sizeof *tables, cudaMemcpyHostToDevice));
  std::uint64_t* table[] = {tables, tables + jobs, tables + 2 * jobs};
  void* arguments[] = {&table[0], &table[1], &table[2]};
  const cupack_launch_config config{{size / (256 * 64), jobs, 1}, {256, 1, 1}, 0, nullptr};

  const auto rate = [&](auto copy) {
    copy();
    check(cudaDeviceSynchronize());
    return repeats * jobs * size / 1e6 / milliseconds([&] {
             for (int i = 0; i < repeats; ++i) {
               copy();
             }
             check(cudaDeviceSynchronize());
           });
  };
  const double memcpy_rate = rate([&] {
    check(cudaMemcpy(memory + jobs * size, memory, jobs * size, cudaMemcpyDeviceToDevice));
  });
  const double kernel_rate = rate([&] {
    check(cupack_launch(package, "copy", "batched_copy", 0, &config, arguments, nullptr));
  });
  std::printf(R"({"memcpy": %f, "kernel": %f})", memcpy_rate, kernel_rate);
}

} // namespace

int main(int count, char** arguments) {
  check(cudaFree(nullptr));
  const std::string what = arguments[1];
  const auto measure = what == "bare"     ? time_bare
                       : what == "cupack" ? time_cupack
                       : what == "lookup" ? time_lookup
                       : what == "link"   ? time_link
                                          : time_copy;
  measure(Words(arguments + 2, arguments + count));
}
