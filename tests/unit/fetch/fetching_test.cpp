#include "base/parallel.hpp"
#include "fetch/externals.hpp"
#include "fetch/toolkits.hpp"
#include "support/errors.hpp"
#include "support/foreign_archives.hpp"
#include "support/scripted_server.hpp"

#include <atomic>

namespace cupack::fetch {
namespace {

using base::ErrorKind;
using test::refuses;

/// A user with nothing fetched, and a package index in a folder.
class Fetching : public testing::Test {
protected:
  Fetching() {
    environment.set("CUPACK_DATA_DIR", folder / "data");
    environment.set("PIP_INDEX_URL", folder / "index");
    environment.set("CUPACK_HTTP_RETRIES", "0");
  }

  void publish(const std::string& project, const std::string& version,
               const std::vector<test::Member>& members) {
    const auto name = base::replace_all(project, "-", "_") + '-' + version + "-py3-none-any.whl";
    test::write_archive(folder / "index" / project / name, members);
    auto& files = pages.try_emplace(project, base::Json::array()).first->second;
    files.push(base::Json::object({{"filename", name}, {"url", name}}));
    folder.write("index/" + project + "/index.html", base::Json::object({{"files", files}}).dump());
  }

  void publish_toolkit(const std::string& version) {
    std::string metadata;
    for (const std::string name : {"nvcc", "nvvm", "crt", "cudart", "cccl", "cublas"}) {
      metadata +=
          base::join({"Requires-Dist: n-", name, "==", version, "; extra == '", name, "'\n"}, "");
      const auto path = name == "nvcc" ? "bin/nvcc" : "lib/lib" + name + ".so.13";
      publish("n-" + name, version,
              {{"nvidia/cu13/" + path, version, test::Member::Type::program}});
    }
    publish("cuda-toolkit", version, {{"cuda_toolkit.dist-info/METADATA", metadata}});
  }

  base::Path install(const recipe::Toolkit& wanted) {
    return provide_toolkit(pin_toolkit(wanted, downloader), Recheck::no, downloader);
  }

  base::Path provide(const recipe::External& external) {
    return provide_external("lib", external, pin_external(external, downloader), folder.path(),
                            Recheck::no, downloader);
  }

