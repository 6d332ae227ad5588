#pragma once

#include "base/text.hpp"

namespace cupack::compile {

/// A header that a file may ask the preprocessor to find.
struct Lookup {
  enum class Kind : std::uint8_t { include, include_next, test };

  std::string name{};
  bool quoted = false;
  Kind kind = Kind::include;
};

/// What a source says of other files, in every branch of its conditions. It may say too much, which
/// at worst costs a preprocess, but must not say too little.
struct Scan {
  std::vector<Lookup> lookups{};
  std::vector<Lookup> macro_names{}; ///< What `#define NAME "x.h"` could have tested.
  bool includes_by_macro = false;
  bool tests_by_macro = false;
  bool uses_epoch = false;     ///< __DATE__ or __TIME__.
  bool uses_file_time = false; ///< __TIMESTAMP__.
};

Scan scan_source(std::string_view text);

/// Where the preprocessor looks, as it prints under -v.
struct SearchPath {
  base::Strings quoted{};
  base::Strings angled{};
  base::Strings missing{}; ///< Named, but not there: it does not tell their place in the order.
};

/// Takes those lines out of `diagnostics`.
SearchPath take_search_path(std::string& diagnostics);

} // namespace cupack::compile
