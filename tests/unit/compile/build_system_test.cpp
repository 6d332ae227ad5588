#include "base/json.hpp"
#include "compile/config/build_system.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"

namespace cupack::compile {
namespace {

using base::Strings;

/// The options after adopting a Meson build folder that has these settings.
Options from_meson(const std::map<std::string, base::Json>& changes) {
  std::map<std::string, base::Json> values{{"buildtype", "release"},
                                           {"optimization", "3"},
                                           {"debug", false},
                                           {"b_ndebug", "false"},
                                           {"libdir", "lib64"}};
  for (const auto& [name, value] : changes) {
    values[name] = value;
  }
  auto list = base::Json::array();
  for (const auto& [name, value] : values) {
    list.push(base::Json::object({{"name", name}, {"value", value}}));
  }
  const test::TestFolder folder;
  folder.write("meson-info/intro-buildoptions.json", list.dump());
  Options options{.config = {.host_flags = {"-Own"}}};
  adopt_meson_options(folder.path(), options);
  return options;
}

TEST(BuildSystem, MesonsFlagsComeBeforeThoseOfTheCommandLine) {
  const auto options = from_meson({{"debug", true},
                                   {"c_args", Strings{"-DC"}},
                                   {"cpp_args", Strings{"-DA=a b"}},
                                   {"cpp_link_args", Strings{"-Wl,-z,now"}}});
  EXPECT_EQ(options.config.host_flags, (Strings{"-O3", "-g", "-DA=a b", "-Own"}));
  EXPECT_EQ(options.config.link_flags, Strings{"-Wl,-z,now"});
  EXPECT_EQ(options.output.libdir, "lib64");
  EXPECT_EQ(from_meson({{"optimization", "plain"}, {"c_args", Strings{"-DC"}}}).config.host_flags,
            (Strings{"-DC", "-Own"}));
}

TEST(BuildSystem, NdebugFollowsMesonsRule) {
  EXPECT_EQ(from_meson({}).config.defines, Strings{});
  EXPECT_EQ(from_meson({{"b_ndebug", "if-release"}}).config.defines, Strings{"NDEBUG"});
  EXPECT_EQ(from_meson({{"b_ndebug", "if-release"}, {"buildtype", "debug"}}).config.defines,
            Strings{});
  EXPECT_EQ(from_meson({{"b_ndebug", "true"}, {"buildtype", "debug"}}).config.defines,
            Strings{"NDEBUG"});
  EXPECT_EQ(from_meson({{"b_ndebug", "true"}, {"cpp_args", Strings{"-UNDEBUG"}}}).config.defines,
            Strings{});
}

TEST(BuildSystem, ACompilerCommandLosesItsLaunchers) {
  Options options;
  adopt_compiler_command("ccache '/my gcc/g++' -O2 -x c++ -DNDEBUG -Wl,-z,now", options);
  EXPECT_EQ(options.config.ccbin, "/my gcc/g++");
  EXPECT_EQ(options.config.host_flags, (Strings{"-O2", "-x", "c++"}));
  EXPECT_EQ(options.config.defines, Strings{"NDEBUG"});
  EXPECT_EQ(options.config.link_flags, Strings{"-Wl,-z,now"});
  adopt_compiler_command("clang++", options);
  EXPECT_EQ(options.config.ccbin, "/my gcc/g++");
}

TEST(BuildSystem, BadValuesAreExplained) {
  Options options;
  const test::TestFolder empty;
  const auto usage = base::ErrorKind::usage;
  EXPECT_TRUE(
      test::refuses([&] { adopt_compiler_command(" -O2", options); }, usage, "names no compiler"));
  EXPECT_TRUE(test::refuses([&] { adopt_meson_options(empty.path(), options); }, usage,
                            "global_build_root"));
}

} // namespace
} // namespace cupack::compile