  test::TestFolder folder;
  test::TestEnvironment environment;
  test::RecordingReporter reporter;
  std::map<std::string, base::Json> pages;
  Downloader downloader{false, reporter};
};

TEST_F(Fetching, WheelsBecomeAToolkitWithTheLinksThatNvccNeeds) {
  for (const char* version : {"13.0.1", "13.0.2", "13.1.0"}) {
    publish_toolkit(version);
  }
  const auto toolkit = install({"13.0", {"cublas"}});
  EXPECT_EQ(base::read_file(toolkit / "bin/nvcc"), "13.0.2");
  EXPECT_EQ(base::read_file(toolkit / "lib64/libcublas.so"), "13.0.2");
  EXPECT_TRUE(base::contains(reporter.notes.at(0), toolkit_licence_url));
  EXPECT_FALSE(base::is_file(install({"13"}) / "lib/libcublas.so"));

  ASSERT_EQ(installed_toolkits().size(), 2);
  EXPECT_EQ(installed_toolkits()[1].components, base::Strings{"cublas"});
  EXPECT_EQ(remove_toolkits("13.0").at(0).folder, toolkit);
  EXPECT_EQ(installed_toolkits().at(0).version, "13.1.0");
  EXPECT_TRUE(refuses([] { remove_toolkits("13.0"); }, ErrorKind::failed, "toolkit list"));
}

TEST_F(Fetching, AReleaseWithAPartMissingIsPassedOver) {
  publish_toolkit("13.1.0");
  const auto page = folder.read("index/n-nvcc/index.html");
  publish_toolkit("13.1.1");
  folder.write("index/n-nvcc/index.html", page);
  EXPECT_EQ(pin_toolkit({"13"}, downloader).version, "13.1.0");
  EXPECT_EQ(reporter.warnings,
            base::Strings{"passing over CUDA 13.1.1: the index has no n-nvcc 13.1.1"});
  EXPECT_TRUE(refuses([&] { pin_toolkit({"13.1.1"}, downloader); }, ErrorKind::failed,
                      "another release; the newest that the index has are 13.1.0"));
}

TEST_F(Fetching, APinHoldsWhileTheRecipeAsksForTheSame) {
  publish_toolkit("13.0.2");
  const auto pin = pin_toolkit({"13.0"}, downloader);
  EXPECT_EQ(read_toolkit_pin(to_json(pin)), pin);
  EXPECT_EQ(pin.files.size(), pinned_machines().size());
  EXPECT_FALSE(base::contains(to_json(pin).dump(), folder.path().native()));
  EXPECT_TRUE(still_pins(pin, {"13"}));
  EXPECT_FALSE(still_pins(pin, {"13.0.1"}));
  EXPECT_FALSE(still_pins(pin, {"13.0", {"cublas"}}));
}

TEST_F(Fetching, AReplacedWheelIsRefusedAndLeavesNothing) {
  publish_toolkit("13.0.2");
  const auto pin = pin_toolkit({"13.0"}, downloader);
  publish("n-crt", "13.0.2", {{"nvidia/cu13/include/other.h"}});
  EXPECT_TRUE(refuses([&] { provide_toolkit(pin, Recheck::no, downloader); }, ErrorKind::untrusted,
                      "cupack lock --update toolkit"));
  EXPECT_EQ(folder.list("data/toolkits"), base::Strings());
}

TEST_F(Fetching, AnArchiveIsDownloadedOnceAndThenNeedsNoNetwork) {
  test::write_archive(folder / "a.tar.gz", {{"lib-1/x.h", "x"}});
  const auto bytes = folder.read("a.tar.gz");
  test::ScriptedServer server({test::reply("200 OK", bytes)});
  const recipe::External external{
      recipe::ArchiveOrigin{server.url + "/a.tar.gz", base::Sha256::of(bytes)}};
  Downloader offline(true, reporter);
  const auto without_network = [&] {
    return provide_external("lib", external, pin_external(external, offline), "", Recheck::yes,
                            offline);
  };
  EXPECT_TRUE(refuses(without_network, ErrorKind::failed, "run 'cupack sync' with the network"));
  const auto root = provide(external);
  EXPECT_EQ(base::read_file(root / "x.h"), "x");
  EXPECT_EQ(without_network(), root);
  EXPECT_EQ(server.stop().size(), 1);
}

TEST_F(Fetching, AServersPageCannotNameAFileOfThisMachine) {
  test::write_archive(folder / "p-1.zip", {{"x.h"}});
  const auto row = base::Json::object(
      {{"filename", "p-1.zip"}, {"url", "file://" + (folder / "p-1.zip").string()}});
  auto files = base::Json::array();
  files.push(row);
  test::ScriptedServer server(
      {test::reply("200 OK", base::Json::object({{"files", files}}).dump())});
  environment.set("PIP_INDEX_URL", server.url);
  EXPECT_THROW(pin_external({recipe::PypiOrigin{"p", "1"}}, downloader), base::Error);
}

TEST_F(Fetching, AWheelKeepsItsTopFolder) {
  publish("p", "1.0", {{"p/x.h", "x"}});
  EXPECT_EQ(base::read_file(provide({recipe::PypiOrigin{"P", "1"}}) / "p/x.h"), "x");
  EXPECT_TRUE(refuses(
      [&] {
        provide({recipe::PypiOrigin{"q", "1"}});
      },
      ErrorKind::failed, "lists no files of q"));
}

TEST_F(Fetching, AFolderIsFilledOnceAndAgainOnlyIfARecheckFindsItChanged) {
  std::atomic<int> fills = 0;
  const auto provide_it = [&](Recheck recheck) {
    const auto fill = [&](const base::Path& scratch) {
      ++fills;
      base::write_file(scratch / "made/x.h", "x");
      return scratch / "made";
    };
    provide_folder(folder / "data/one", recheck, fill, reporter);
  };
  base::parallel_for(4, 4, [&](std::size_t) { provide_it(Recheck::yes); });
  EXPECT_EQ(fills, 1);
  folder.write("data/one/x.h", "edited");
  provide_it(Recheck::no);
  EXPECT_EQ(fills, 1);
  provide_it(Recheck::yes);
  EXPECT_EQ(folder.read("data/one/x.h"), "x");
  EXPECT_EQ(reporter.warnings.size(), 1);
  EXPECT_EQ(folder.list("data"), base::Strings{"one"});
}

} // namespace
} // namespace cupack::fetch
