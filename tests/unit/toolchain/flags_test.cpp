#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "toolchain/dry_run.hpp"
#include "toolchain/flags.hpp"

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

} // namespace
} // namespace cupack::toolchain
