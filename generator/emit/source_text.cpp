#include "emit/source_text.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace cupack::emit {
namespace {

/// The compilers' own keywords, macros that cannot be undefined, some common ones, and the names
/// that the header itself uses.
constexpr std::string_view reserved_words =
    " assert errno linux unix defined _Pragma _Complex _Float16 __asm __asm__ __attribute"
    " __attribute__ __cplusplus __extension__ __func__ __inline __inline__ __int128 __null"
    " __restrict __restrict__ __thread __typeof __typeof__ __COUNTER__ __DATE__ __FILE__ __LINE__"
    " __STDC__ __TIME__ __VA_ARGS__ Arguments LaunchError launcher_support package_abi"
    " package_name ";

/// Whether a standard header or the compiler may well define a macro of that name.
bool looks_like_macro(const std::string& word) {
  constexpr std::string_view lower_case_macros =
      " stdin stdout stderr i386 complex h_errno sa_handler sa_sigaction st_atime st_ctime st_mtime"
      " L_tmpnam P_tmpdir math_errhandling ";
  return base::upper(word) == word || base::contains(lower_case_macros, ' ' + word + ' ');
}

} // namespace

// '?' is escaped because of trigraphs.
std::string string_literal(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n') {
      out += "\\n";
    } else if (c < ' ' || c > '~' || c == '?') {
      out += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      out += c;
    }
  }
  return out + '"';
}

std::string IdentifierScope::identifier(std::string_view name) {
  std::string word = base::c_identifier(name);
  while (base::is_cpp_keyword(word) || base::contains(reserved_words, ' ' + word + ' ') ||
         !taken_.insert(word).second) {
    word += '_';
  }
  return word;
}

std::map<std::string, std::string> IdentifierScope::aliases() {
  std::map<std::string, std::string> by_identifier;
  for (const auto& word : std::set(taken_)) {
    if (looks_like_macro(word)) {
      by_identifier[word] = identifier(word);
    }
  }
  return by_identifier;
}

std::string without_macros(const IdentifierScope& scope, const std::string& text) {
  std::string before = "\n";
  std::string after = "\n";
  for (const auto& word : scope.identifiers()) {
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", word);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", word);
  }
  return text.empty() ? text : before + text + after;
}

std::string namespace_aliases(IdentifierScope& scope) {
  std::string text;
  for (const auto& [word, alias] : scope.aliases()) {
    text += fmt::format("namespace {} = {};\n", alias, word);
  }
  return text;
}

} // namespace cupack::emit
