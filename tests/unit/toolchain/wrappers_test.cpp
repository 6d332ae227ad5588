#include "support/fixtures.hpp"
#include "toolchain/wrappers.hpp"

namespace cupack::toolchain {
namespace {

class ForwardingScript : public testing::Test {
protected:
  /// What a script forwards to. In its text, REAL stands for the path of a program.
  std::optional<base::Path> forwarded_by(std::string_view text) const {
    base::write_file(folder / "nvcc", base::replace_all(text, "REAL", real.native()));
    return forwarded_program(folder / "nvcc");
  }

  test::TestFolder folder;
  base::Path real = folder.script("cuda-13.0/nvcc", "");
};

TEST_F(ForwardingScript, NamesItsProgram) {
  for (const auto* text : {"#!/bin/sh\nexec REAL \"$@\"\n", "#!/bin/sh\nexec 'REAL' \"$@\"",
                           "#!/bin/sh\n\n# A comment.\n  exec  \"REAL\"\t\"$@\" \n\n"}) {
    EXPECT_EQ(forwarded_by(text), real) << text;
  }
}

TEST_F(ForwardingScript, IsNoScriptThatCouldDoMore) {
  // Programs of these very names exist, but the shell would not take the names as they stand.
  folder.script("cuda-13.0/nvcc$VERSION", "");
  folder.script("cuda-13.0/nvcc*", "");
  for (const auto* commands :
       {"exec REAL -O3 \"$@\"", "exec REAL \"$@\" $FLAGS", "exec REAL $@", "exec REAL \"$@\">log",
        "export CPATH=/a\nexec REAL \"$@\"", "CPATH=/a REAL \"$@\"", "exec nvcc \"$@\"",
        "exec REAL$VERSION \"$@\"", "exec REAL* \"$@\"", "exec \"REAL' \"$@\"",
        "exec REAL-is-missing \"$@\"", "exec REAL \"$@\"\r\n", "# exec REAL \"$@\"", ""}) {
    EXPECT_EQ(forwarded_by(std::string("#!/bin/sh\n") + commands), std::nullopt) << commands;
  }
  EXPECT_EQ(forwarded_by("#!/bin/bash\nexec REAL \"$@\"\n"), std::nullopt);
  EXPECT_EQ(forwarded_by("#!/bin/sh\nexec REAL \"$@\"" + std::string(5000, ' ') + "-O3\n"),
            std::nullopt);
  EXPECT_EQ(forwarded_by(""), std::nullopt);
}

} // namespace
} // namespace cupack::toolchain
