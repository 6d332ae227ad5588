#include "package/manifest.hpp"
#include "recipe/document.hpp"
#include "support/errors.hpp"

namespace cupack::recipe {
namespace {

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) {
    all += text;
  }
  return all;
}

testing::AssertionResult is_refused(const std::string& text, std::string_view words) {
  return test::refuses([&] { Node::parse(text, "r.toml"); }, base::ErrorKind::usage, words);
}

TEST(Document, AnyWayToNestTooDeeplyIsRefused) {
  const auto key = "a" + repeated(" . a", 100'000);
  for (const auto& text :
       {key + " = 1", '[' + key + ']', "[[" + key + "]]", "a = {" + key + " = 1}",
        "a" + repeated(".'b'", 100'000) + " = 1", "a = " + repeated("[", 100'000),
        "a = " + repeated("{a" + repeated(".a", 60) + " = ", 60) + '1' + repeated("}", 60),
        R"(a = """x"""")"
        "\n" +
            key + " = 1",
        "a = '\\'\n" + key + " = 1"}) {
    EXPECT_TRUE(is_refused(text, "nested more than 64 deep")) << text.substr(0, 20);
  }
}

TEST(Document, DotsAndBracketsInTextDoNotCount) {
  const auto marks = repeated(".[{", 100);
  const auto text = "# " + marks + "\na = \"\\\"" + marks + "\"\nb = '''it's\n" + marks +
                    "'''\nc = [" + repeated("1.5, ", 100) + ']';
  EXPECT_EQ(Node::parse(text, "r.toml").at("a").string(), '"' + marks);
}

TEST(Document, TheDeepestMetadataIsTheDeepestThatAManifestMayHave) {
  const auto recipe = [](std::size_t lists) {
    return "[package]\nmetadata.x = " + repeated("[", lists) + '1' + repeated("]", lists);
  };
  const auto top = Node::parse(recipe(61), "r.toml");
  const package::Manifest manifest{
      .name = "p", .version = "1", .metadata = top.at("package").at("metadata").json()};
  const auto text = package::write_manifest(manifest);
  EXPECT_TRUE(package::read_manifest(text) == manifest);
  EXPECT_TRUE(package::read_manifest(text, package::Detail::without_kernels) == manifest);
  EXPECT_TRUE(is_refused(recipe(62), "r.toml:2:76: tables and lists are nested"));
}

TEST(Document, HalfASurrogatePairIsRefusedWhereItIs) {
  using namespace std::string_view_literals;
  EXPECT_TRUE(is_refused(base::decode_text("\xff\xfe\n\0a\0=\0'\0\x3d\xd8'\0"sv),
                         "r.toml:2:4: this is half of a UTF-16 surrogate pair"));
  EXPECT_EQ(Node::parse("a = '\uD7A3'", "r.toml").at("a").string(), "\xED\x9E\xA3");
}

} // namespace
} // namespace cupack::recipe
