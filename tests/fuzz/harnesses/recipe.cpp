#include "fuzz/harness.hpp"
#include "recipe/document.hpp"

namespace cupack::fuzz {

void toml(std::string_view input) {
  if (!base::contains(input, {"\0", 1})) {
    const auto stored = base::Json::parse(base::Json(base::escape_non_utf8(input)).dump());
    require(base::unescape_non_utf8(stored.string()) == input, "any bytes survive JSON");
  }
  const auto top = recipe::Node::parse(base::decode_text(input), "cupack.toml");
  // What a manifest takes of a recipe lies two tables down in it, and one down in the manifest.
  for (const auto& table : top.entries()) {
    const auto text = table.json().dump();
    try {
      base::Json::parse(text);
    } catch (const base::Error&) {
      require(false, "whatever a recipe holds, a manifest's reader accepts");
    }
  }
}

} // namespace cupack::fuzz
