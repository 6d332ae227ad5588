#include "libcupack/loader/link_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>
#include <utime.h>

namespace cupack::loader {
namespace {

class LinkCaches : public testing::Test {
protected:
  LinkCaches() { cache.store(key, {"cubin", "log"}); }

  const base::TempFolder parent;
  const base::Path folder = parent.path() / ("link-" + std::to_string(::geteuid()));
  const LinkCache cache{parent.path()};
  const base::Sha256 key = base::Sha256::of("key");
  const base::Path entry = folder / key.hex();
};

TEST_F(LinkCaches, FindAnEntryOnlyUnderItsOwnKey) {
  EXPECT_EQ(cache.find(key).value().cubin, "cubin");
  EXPECT_EQ(cache.find(key).value().log, "log");
  const auto other = base::Sha256::of("other");
  base::rename_path(entry, folder / other.hex());
  EXPECT_FALSE(cache.find(other));
}

TEST_F(LinkCaches, MissAnEntryThatIsCutOrChangedAnywhere) {
  const std::string whole = base::read_file(entry);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const auto& damaged : {changed, whole.substr(0, at)}) {
      base::write_file(entry, damaged, {.mode = 0600});
      EXPECT_FALSE(cache.find(key)) << at;
    }
  }
}

TEST_F(LinkCaches, MissWhatAnotherUserCouldHaveWritten) {
  using std::filesystem::perm_options;
  for (const auto& path : {entry, folder}) {
    permissions(path, std::filesystem::perms::group_write, perm_options::add);
    EXPECT_FALSE(cache.find(key)) << path;
    permissions(path, std::filesystem::perms::group_write, perm_options::remove);
    EXPECT_TRUE(cache.find(key)) << path;
  }
}

TEST_F(LinkCaches, DropTheirOldestEntriesBeyondAGigabyte) {
  utimbuf time{};
  for (const char* name : {"older", "newer"}) {
    base::write_file(folder / name, "");
    std::filesystem::resize_file(folder / name, 600'000'000);
    ++time.modtime;
    ::utime((folder / name).c_str(), &time);
  }
  cache.store(key, {"cubin", "log"});
  EXPECT_EQ(base::list_folder(folder), (std::vector<std::string>{key.hex(), "newer"}));
}

} // namespace
} // namespace cupack::loader
