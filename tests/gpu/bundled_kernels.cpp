// Launches each bundled kernel through its generated launcher, and compares with the CPU.
// Usage: bundled_kernels KEY [FOLDER]; without a folder it uses the embedded package.
#include "cupack_kernels_embed.h"

#include <cuda_runtime.h>
#include <cupack-kernels/config.h>
#include <cupack-kernels/kernels.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

namespace kernels = cupack::cupack_kernels;

namespace {

using Floats = std::vector<float>;

// Neither is a multiple of a warp or of a block.
constexpr int rows = 37;
constexpr int columns = 1003;

void require(bool holds, const char* what) {
  if (!holds) {
    throw std::runtime_error(what);
  }
}

void check(cudaError_t result) { require(result == cudaSuccess, cudaGetErrorString(result)); }

template <class T>
class OnDevice {
public:
  explicit OnDevice(const std::vector<T>& values) : count_(values.size()) {
    check(cudaMalloc(&data_, count_ * sizeof(T)));
    check(cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { cudaFree(data_); }

  T* data() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    check(cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

private:
  std::size_t count_;
  T* data_ = nullptr;
};

Floats random_floats(std::size_t count, float range = 4) {
  static std::mt19937 generator(1);
  Floats values(count);
  for (auto& value : values) {
    value = std::uniform_real_distribution<float>(-range, range)(generator);
  }
  return values;
}

void compare(const char* kernel, const Floats& got, const Floats& expected, double slack = 1e-7) {
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!(std::abs(got[i] - expected[i]) <= slack + 2e-5 * std::abs(expected[i]))) {
      std::fprintf(stderr, "element %zu is %.9g, not %.9g\n", i, got[i], expected[i]);
      require(false, kernel);
    }
  }
  std::puts(kernel);
}

cupack_launch_config shape(unsigned grid_x, unsigned grid_y = 1, unsigned threads = 256) {
  return {{grid_x, grid_y, 1}, {threads, 1, 1}, 0, nullptr};
}

void test_copy(cupack_package* package) {
  constexpr std::size_t room = 100'064;
  std::vector<unsigned char> source(room);
  std::generate(source.begin(), source.end(), std::mt19937(2));
  struct Job {
    std::size_t from, to, size;
  };
  std::vector<Job> jobs;
  for (const std::size_t size : {0, 1, 15, 16, 33, 4099, 100'000}) {
    for (const auto& [from, to] : {std::pair(0, 0), {3, 3}, {5, 9}, {0, 8}, {1, 2}}) {
      jobs.push_back({std::size_t(from), jobs.size() * room + to, size});
    }
  }
  std::vector<unsigned char> expected(jobs.size() * room, 0xee);
  const OnDevice in(source);
  const OnDevice out(expected);
  std::vector<void*> sources;
  std::vector<void*> destinations;
  std::vector<std::uint64_t> sizes;
  for (const auto& job : jobs) {
    std::copy_n(source.begin() + job.from, job.size, expected.begin() + job.to);
    sources.push_back(in.data() + job.from);
    destinations.push_back(out.data() + job.to);
    sizes.push_back(job.size);
  }
  const OnDevice from(sources);
  const OnDevice to(destinations);
  const OnDevice bytes(sizes);
  kernels::copy::batched_copy(package, shape(3, jobs.size()), from.data(), to.data(), bytes.data());
  require(out.read() == expected, "batched_copy");
  std::puts("batched_copy");
}

void test_rms_norm(cupack_package* package) {
  Floats values = random_floats(rows * columns);
  const Floats weight = random_floats(columns);
  const OnDevice in_place(values);
  const OnDevice weights(weight);
  kernels::rms_norm::rms_norm_f32(package, shape(rows), in_place.data(), weights.data(),
                                  in_place.data(), columns, 0.01F);
  for (float* row = values.data(); row != values.data() + values.size(); row += columns) {
    double squares = 0;
    std::for_each(row, row + columns, [&](double x) { squares += x * x; });
    for (int i = 0; i < columns; ++i) {
      row[i] *= weight[i] / std::sqrt(squares / columns + 0.01);
    }
  }
  compare("rms_norm_f32", in_place.read(), values);
}

void test_silu_mul(cupack_package* package) {
  const Floats gate = random_floats(rows * columns, 120);
  Floats up = random_floats(gate.size());
  const OnDevice gates(gate);
  const OnDevice in_place(up);
  kernels::silu_mul::silu_mul_f32(package, shape(7), gates.data(), in_place.data(), in_place.data(),
                                  std::uint64_t{gate.size()});
  for (std::size_t i = 0; i < up.size(); ++i) {
    up[i] *= gate[i] / (1 + std::exp(-double{gate[i]}));
  }
  compare("silu_mul_f32", in_place.read(), up);
}

void test_rope(cupack_package* package) {
  constexpr int heads = 3;
  constexpr int half = 40;
  const std::vector<int> positions{0, 1, 7, 4096, 500'000};
  Floats values = random_floats(positions.size() * heads * 2 * half);
  const OnDevice in_place(values);
  const OnDevice at(positions);
  kernels::rope::rope_f32(package, shape(positions.size(), 1, 32), in_place.data(), at.data(),
                          heads, 2 * half, 10000.0F);
  for (std::size_t head = 0; head < positions.size() * heads; ++head) {
    for (int i = 0; i < half; ++i) {
      const double angle = positions[head / heads] * std::pow(10000.0, -double(i) / half);
      float* pair = &values[head * 2 * half + i];
      const double first = pair[0];
      pair[0] = first * std::cos(angle) - pair[half] * std::sin(angle);
      pair[half] = pair[half] * std::cos(angle) + first * std::sin(angle);
    }
  }
  compare("rope_f32", in_place.read(), values, 1e-5);
}

void test_softmax(cupack_package* package) {
  Floats values = random_floats(rows * columns);
  std::fill_n(values.begin(), columns + 500, -INFINITY);
  std::for_each(values.end() - columns, values.end(), [](float& x) { x += 200; });
  const OnDevice in_place(values);
  kernels::softmax::softmax_f32(package, shape(rows), in_place.data(), in_place.data(), columns);
  for (float* row = values.data(); row != values.data() + values.size(); row += columns) {
    double sum = 0;
    std::for_each(row, row + columns, [&](double x) { sum += std::exp(x); });
    std::for_each(row, row + columns, [&](float& x) { x = sum ? std::exp(double{x}) / sum : 0; });
  }
  compare("softmax_f32", in_place.read(), values);
}

void test_argmax(cupack_package* package) {
  Floats values = random_floats(rows * columns);
  std::fill_n(values.begin(), columns + 5, NAN);
  std::fill_n(values.begin() + columns + 5, columns - 5, -INFINITY);
  values[2 * columns + 700] = values[2 * columns + 300] = 9;
  const OnDevice in(values);
  const OnDevice out(std::vector<int>(rows, -1));
  kernels::argmax::argmax_f32(package, shape(rows), in.data(), out.data(), columns);
  std::vector<int> expected{0, 5};
  for (auto row = values.begin() + 2 * columns; row != values.end(); row += columns) {
    expected.push_back(std::max_element(row, row + columns) - row);
  }
  require(out.read() == expected, "argmax_f32");
  std::puts("argmax_f32");
}

#if CUPACK_KERNELS_HAS_HOPPER_GEMM
void test_gemm(cupack_package* package) {
  constexpr int m = 130;
  constexpr int n = 37;
  constexpr int k = 45;
  Floats a = random_floats(m * k);
  Floats b = random_floats(n * k);
  for (auto* matrix : {&a, &b}) { // Eighths, which TF32 holds exactly.
    std::for_each(matrix->begin(), matrix->end(), [](float& x) { x = std::round(x * 8) / 8; });
  }
  Floats c(m * n);
  const OnDevice left(a);
  const OnDevice right(b);
  const OnDevice out(c);
  kernels::hopper_gemm::gemm_tf32(package, shape((m + 63) / 64, (n + 15) / 16, 128), left.data(),
                                  right.data(), out.data(), m, n, k);
  for (int i = 0; i < m * n; ++i) {
    c[i] = std::inner_product(&a[i / n * k], &a[i / n * k] + k, &b[i % n * k], 0.0);
  }
  compare("gemm_tf32", out.read(), c);
}
#endif

} // namespace

int main(int count, char** words) {
  cupack_open_options options{};
  options.struct_size = sizeof options;
  options.keys = &words[1];
  options.key_count = 1;
  options.name = kernels::package_name;
  options.abi = &kernels::package_abi;
  cupack_package* package = nullptr;
  cupack_error* error = nullptr;
  const auto status =
      count > 2 ? cupack_open(words[2], &options, &package, &error)
                : cupack_open_embedded(&cupack_kernels_embedded, &options, &package, &error);
  require(status == CUPACK_OK, cupack_error_message(error));
  for (const auto test :
       {test_copy, test_rms_norm, test_silu_mul, test_rope, test_softmax, test_argmax}) {
    test(package);
  }
#if CUPACK_KERNELS_HAS_HOPPER_GEMM
  test_gemm(package);
#endif
  cupack_close(package);
}
