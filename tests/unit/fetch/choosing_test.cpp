#include "fetch/index.hpp"
#include "fetch/toolkit_release.hpp"
#include "support/errors.hpp"

namespace cupack::fetch {
namespace {

using base::ErrorKind;
using test::refuses;

std::vector<ListedFile> named(const base::Strings& names) {
  std::vector<ListedFile> files;
  for (const auto& name : names) {
    files.push_back({name});
  }
  return files;
}

TEST(Listing, JsonGivesDigestsSizesAndYanks) {
  const auto digest = base::Sha256::of("x");
  const auto files = read_listing(R"({"files": [
      {"filename": "p-1.zip", "url": "a#b", "size": 7, "yanked": false, "hashes": {"sha256": ")" +
                                  digest.hex() + R"("}},
      {"filename": "p-2.zip", "url": "c", "yanked": true, "hashes": {}},
      {"filename": "../p-3.zip", "url": "d"}, {"filename": "p-4.egg", "url": "e"}]})")
                         .files;
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].url, "a");
  EXPECT_EQ(files[0].sha256, digest);
  EXPECT_EQ(files[0].size, 7);
  EXPECT_FALSE(files[0].yanked);
  EXPECT_EQ(files[1].yanked, "");
  EXPECT_FALSE(files[1].sha256);
}

#if __has_include(<libxml/HTMLparser.h>)
TEST(Listing, HtmlIsReadAsABrowserReadsIt) {
  const auto digest = base::Sha256::of("x");
  const auto listing =
      read_listing("\xEF\xBB\xBF<BASE href='/f/'><!-- <a href='p-0.zip'> --><a href=..>up</a>"
                   "<A HREF='x/p-1%2Bcu13.zip?a=1&amp;b=2#sha256=" +
                   digest.hex() +
                   "'>anything<a data-yanked href=p-2.zip><a data-yanked='a &lt; b' href=p-3.zip>");
  ASSERT_EQ(listing.files.size(), 3);
  EXPECT_EQ(listing.base_url, "/f/");
  EXPECT_EQ(listing.files[0].name, "p-1+cu13.zip");
  EXPECT_EQ(listing.files[0].url, "x/p-1%2Bcu13.zip?a=1&b=2");
  EXPECT_EQ(listing.files[0].sha256, digest);
  EXPECT_EQ(listing.files[1].yanked, "");
  EXPECT_EQ(listing.files[2].yanked, "a < b");
}
#endif

TEST(Versions, APrefixStandsForItsNewestRelease) {
  auto files = named({"p-13.0.2.zip", "p-13.0.10.zip", "p-13.0.11rc1.zip", "p-13.05.zip",
                      "p-13.1.0.zip", "p-13.0.12.zip"});
  files.back().yanked = "it miscompiles";
  EXPECT_EQ(files_of_newest("p", {"13.0", true}, files).front().name, "p-13.0.10.zip");
  EXPECT_EQ(files_of_newest("p", {"13.1"}, files).front().name, "p-13.1.0.zip");
  EXPECT_TRUE(refuses([&] { files_of_newest("p", {"13.0"}, files); }, ErrorKind::failed,
                      "13.0.10, 13.0.2"));
  EXPECT_TRUE(refuses([&] { files_of_newest("p", {"13.0.12"}, files); }, ErrorKind::failed,
                      "yanked by its publisher: it miscompiles"));
}

TEST(Versions, LocalAndPostReleasesMatchAsForPip) {
  EXPECT_TRUE(Wanted{"5.0"}.matches("5.0+cu130"));
  EXPECT_FALSE(Wanted{"5.0+cu129"}.matches("5.0+cu130"));
  EXPECT_FALSE(Wanted{"5.0"}.matches("5.0.post1"));
  EXPECT_TRUE((Wanted{"5.0", true}.matches("5.0.post1")));
}

TEST(Distributions, AWheelForTheMachineBeatsOneForAnyAndThatASourceArchive) {
  auto files = named({"p-1-py3-none-win_amd64.whl", "p-1-py3-none-musllinux_1_2_x86_64.whl",
                      "p-1.tar.gz", "p-1-py3-none-any.whl",
                      "p-1-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl"});
  EXPECT_EQ(best_for("aarch64", files).value().name, "p-1-py3-none-any.whl");
  for (; files.size() > 2; files.pop_back()) {
    EXPECT_EQ(best_for("x86_64", files).value().name, files.back().name);
  }
  EXPECT_FALSE(best_for("x86_64", files));
  EXPECT_EQ(normal_project_name("NVIDIA_cuda.-nvcc"), "nvidia-cuda-nvcc");
}

TEST(ToolkitRelease, AComponentBringsItsProjectsAtTheirExactVersions) {
  std::string metadata;
  for (const std::string name : {"nvcc", "nvvm", "crt", "cudart", "cccl"}) {
    metadata += "Requires-Dist: n-" + name + "==13.0.88.*; extra == '" + name + "'\r\n";
  }
  const ToolkitRelease release(
      metadata +
      "Requires-Dist: N_Blas (==13.1.0.3) ; (sys_platform == \"linux\") and extra == \"cublas\"\n"
      "Requires-Dist: n-blas>=13,<14; extra == 'cusolver'\n"
      "Requires-Dist: n-win==1; sys_platform == 'win32' and extra == 'cusolver'\n"
      "Requires-Dist: n-link<14,>=13.0.88; extra == 'nvjitlink'\n"
      "Requires-Dist: n-loose<2; extra == 'loose'\n");
  EXPECT_EQ(release.projects_for({}).size(), 5);
  EXPECT_TRUE(release.projects_for({}).at("n-nvvm").as_prefix);
  const auto projects = release.projects_for({"cusolver"});
  EXPECT_EQ(projects.size(), 6);
  EXPECT_EQ(projects.at("n-blas").version, "13.1.0.3");
  EXPECT_EQ(release.projects_for({"nvjitlink"}).at("n-link").version, "13.0.88");
  EXPECT_TRUE(refuses([&] { release.projects_for({"cublass"}); }, ErrorKind::usage, "'cublas'"));
  EXPECT_TRUE(refuses([&] { release.projects_for({"loose"}); }, ErrorKind::failed, "no version"));
}

} // namespace
} // namespace cupack::fetch
