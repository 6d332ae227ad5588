#pragma once

#include "recipe/document.hpp"

#include <map>

namespace cupack::recipe {

/// Gives out the names of the C arrays that the key `symbol` asks for.
class SymbolNames {
public:
  /// The node's text, with the module's name in place of "{module}". A name that C or C++ would
  /// refuse, or that another module has taken, is a usage Error.
  std::string take(const Node& pattern, const std::string& module);

private:
  std::map<std::string, std::string> owners_; ///< Modules, by the names that they define.
};

} // namespace cupack::recipe
