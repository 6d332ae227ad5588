#include "base/silent_reporter.hpp"
#include "support/fixtures.hpp"
#include "tree/transaction.hpp"

#include <gtest/gtest.h>

namespace cupack::tree {
namespace {

using base::Strings;

TEST(PrefixTransaction, ReplacesAddsAndRemovesOnCommit) {
  const test::TestFolder prefix;
  prefix.write("changed", "old");
  prefix.write("removed");
  Transaction transaction(prefix.path(), base::silent_reporter());
  base::write_file(transaction.staging() / "changed", "new");
  base::write_file(transaction.staging() / "added", "");
  EXPECT_EQ(prefix.read("changed"), "old");
  transaction.commit({"removed"});
  EXPECT_EQ(prefix.list(""), (Strings{".cupack-lock", "added", "changed"}));
  EXPECT_EQ(prefix.read("changed"), "new");
}

TEST(PrefixTransaction, WithoutACommitLeavesNoPrefix) {
  const test::TestFolder folder;
  base::write_file(Transaction(folder / "a/b", base::silent_reporter()).staging() / "file", "");
  EXPECT_EQ(folder.list(""), Strings{});
}

TEST(PrefixTransaction, FinishesAKilledOneInWhicheverDirectionItPointed) {
  for (const char* side : {"old", "new"}) {
    const test::TestFolder prefix;
    prefix.write(".cupack-transaction/old/file", "old");
    prefix.write(".cupack-transaction/new/file", "new");
    std::filesystem::create_symlink(side, prefix / ".cupack-transaction/current");
    std::filesystem::create_symlink(".cupack-transaction/current/file", prefix / "file");
    const Transaction next(prefix.path(), base::silent_reporter());
    EXPECT_EQ(prefix.list(""), (Strings{".cupack-lock", "file"}));
    EXPECT_EQ(prefix.read("file"), side);
  }
}

TEST(PrefixTransaction, TurnsAFileIntoAFolderAndBack) {
  const test::TestFolder prefix;
  prefix.write("detail", "file");
  for (const auto& [from, to] : {std::pair("detail", "detail/a/b"), {"detail/a/b", "detail"}}) {
    Transaction transaction(prefix.path(), base::silent_reporter());
    EXPECT_EQ(transaction.obstacle(to, {}), from);
    EXPECT_EQ(transaction.obstacle(to, {from}), std::nullopt);
    base::write_file(transaction.staging() / to, to);
    transaction.commit({from});
    EXPECT_EQ(prefix.read(to), to);
  }
  EXPECT_EQ(prefix.list(""), Strings{"detail"});
}

} // namespace
} // namespace cupack::tree
