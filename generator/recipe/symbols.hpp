#pragma once

#include "recipe/document.hpp"

#include <map>

namespace cupack::recipe {

/// Gives out the names of the C arrays that the key `symbol` asks for.
class SymbolNames {
public:
  explicit SymbolNames(std::string_view package) : id_(base::c_identifier(package)) {}

  /// The node's text, with the module's name in place of "{module}". A name that C or C++ would
  /// refuse, or that cupack's own files or another module have taken, is a usage Error.
  std::string take(const Node& pattern, const std::string& module);

private:
  /// Whether cupack.h, or a file that is generated for the package, may define it.
  bool is_generated(std::string_view name) const;

  std::string id_;
  std::map<std::string, std::string> owners_; ///< Modules, by the names that they define.
};

} // namespace cupack::recipe
