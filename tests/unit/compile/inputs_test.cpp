#include "compile/inputs/build_inputs.hpp"
#include "compile/inputs/file_index.hpp"
#include "compile/inputs/observed_reads.hpp"
#include "support/fixtures.hpp"

#include <gtest/gtest.h>

namespace cupack::compile {
namespace {

using base::Strings;

TEST(Paths, BecomePortableAndLocalAgain) {
  const PathMap paths("/home/me/src", {{"gen", "/home/me/src/build/gen"}}, nullptr);
  const std::map<std::string, std::string> portable{
      {"/home/me/src/a/k.cu", "a/k.cu"},
      {"/home/me/src/build/gen/c.h", "<external:gen>/c.h"},
      {"/home/me/src2/k.cu", "<system>/home/me/src2/k.cu"}};
  for (const auto& [local, text] : portable) {
    EXPECT_EQ(paths.to_portable(local).text(), text);
    EXPECT_EQ(paths.to_local(PortablePath::parse(text)), local);
  }
}

TEST(Paths, ThatLookLikeARootStayInTheRecipe) {
  const auto odd = PortablePath::in_recipe("<system>/etc/x");
  EXPECT_EQ(PortablePath::parse(odd.text()).root(), PortablePath::Root::recipe);
  EXPECT_EQ(PathMap("/src", {}, nullptr).to_local(odd), "/src/./<system>/etc/x");
}

TEST(Paths, AreNormalisedOnlyWithinTheirRoot) {
  const auto normal = [](const char* text) {
    return PortablePath::parse(text).normalised().text();
  };
  EXPECT_EQ(normal("a/../b/./c.h"), "b/c.h");
  EXPECT_EQ(normal("<toolkit>/include/crt/../x.h"), "<toolkit>/include/x.h");
  EXPECT_EQ(normal("<external:e>/../x.h"), "<external:e>/../x.h");
}

TEST(Paths, AreInstalledOnlyWhereToolsAndTheSystemLive) {
  for (const char* text : {"<toolkit>/include/cuda.h", "<host>/x86_64-conda-linux-gnu/include/a.h",
                           "<system>/lib/libc.so.6", "<system>/usr"}) {
    EXPECT_TRUE(PortablePath::parse(text).is_installed()) << text;
  }
  for (const char* text : {"usr/a.h", "<host>/project/a.h", "<system>/opt/a.h", "<external:e>"}) {
    EXPECT_FALSE(PortablePath::parse(text).is_installed()) << text;
  }
}

TEST(Paths, StayInFlagsThatCopyThemIntoTheResult) {
  EXPECT_EQ(PathMap("/src", {}, nullptr)
                .flags_to_portable({"-I/src/inc", "-DP=/src/x", "-Wl,-rpath,/src", "-D", "Q=/src"}),
            (Strings{"-I./inc", "-DP=/src/x", "-Wl,-rpath,/src", "-D", "Q=/src"}));
}

TEST(Index, KeepsItsAnswerUntilItIsRefreshed) {
  const test::TestFolder folder;
  const PathMap paths(folder.path(), {}, nullptr);
  FileIndex index(paths);
  const auto header = PortablePath::in_recipe("v.h");
  folder.write("v.h", "1");
  EXPECT_EQ(index.digest(header), base::Sha256::of("1"));
  const auto start = index.now();
  EXPECT_TRUE(index.unchanged_since(header, start));
  EXPECT_EQ(index.refresh(), Strings{});

  folder.write("v.h", "2");
  EXPECT_EQ(index.digest(header), base::Sha256::of("1"));
  EXPECT_FALSE(index.unchanged_since(header, start));
  EXPECT_EQ(index.refresh().front(), (folder / "v.h").native());
  EXPECT_EQ(index.digest(header), base::Sha256::of("2"));
}

TEST(Settings, ReachEveryUseFromOneRow) {
  const BuildInputs plain{.modules = {{"k", {}}}};
  BuildInputs fast = plain;
  fast.settings.push_back({"--fast", "", Setting::Reach::compilers, "fast"});
  EXPECT_EQ(fast.compiler_key(), Strings{"--fast"});
  EXPECT_EQ(fast.linker_key(), Strings{"--fast"});
  EXPECT_EQ(fast.lock().settings.at("fast"), "true");
  EXPECT_NE(fast.fingerprint(), plain.fingerprint());
  EXPECT_EQ(describe_change(plain.compiler_key(), fast.compiler_key()), "'--fast' was added");
}

TEST(Settings, GoNoFurtherThanTheirReach) {
  const BuildInputs inputs{.settings = {{"--libdir", "lib64", Setting::Reach::tree},
                                        {"--engine", "nvcc", Setting::Reach::commands},
                                        {"LD_RUN_PATH", "/x", Setting::Reach::linker}},
                           .modules = {{"k", {.flags = {"-O3"}}}}};
  EXPECT_EQ(inputs.compiler_key(), Strings{});
  EXPECT_EQ(inputs.linker_key(), Strings{"LD_RUN_PATH=/x"});
  EXPECT_EQ(inputs.explanation("k"), (Strings{"-O3", "--engine nvcc"}));
  EXPECT_TRUE(inputs.lock().settings.empty());
}

TEST(Settings, ThatChangedAreNamed) {
  EXPECT_EQ(describe_change({"-a"}, {"-a"}), std::nullopt);
  EXPECT_EQ(describe_change({"-a"}, {"-b"}), "'-b' was added, '-a' was removed");
  EXPECT_EQ(describe_change({"-a", "-b"}, {"-b", "-a"}), "the flags changed their order");
  BuildInputs before{.toolchain = {{.identity = base::Sha256::of("1")}}};
  BuildInputs after{.toolchain = {{.identity = base::Sha256::of("2")}}};
  EXPECT_EQ(describe_change(before.compiler_key(), after.compiler_key()), "the toolchain changed");
}

} // namespace

} // namespace cupack::compile
