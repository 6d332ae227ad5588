#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "toolchain/dry_run.hpp"
#include "toolchain/flag_uses.hpp"
#include "toolchain/nvcc_words.hpp"
#include "toolchain/search.hpp"

namespace cupack::toolchain {
namespace {

using base::ErrorKind;
using base::Strings;
using test::refuses;

Flags flags_of(const Strings& words, const base::Path& root = "/") {
  Flags flags;
  flags.add(words, root, "the recipe");
  return flags;
}

TEST(NvccFlags, KeepDefinesAndPathsFromNvcc) {
  const auto flags =
      flags_of({"-DA=1,B", "-I", "a b", "--include-path=c", "-O3", "-t4", "-ccbin=g++"});
  EXPECT_EQ(flags.nvcc, Strings{"-O3"});
  EXPECT_EQ(flags.preprocessor_arguments(),
            (Strings{"-D", "A=1", "-D", "B", "-I", "a b", "-I", "c"}));
  EXPECT_EQ(flags.ccbin, "g++");
}

TEST(NvccFlags, MayNotChooseTheTargetOrOutput) {
  EXPECT_TRUE(
      refuses([&] { flags_of({"-arch=sm_80"}); }, ErrorKind::usage, "'-arch=sm_80' in the recipe"));
  EXPECT_TRUE(refuses([&] { flags_of({"-c"}); }, ErrorKind::usage, "'kind' chooses the output"));
  EXPECT_TRUE(refuses([&] { flags_of({"-I"}); }, ErrorKind::usage, "lacks its value"));
  EXPECT_EQ(flags_of({"-Xptxas", "-c"}).nvcc, (Strings{"-Xptxas", "-c"}));
}

TEST(NvccFlags, ExpandOptionsFiles) {
  const test::TestFolder folder;
  folder.write("a.rsp", "-O2\n'-DX=a b'");
  const auto flags = flags_of({"-optf", "a.rsp"}, folder.path());
  EXPECT_EQ(flags.summary(), (Strings{"-O2", "-DX=a b"}));
  EXPECT_EQ(flags.option_files, std::set{folder / "a.rsp"});
  folder.write("a.rsp", "-optf a.rsp");
  EXPECT_TRUE(refuses([&] { flags_of({"-optf=a.rsp"}, folder.path()); }, ErrorKind::usage,
                      "includes itself"));
}

TEST(NvccFlags, TheLastWordOnAMacroWins) {
  EXPECT_EQ(flags_of({"-UV", "-DV=2"}).preprocessor_arguments(), (Strings{"-U", "V", "-D", "V=2"}));
  EXPECT_EQ(flags_of({"-UF", "-UW", "-DF(x)=x"}).summary(), (Strings{"-UF", "-DF(x)=x", "-UW"}));
  EXPECT_EQ(flags_of({"-UV", "-DV=2", "-UV"}).summary(), (Strings{"-DV=2", "-UV", "-UV"}));
}

TEST(NvccFlags, QuotesOnlyHoldAPathTogether) {
  EXPECT_EQ(flags_of({R"(-I"a,b",c)", R"(-DS="a,b")"}).summary(),
            (Strings{R"(-DS="a,b")", "-Ia,b", "-Ic"}));
}

// The expected words are what "nvcc --dryrun" shows.
TEST(NvccWords, OfAnOptionsFile) {
  EXPECT_EQ(words_of_options_file("-DV='c' -DN=1'000\r\n-D M=2'000"),
            (Strings{"-DV='c'", "-DN=1'000", "-D", "M=2'000"}));
  EXPECT_EQ(words_of_options_file(R"("-DA=a b" -DB=a\ b -DC=\"c\" -DD=\\\"c\\\" -DE=a\\,b)"),
            (Strings{"-DA=a b", "-DB=a b", "-DC=c", R"(-DD=\"c\")", R"(-DE=a\,b)"}));
  EXPECT_TRUE(refuses([] { words_of_options_file("-DV=\"a b"); }, ErrorKind::failed, "not closed"));
}

TEST(NvccWords, OfAVariable) {
  EXPECT_EQ(words_of_variable(R"(-DA='c' -DB="a b" -D C="c" -DD=a\,b -I "a b")"),
            (Strings{"-DA='c'", R"(-DB="a b")", "-D", R"(C="c")", R"(-DD=a\,b)", "-I", "a b"}));
  EXPECT_EQ(words_of_variable("-Xcompiler '-O2 -g'"), (Strings{"-Xcompiler", "-O2 -g"}));
}

TEST(LinkFlags, AreWhatNvccGivesTheLinker) {
  const auto link =
      link_flags(flags_of({"-Lext", "-ldep", "-lineinfo", "-Xlinker", "-rpath,/x",
                           "--linker-options=-z now", "-l", "a,b", "-Xptxas", "-lm",
                           "-Xcompiler=-fopenmp", "-cudart", "none", "-ftz=true", "-Wl,-z,defs"}));
  EXPECT_EQ(link.options, (Strings{"-Lext", "-Xlinker", "-rpath", "-Xlinker", "/x", "-Xlinker",
                                   "-z", "now", "-fopenmp", "-Wl,-z,defs"}));
  EXPECT_EQ(link.libraries, (Strings{"dep", "a", "b"}));
  EXPECT_EQ(link.cudart, "none");
}

TEST(NvccFlags, ThoseWithoutEffectAreNamed) {
  EXPECT_EQ(ignored_flags(flags_of({"-Xptxas", "-v", "-O3"})), Strings{});
  for (const auto* flag : {"--time=t.csv", "--fdevice-time-trace=t", "--verbose", "-t4"}) {
    EXPECT_EQ(ignored_flags(flags_of({flag})).size(), 1U) << flag;
  }
  EXPECT_TRUE(refuses([] { flags_of({"--keep"}); }, ErrorKind::usage, "no intermediate files"));
  EXPECT_TRUE(refuses([] { flags_of({"-rdc=false"}); }, ErrorKind::usage, "exactly if"));
}

TEST(CMakeVariables, WhatIsNotUsedIsNamed) {
  test::TestEnvironment environment;
  environment.set("CUDACXX", "/no/nvcc -DTILE=2");
  environment.set("CUDAHOSTCXX", "/bin/sh");
  const auto said = unused_cmake_settings({.chosen_by = "CUDACXX"}, {"/usr/bin/env"}, false);
  ASSERT_EQ(said.size(), 2U);
  EXPECT_TRUE(base::contains(said[0], "move '-DTILE=2' to NVCC_PREPEND_FLAGS"));
  EXPECT_TRUE(base::contains(said[1], "--ccbin"));
  EXPECT_EQ(unused_cmake_settings({.chosen_by = "--nvcc"}, {"/bin/sh"}, false), Strings{});
}

TEST(ShellWords, HonourQuotesAndExpandNothing) {
  EXPECT_EQ(split_words(R"(a\ b "c \"d\"" '\n' "" $HOME)"),
            (Strings{"a b", "c \"d\"", "\\n", "", "$HOME"}));
  EXPECT_TRUE(refuses([&] { split_words("a 'b"); }, ErrorKind::failed, "a quote is not closed"));
}

TEST(DryRunOutput, ExpandsOnlyTheProgramAndDropsRedirections) {
  const auto run =
      parse_dry_run("#$ DIR=/cuda\nnvcc warning\n#$ \"$DIR/cicc\" -D$DIR > log 2>err\n");
  EXPECT_EQ(run.commands, (std::vector<Strings>{{"/cuda/cicc", "-D$DIR"}}));
  EXPECT_EQ(run.messages, "nvcc warning\n");
}

TEST(FlagSummary, GivesTheFlagsBack) {
  Flags flags{.library_folders = {"/lib dir"},
              .host = {"-fPIC", "-O2"},
              .project = {.c = {"-g"}, .link = {"-Wl,-z,now"}}};
  flags.add({"-O3", "-Xcompiler=-fPIC", "-Xptxas", "-DX", "-UA", "-DA=1", "-UB", "-Iinc",
             "-isystem", "sys", "-include", "first.h"},
            "/", "the test");
  const auto read = Flags::from_summary(flags.summary(), {"-fPIC"});
  EXPECT_EQ(read.summary(), flags.summary());
  EXPECT_EQ(read.nvcc, flags.nvcc);
  EXPECT_EQ(read.host, flags.host);
  EXPECT_EQ(read.preprocessor_arguments(), flags.preprocessor_arguments());
  EXPECT_EQ(read.library_folders, flags.library_folders);
}

} // namespace
} // namespace cupack::toolchain
