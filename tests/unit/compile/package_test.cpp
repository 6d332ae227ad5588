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
    options.output.flat = folder / "flat";
    FlatFiles(options.output, {project, manifest, folder.path(), folder.path()}, reporter).commit();
  }
  /// Offers these files to the folder "flat".
  void keep_flat(const std::map<std::string, std::string>& offered, base::Strings named = {},
                 const FlatFolder::Record& of_old_tree = {}) {
    FlatFolder flat(
        folder / "flat", "demo", std::move(named), [&] { return of_old_tree; }, reporter);
    for (const auto& [name, bytes] : offered) {
      flat.add(name, bytes);
    }
    flat.check_named();
    flat.commit();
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

TEST_F(Finishing, FlatRemovesOnlyWhatItWroteAndWarnsOfReplacingMore) {
  folder.write("flat/libx.so.2", "theirs");
  keep_flat({{"libx.so.3", "3"}, {"libx.a", "first"}});
  keep_flat({{"libx.so.4", "4"}, {"libx.a", "second"}});
  EXPECT_EQ(base::list_folder(folder / "flat"),
            (base::Strings{".demo.cupack-flat", "libx.a", "libx.so.2", "libx.so.4"}));
  EXPECT_EQ(folder.read("flat/libx.a"), "second");

  EXPECT_TRUE(reporter.warnings.empty());

  folder.write("flat/libx.a", "stripped");
  keep_flat({{"libx.a", "third"}});
  EXPECT_EQ(folder.read("flat/libx.a"), "third");
  EXPECT_EQ(reporter.warnings.size(), 1U);

  folder.write("flat/libx.a", "theirs");
  keep_flat({});
  EXPECT_EQ(folder.read("flat/libx.a"), "theirs");
}

TEST_F(Finishing, FlatWritesJustTheFilesThatAreNamed) {
  folder.write("flat/libx.a", "theirs");
  folder.write("flat/x.o", "damaged");
  keep_flat({{"libx.a", "ours"}, {"x.o", "ours"}}, {"x.o"});
  EXPECT_EQ(folder.read("flat/libx.a"), "theirs");
  EXPECT_EQ(folder.read("flat/x.o"), "ours");
  EXPECT_TRUE(test::refuses(
      [&] {
        keep_flat({{"x.o", ""}}, {"y.o"});
      },
      base::ErrorKind::usage, "it has x.o"));
}

TEST_F(Finishing, FlatTakesOverAFolderThatHasNoRecord) {
  folder.write("flat/libx.a", "old");
  folder.write("flat/x_config.h", "/* Written by cupack for x. */");
  keep_flat({{"libx.a", "new"}, {"x_config.h", "new"}}, {}, {{"libx.a", base::Sha256::of("old")}});
  EXPECT_EQ(folder.read("flat/libx.a") + folder.read("flat/x_config.h"), "newnew");
  EXPECT_TRUE(reporter.warnings.empty());
}

TEST_F(Finishing, FlatLeavesAProjectsOwnObjectAlone) {
  const recipe::Module recipe{.name = "x", .kind = package::ModuleKind::static_library};
  project.modules = {{.recipe = &recipe}};
  folder.write("flat/x.o", "theirs");
  write_flat({.name = "demo"});
  EXPECT_EQ(folder.read("flat/x.o"), "theirs");
  EXPECT_EQ(reporter.warnings.size(), 1U);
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
