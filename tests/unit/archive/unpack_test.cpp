#include "archive/unpack.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/foreign_archives.hpp"

namespace cupack::archive {
namespace {

using Members = std::vector<test::Member>;
using Type = test::Member::Type;
namespace fs = std::filesystem;

class ForeignArchive : public testing::Test {
protected:
  base::Path unpacked(const Members& members, const UnpackOptions& options = {},
                      const std::string& name = "a.tar") const {
    place.remove("out");
    test::write_archive(place / name, members);
    return unpack(place / name, place / "out", options);
  }
  testing::AssertionResult is_refused(const Members& members, std::string_view words,
                                      const UnpackOptions& options = {}) const {
    auto result =
        test::refuses([&] { unpacked(members, options); }, base::ErrorKind::untrusted, words);
    EXPECT_EQ(place.list(""), (base::Strings{"a.tar", "out"}));
    return result;
  }

  test::TestFolder place;
};

TEST_F(ForeignArchive, EveryFormatGivesTheSameReadOnlyFiles) {
  for (const char* name : {"a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.zip"}) {
    const auto top = unpacked({{"./p-1/inc/x.h", "int x;"}, {"p-1/run", "#!", Type::program}},
                              {.strip_top_folder = true}, name);
    EXPECT_EQ(top, place / "out/p-1") << name;
    EXPECT_EQ(base::read_file(top / "inc/x.h"), "int x;");
    EXPECT_TRUE(base::is_program(top / "run"));
    EXPECT_EQ(fs::status(top / "run").permissions() & ~fs::perms(0555), fs::perms::none);
    EXPECT_EQ(fs::last_write_time(top / "run"), fs::last_write_time(top / "inc/x.h"));
  }
}

TEST_F(ForeignArchive, OnlyAFolderThatHoldsEverythingIsStripped) {
  const UnpackOptions strip{.strip_top_folder = true};
  EXPECT_EQ(unpacked({{"p/x.h"}, {"README"}}, strip), place / "out");
  EXPECT_EQ(unpacked({{"p/x.h"}, {"q", "p", Type::link}}, strip), place / "out");
  EXPECT_EQ(unpacked({{"x.h"}}, strip), place / "out");
  EXPECT_EQ(unpacked({{"._p"}, {"__MACOSX/p/._x.h"}, {"p/x.h"}}, strip), place / "out/p");
  const auto top = unpacked({{"p/x.h"}, {"p/a/y.h", "../../p/x.h", Type::link}}, strip);
  EXPECT_EQ(fs::read_symlink(top / "a/y.h"), "../x.h");
  EXPECT_EQ(unpacked({{"p/x.h"}}), place / "out");
}

TEST_F(ForeignArchive, LinksThatStayInsideWork) {
  unpacked({{"new/inc", "../real", Type::link},
            {"real/x.h", "x"},
            {"y.h", "new/inc/../real/x.h", Type::link},
            {"z.h", "real/x.h", Type::hard_link},
            {"dangling", "absent", Type::link},
            {"loop", "loop", Type::link}});
  for (const char* name : {"out/new/inc/x.h", "out/y.h", "out/z.h"}) {
    EXPECT_EQ(place.read(name), "x");
  }
}

TEST_F(ForeignArchive, TheLastEntryOfANameWins) {
  unpacked({{"x.h", "../escape", Type::link}, {"x.h", "old"}, {"x.h", "new"}});
  EXPECT_EQ(place.read("out/x.h"), "new");
}

TEST_F(ForeignArchive, NothingLeadsOutside) {
  EXPECT_TRUE(is_refused({{"a/../../x"}}, "outside"));
  EXPECT_TRUE(is_refused({{place / "x"}}, "outside"));
  EXPECT_TRUE(is_refused({{"x", "../a.tar", Type::hard_link}}, "outside"));
  EXPECT_TRUE(is_refused({{"x", place.path(), Type::link}}, "outside"));
  EXPECT_TRUE(is_refused({{"x", "../out/y", Type::link}}, "outside"));
  EXPECT_TRUE(is_refused({{"a/up", "..", Type::link}, {"b", "a/up/..", Type::link}}, "outside"));
  EXPECT_TRUE(is_refused({{"a/up", "..", Type::link}, {"b", "a/up", Type::hard_link}}, "outside"));
  EXPECT_TRUE(is_refused({{"p/up", "..", Type::link}}, "outside", {.strip_top_folder = true}));
  EXPECT_TRUE(is_refused({{"up", "..", Type::link}, {"up/x"}}, "both a folder and"));
  EXPECT_TRUE(is_refused({{"a", "", Type::folder}, {"a", "..", Type::link}}, "both a folder and"));
  EXPECT_TRUE(is_refused({{"x", "y", Type::link}}, "may not hold", {.allow_links = false}));
  EXPECT_TRUE(is_refused({{"x", "", Type::pipe}}, "device, pipe or socket"));
}

TEST_F(ForeignArchive, SizesAreBounded) {
  EXPECT_TRUE(is_refused({{"a"}, {"b"}, {"c"}}, "more than 2 entries", {.max_entries = 2}));
  EXPECT_TRUE(is_refused({{"a/b/c/x"}}, "more than 2 folders", {.max_entries = 2}));
  const Members zeros{{"a", std::string(600'000, '\0')}, {"b", std::string(600'000, '\0')}};
  EXPECT_TRUE(is_refused(zeros, "unpacks to more than", {.max_bytes = 1'000'000}));
  EXPECT_NO_THROW(unpacked(zeros, {.always_allowed_bytes = 0}));
  EXPECT_TRUE(test::refuses([&] { unpacked(zeros, {.always_allowed_bytes = 0}, "a.tar.xz"); },
                            base::ErrorKind::untrusted, "unpacks to more than"));
}

TEST_F(ForeignArchive, APageOrACutArchiveIsDamaged) {
  test::write_archive(place / "a.tar", {{"x", std::string(5000, 'x')}});
  for (const auto& bytes : {place.read("a.tar").substr(0, 2000), std::string("<html>Sign in")}) {
    place.write("a.tar", bytes);
    EXPECT_TRUE(test::refuses([&] { unpack(place / "a.tar", place / "out", {}); },
                              base::ErrorKind::untrusted, "damaged, or not a tar or zip"));
  }
}

} // namespace
} // namespace cupack::archive
