#include "install/transaction.hpp"
#include "support/fixtures.hpp"

#include <gtest/gtest.h>

namespace cupack::install {
namespace {

using base::Strings;

TEST(PrefixTransaction, ReplacesAddsAndRemovesOnCommit) {
  const test::TestFolder prefix;
  prefix.write("changed", "old");
  prefix.write("removed");
  Transaction transaction(prefix.path());
  base::write_file(transaction.staging() / "changed", "new");
  base::write_file(transaction.staging() / "added", "");
  EXPECT_EQ(prefix.read("changed"), "old");
  transaction.commit({"removed"});
  EXPECT_EQ(prefix.list(""), (Strings{"added", "changed"}));
  EXPECT_EQ(prefix.read("changed"), "new");
}

TEST(PrefixTransaction, WithoutACommitLeavesNoPrefix) {
  const test::TestFolder folder;
  base::write_file(Transaction(folder / "a/b").staging() / "file", "");
  EXPECT_EQ(folder.list(""), Strings{});
}

TEST(PrefixTransaction, FinishesAKilledOneInWhicheverDirectionItPointed) {
  for (const char* side : {"old", "new"}) {
    const test::TestFolder prefix;
    prefix.write(".cupack-transaction/old/file", "old");
    prefix.write(".cupack-transaction/new/file", "new");
    std::filesystem::create_symlink(side, prefix / ".cupack-transaction/current");
    std::filesystem::create_symlink(".cupack-transaction/current/file", prefix / "file");
    const Transaction next(prefix.path());
    EXPECT_EQ(prefix.list(""), Strings{"file"});
    EXPECT_EQ(prefix.read("file"), side);
  }
}

} // namespace
} // namespace cupack::install
