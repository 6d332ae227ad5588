#pragma once

#include "base/hash.hpp"
#include "base/text.hpp"

// A project's page in a Python package index: HTML by PEP 503, or JSON by PEP 691.
namespace cupack::fetch {

struct ListedFile {
  std::string name{};
  std::string url{}; ///< Without its fragment. It may be relative to the page.
  std::optional<base::Sha256> sha256{};
  std::uint64_t size = 0;              ///< 0 if it is not given.
  std::optional<std::string> yanked{}; ///< The reason, which may be empty.
};

struct Listing {
  std::vector<ListedFile> files{};
  std::optional<std::string> base_url{}; ///< What HTML's <base> puts in place of the page's own.
};

/// Leaves out the files whose names no wheel or source archive has. JSON that is not such a page is
/// an Error of kind `failed`.
Listing read_listing(std::string_view page);

} // namespace cupack::fetch
