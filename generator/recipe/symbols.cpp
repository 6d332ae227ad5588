#include "recipe/symbols.hpp"

#include "base/format.hpp"

namespace cupack::recipe {
namespace {

/// The keywords that only C has, what <stddef.h> defines, and what compilers for Linux predefine.
/// Each is between blanks.
constexpr std::string_view reserved_in_c =
    " main max_align_t NULL nullptr_t ptrdiff_t restrict size_t i386 linux offsetof std"
    " typeof_unqual unix unreachable ";

bool is_reserved(const std::string& name) {
  const bool for_the_compiler =
      name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
  return for_the_compiler || base::is_cpp_keyword(name) ||
         base::contains(reserved_in_c, ' ' + name + ' ');
}

} // namespace

bool SymbolNames::is_generated(std::string_view name) const {
  if (const auto prefix = base::upper(id_) + '_'; name.starts_with(prefix)) {
    const auto rest = name.substr(prefix.size());
    if (base::contains({"IMAGES_H", "CONFIG_H", "NAME", "VERSION", "ABI"}, rest) ||
        rest.starts_with("HAS_") || rest.starts_with("FEATURE_")) {
      return true;
    }
  }
  const auto embedded = id_ + "_embedded";
  if (name.starts_with(embedded + '_')) {
    const auto rest = name.substr(embedded.size() + 1);
    return rest == "files" || base::parse_unsigned(rest).has_value();
  }
  return name == embedded || name == "cupack" || name.starts_with("cupack_") ||
         name.starts_with("CUPACK_");
}

std::string SymbolNames::take(const Node& pattern, const std::string& module) {
  // With a letter before it, a leading digit is left alone.
  const auto in_c = base::c_identifier('m' + module).substr(1);
  auto symbol = base::replace_all(pattern.string(), "{module}", in_c);
  if (symbol != base::c_identifier(symbol) || is_reserved(symbol)) {
    throw pattern.error(fmt::format("{} cannot be the name of a C array", base::quote(symbol)),
                        "write an identifier, in which {module} stands for the module's name, as "
                        "in \"image_{module}\"");
  }
  for (const auto& name : {symbol, symbol + "_size"}) {
    if (is_generated(name)) {
      throw pattern.error(
          fmt::format("{} is a name that cupack's own headers and sources use", base::quote(name)),
          "choose another 'symbol', such as \"{module}_fatbin\"");
    }
    if (const auto [owner, fresh] = owners_.emplace(name, module); !fresh) {
      throw pattern.error(fmt::format("the modules {} and {} would both define {}",
                                      base::quote(owner->second), base::quote(module),
                                      base::quote(name)),
                          "give each a 'symbol' of its own, as \"{module}_fatbin\" does");
    }
  }
  return symbol;
}

} // namespace cupack::recipe
