// What becomes of finished modules: messages, the manifest and the flat files.
#include "compile/modules/diagnostics.hpp"
#include "compile/modules/failure_log.hpp"
#include "compile/output/flat.hpp"
#include "compile/output/package_builder.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/manifests.hpp"

namespace cupack::compile {
namespace {

class Finishing : public testing::Test {
protected:
  package::Manifest write_package() {
    return PackageBuilder(project, options, files, base::silent_reporter()).commit({}, {}, {});
  }
  void write_flat(const package::Manifest& manifest) {
    FlatFiles(folder / "flat", {project, manifest, folder.path(), folder.path()}).commit();
  }

  test::TestFolder folder;
  const PathMap paths{folder.path(), {{"gen", "/the/gen"}}, nullptr};
  FileIndex files{paths};
  Project project{.recipe = {.package = {.name = "demo", .version = "1"}}};
  Options options{.run = {.tree = folder / "out"}};
  test::RecordingReporter reporter;
};

TEST_F(Finishing, TheCommandLinesVersionWins) {
  options.config.package_version = "2.1";
  EXPECT_EQ(write_package().version, "2.1");
  project.recipe.package.version.clear();
  check_recipe(project.recipe, options.config);
  EXPECT_TRUE(test::refuses([&] { check_recipe(project.recipe, {}); }, base::ErrorKind::usage,
                            "--package-version"));
}

TEST_F(Finishing, APackageThatReadersWouldRefuseIsNotWritten) {
  project.recipe.package.description = std::string(4'000'000, ',');
  EXPECT_TRUE(test::refuses([&] { write_package(); }, base::ErrorKind::failed, "over the limit"));
  EXPECT_FALSE(base::is_folder(folder / "out"));
}

TEST_F(Finishing, OnlyAStaticLibraryInDevIsNamedInRequires) {
  auto manifest = test::demo();
  const auto path = test::add_library(manifest, "h").path;
  const auto required = [&] {
    return base::Json::parse(package::write_manifest(manifest)).at("requires").strings();
  };
  EXPECT_EQ(required(), base::Strings{});
  manifest.files.at(path).part = package::dev_part;
  manifest.compiled_for = "aarch64";
  manifest.pc_prefix = "/usr";
  EXPECT_EQ(required(), base::Strings{"static-in-dev"});
  EXPECT_TRUE(package::read_manifest(package::write_manifest(manifest)) == manifest);
}

TEST_F(Finishing, ArraysCoverAbsentModulesAndGoWithTheLastSymbol) {
  auto manifest = test::demo("compute_80 compute_90");
  manifest.modules.at("m").kind = package::ModuleKind::ptx;
  folder.write(manifest.modules.at("m").images.front().path, "oldest");
  project.recipe.modules = {{.name = "gone", .symbol = "gone_code"},
                            {.name = "m", .symbol = "m_text"}};
  write_flat(manifest);
  EXPECT_EQ(folder.read("flat/m.ptx"), "oldest");
  EXPECT_EQ(folder.read("flat/gone.fatbin"), "");
  EXPECT_TRUE(base::contains(folder.read("flat/demo_images.c"), "m_text_size = 7;"));
  EXPECT_TRUE(base::contains(folder.read("flat/demo_images.c"), "gone_code_size = 0;"));

  project.recipe.modules.clear();
  folder.write("flat/demo_images.h", "the user's own");
  write_flat(manifest);
  EXPECT_FALSE(base::is_file(folder / "flat/demo_images.c"));
  EXPECT_TRUE(base::is_file(folder / "flat/demo_images.h"));
}

TEST_F(Finishing, CacheOnlyLeavesOutAnOptionalModuleThatTheCacheLacks) {
  const recipe::Module recipe{.name = "k"};
  const ConfiguredModule optional{.recipe = &recipe, .may_fail = true};
  const ConfiguredModule required{.recipe = &recipe};
  FailureLog failures(false, reporter);
  failures.add_miss({&optional}, "new");
  EXPECT_FALSE(failures.verdict(1));
  EXPECT_TRUE(failures.is_left_out(optional));
  EXPECT_EQ(reporter.warnings.size(), 1U);
  failures.add_miss({&required}, "new");
  EXPECT_TRUE(failures.verdict(2));
}

TEST_F(Finishing, MessagesGetLocalPathsAndQuoteTheSourceAsItIs) {
  struct Screen : base::Reporter {
    void verbatim(std::string_view more) override { text += more; }
    std::string text;
  } screen;
  const std::string kept = " \"A<system>\" is no cupack_unit\n"
                           "  A<system>/2 + cupack_unit.x\n"
                           "  ^\n"
                           "   12 | A<system>/2 + cupack_unit.x\n";
  Diagnostics(paths, screen)
      .show("<external:gen>/a.h(1): <system>/b.h cupack_unit.ptx" + kept, "src/k.cu");
  EXPECT_EQ(screen.text, "/the/gen/a.h(1): /b.h k.cu.ptx" + kept);
}

} // namespace
} // namespace cupack::compile
