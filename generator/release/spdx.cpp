#include "release/spdx.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace cupack::release {
namespace {

constexpr std::string_view licences =
    "0bsd afl-3.0 apache-1.1 apache-2.0 artistic-2.0 blueoak-1.0.0 bsd-1-clause bsd-2-clause "
    "bsd-2-clause-patent bsd-3-clause bsd-3-clause-clear bsd-4-clause bsl-1.0 busl-1.1 cc-by-3.0 "
    "cc-by-4.0 cc-by-nc-4.0 cc-by-nc-nd-4.0 cc-by-nc-sa-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 "
    "cddl-1.0 cddl-1.1 cecill-2.1 cecill-b cecill-c ecl-2.0 elastic-2.0 epl-1.0 epl-2.0 eupl-1.1 "
    "eupl-1.2 isc mit mit-0 mpl-1.1 mpl-2.0 ms-pl ms-rl mulanpsl-2.0 ncsa openssl osl-3.0 "
    "postgresql psf-2.0 python-2.0 sspl-1.0 unicode-3.0 unlicense upl-1.0 wtfpl x11 zlib";
/// These may end in -only or -or-later.
constexpr std::string_view gnu_licences =
    "agpl-3.0 gfdl-1.3 gpl-1.0 gpl-2.0 gpl-3.0 lgpl-2.0 lgpl-2.1 lgpl-3.0";
constexpr std::string_view licence_exceptions =
    "autoconf-exception-3.0 bison-exception-2.2 classpath-exception-2.0 gcc-exception-2.0 "
    "gcc-exception-3.1 linux-syscall-note llvm-exception";

/// Identifiers are matched without regard to case.
bool is_among(std::string_view list, std::string_view word) {
  const auto known = base::split(list, " ");
  return std::find(known.begin(), known.end(), base::lower(word)) != known.end();
}

bool is_licence(std::string_view word) {
  if (constexpr std::string_view own = "LicenseRef-"; word.starts_with(own)) {
    return word.size() > own.size() && std::all_of(word.begin(), word.end(), [](char c) {
             return base::is_alnum(c) || c == '-' || c == '.';
           });
  }
  for (const std::string_view ending : {"-only", "-or-later"}) {
    if (word.ends_with(ending)) {
      return is_among(gnu_licences, word.substr(0, word.size() - ending.size()));
    }
  }
  word.remove_suffix(word.ends_with('+') ? 1 : 0);
  return is_among(licences, word) || is_among(gnu_licences, word);
}

} // namespace

bool is_spdx_expression(std::string_view text) {
  enum class After { an_operator, with, a_licence, a_term };
  const std::string spaced = base::replace_all(base::replace_all(text, "(", " ( "), ")", " ) ");
  After state = After::an_operator;
  std::size_t depth = 0;
  for (const auto word : base::split(spaced, " ")) {
    const bool term_ended = state == After::a_licence || state == After::a_term;
    if (state == After::an_operator && word == "(") {
      ++depth;
    } else if (state == After::an_operator && is_licence(word)) {
      state = After::a_licence;
    } else if (state == After::a_licence && word == "WITH") {
      state = After::with;
    } else if (state == After::with && is_among(licence_exceptions, word)) {
      state = After::a_term;
    } else if (term_ended && word == ")" && depth > 0) {
      --depth;
      state = After::a_term;
    } else if (term_ended && (word == "AND" || word == "OR")) {
      state = After::an_operator;
    } else {
      return false;
    }
  }
  return depth == 0 && (state == After::a_licence || state == After::a_term);
}

} // namespace cupack::release
