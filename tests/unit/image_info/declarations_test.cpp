#include "image_info/declarations.hpp"
#include "image_info/device_code.hpp"
#include "image_info/host_code.hpp"
#include "image_info/library_code.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

namespace cupack::image_info {
namespace {

/// "spelling name: scalar", with "to" or "to const" before a pointer's scalar.
base::Strings described(const std::vector<target::Parameter>& parameters) {
  base::Strings lines;
  for (const auto& [offset, size, name, type] : parameters) {
    const auto* way = !type || !type->is_pointer ? "" : type->is_const ? "to const " : "to ";
    lines.push_back(!type ? "unknown"
                          : type->spelling + ' ' + name + ": " + way +
                                std::string(target::scalar_name(type->scalar)));
  }
  return lines;
}

base::Strings declared(const std::string& source) {
  return described(find_declarations(source, "").parameters.at("k").value());
}

target::Kernel kernel_with(const std::string& symbol, const std::vector<std::uint64_t>& sizes,
                           const Declarations& declarations = {}) {
  std::vector<target::Kernel> kernels{{symbol, demangle(symbol)}};
  for (const auto size : sizes) {
    kernels[0].parameters.push_back({0, size});
  }
  add_declarations(kernels, declarations);
  return kernels[0];
}

TEST(Declarations, OfARealCompileFitItsImage) {
  auto kernels = read_device_code(test::corpus("cubin/13.0-sm_90a-spills")).at(0).kernels;
  const auto found = find_declarations(test::corpus("declarations/13.0-sample"), "");
  EXPECT_EQ(read_declarations(write_declarations(found)), found);
  add_declarations(kernels, found);
  EXPECT_EQ(described(kernels.at(0).parameters), base::Strings{"int* data: to i32"});
  EXPECT_EQ(described(kernels.at(1).parameters),
            (base::Strings{"char index: char", "float* data: to f32", "Pair pair: other"}));
}

TEST(Declarations, ResolveTypedefs) {
  EXPECT_EQ(declared(R"(typedef char __nv_bool; typedef unsigned long size_t;
    struct __half { unsigned short __x; } __attribute__((__aligned__(2)));
    typedef struct __half half; typedef const half *in; typedef float *out; typedef float row[4];
    __launch_bounds__(128,2) __global__ __var_used__ extern void k(size_t, in);
    __launch_bounds__(128,2) __global__ __var_used__ void k(
    const size_t n, in __restrict__ x, const out y, const in *pp, row *r, __nv_bool on, unsigned u){})"),
            (base::Strings{"unsigned long n: u64", "const __half* x: to const f16",
                           "float* y: to f32", "const __half* const* pp: to const other",
                           "float [4]* r: to other", "bool on: bool", "unsigned int u: u32"}));
}

TEST(Declarations, SpellIntegersAsTheDemanglerDoes) {
  EXPECT_EQ(declared("typedef signed long int64_t; __global__ void k(int64_t a, signed b, "
                     "short unsigned int c, signed char d, long long int e){}"),
            (base::Strings{"long a: i64", "int b: i32", "unsigned short c: u16",
                           "signed char d: i8", "long long e: i64"}));
}

TEST(Declarations, KeepOnlyTheNamesThatTheSourceGave) {
  EXPECT_EQ(
      declared("__global__ void k(int __T4, int __2_492_60_as, struct _ZN2ns1PE __val_param(p),"
               "enum E e, void (*f)(int, float), void *__mine){}"),
      (base::Strings{"int : i32", "int : i32", "ns::P p: other", "E e: i32",
                     "void (*)(int, float) f: to other", "void* __mine: to void"}));
  EXPECT_EQ(declared("__global__ void k(void){}"), base::Strings());
}

TEST(Declarations, AreNotMisledByBodiesOrDirectives) {
  EXPECT_EQ(declared("# 1 \"it's {.cu\"\nvoid f(void){ typedef int T; g(\"}\\\"\", '}'); {} }\n"
                     "typedef float T; __global__ void k(T x){}"),
            base::Strings{"float x: f32"});
}

TEST(Declarations, ComeFromTheMangledNameWhenNothingElseFits) {
  const std::string symbol = "_ZN2ns4gemmI6__halfLi64EEEvPKT_PPfNS_1QIS2_XT0_EEEm";
  const base::Strings types{"const __half* : to const f16", "float** : to other",
                            "ns::Q<__half, 64> : other", "unsigned long : u64"};
  EXPECT_EQ(described(kernel_with(symbol, {8, 8, 128, 8}).parameters), types);
  const auto too_few = find_declarations("__global__ void " + symbol + "(int a){}", "");
  EXPECT_EQ(described(kernel_with(symbol, {8, 8, 128, 8}, too_few).parameters), types);
  EXPECT_EQ(
      described(kernel_with("k", {4}, find_declarations("\xff{(", ".entry %envreg1")).parameters),
      base::Strings{"unknown"});
}

TEST(Declarations, NeverContradictTheImageOrOneAnother) {
  auto found = find_declarations("__global__ void k(long long wide){}", "");
  EXPECT_EQ(described(kernel_with("k", {16}, found).parameters),
            base::Strings{"(16 bytes) wide: other"});
  found.add(find_declarations("__global__ void k(double wide){}", ""));
  EXPECT_EQ(described(kernel_with("k", {8}, found).parameters), base::Strings{"unknown"});
}

TEST(Declarations, FindGridBarriersThroughCalls) {
  const auto found = find_declarations("", R"(.func again();
    .func (.param .b32 r) wait() { mov.u32 %r1, %envreg1; trap; call.uni again, (); }
    .func again() { { call.uni (r), wait, (); } }
    .entry calls() { call.uni again, (); }
    .entry itself() .maxntid 1, 1, 1 { mov.u32 %r1, %envreg1; trap; }
    .entry asks() { mov.u32 %r1, %envreg1; }
    .entry asserts() { trap; })");
  EXPECT_EQ(found.grid_barriers, (std::set<std::string>{"calls", "itself"}));
}

TEST(Declarations, FindAGridBarrierInAFunctionWithAnAttribute) {
  const auto found = find_declarations("", R"(
    .func .attribute(.unified(1, 2)) (.param .b32 r) wait() { mov.u32 %r1, %envreg1; trap; }
    .entry calls() { call.uni (r), wait, (); })");
  EXPECT_EQ(found.grid_barriers, std::set<std::string>{"calls"});
}

TEST(Declarations, TakeNoStrayByteForAKernelsName) {
  const auto found = find_declarations("", ".entry \xe0() { mov.u32 %r1, %envreg1; trap; }");
  EXPECT_TRUE(found.grid_barriers.empty());
}

TEST(Demangling, PassesOverTheFileIdOfAStaticKernel) {
  EXPECT_EQ(demangle("__nv_static_23__e0456c4e_4_l_cu__Z1ePf__Z1sPi"), "s(int*)");
  EXPECT_EQ(demangle("__nv_static_99__Z1sPi"), "");
}

TEST(LibraryCode, HasEachKernelOnceAndSumsTheSizes) {
  const auto archive = test::corpus("host/archive");
  const auto run = read_host_code(archive).device_code.at(0);
  const auto once = read_library_code({run}, {});
  const auto twice =
      read_library_code({std::string(run) + std::string(8, '\0') + std::string(run)}, {});
  ASSERT_EQ(once.at(0).kernels.size(), 1);
  EXPECT_EQ(once[0].kernels[0].max_threads, 128);
  EXPECT_EQ(twice.at(0).kernels, once[0].kernels);
  EXPECT_EQ(twice[0].size, 2 * once[0].size);
}

TEST(LibraryCode, ReadsConcatenatedEntries) {
  const auto fatbin = test::corpus("fatbin/13.5-concat");
  const auto code = read_library_code({fatbin}, {});
  ASSERT_EQ(code.size(), 2);
  EXPECT_EQ(code[0].target.name(), "sm_80");
  EXPECT_EQ(code[1].target.name(), "sm_90a");
  EXPECT_EQ(code[1].kernels.at(0).name, "scale");
  EXPECT_EQ(code[1].min_driver.text(), "13.5");
  EXPECT_LT(code[0].size + code[1].size, fatbin.size());

  constexpr std::size_t second_offset = 16 + 64 + 8 + 64 + 4;
  const auto overlapping = test::patched(fatbin, second_offset, std::uint32_t{0});
  EXPECT_TRUE(test::refuses([&] { read_library_code({overlapping}, {}); }, base::ErrorKind::failed,
                            "overlap"));
}

TEST(LibraryCode, OfAnUnknownKindIsNotTakenForNone) {
  const auto unknown = test::patched(test::corpus("fatbin/13.5-concat"), 16, std::uint16_t{0x200});
  EXPECT_TRUE(test::refuses([&] { read_library_code({unknown}, {}); }, base::ErrorKind::failed,
                            "neither machine code nor PTX"));
}

} // namespace
} // namespace cupack::image_info
