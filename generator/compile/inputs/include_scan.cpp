#include "compile/inputs/include_scan.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

/// Without blanks and comments at its start.
std::string_view skip_space(std::string_view text) {
  for (text = base::trim(text); text.starts_with("/*") && base::contains(text.substr(2), "*/");) {
    text = base::trim(text.substr(text.find("*/", 2) + 2));
  }
  return text;
}

std::string_view take_word(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](char c) { return !base::is_alnum(c) && c != '_'; });
  const auto word = text.substr(0, end - text.begin());
  text = skip_space(text.substr(word.size()));
  return word;
}

std::optional<Lookup> header_name(std::string_view text, Lookup::Kind kind) {
  const bool quoted = text.starts_with('"');
  const auto end = text.find(quoted ? '"' : '>', 1);
  if ((!quoted && !text.starts_with('<')) || end == std::string_view::npos || end == 1) {
    return std::nullopt;
  }
  return Lookup{std::string(text.substr(1, end - 1)), quoted, kind};
}

/// __has_include is often wrapped in a macro, so any header name in parentheses counts.
void scan_tests(std::string_view line, Scan& scan) {
  for (auto at = line.find('('); at != std::string_view::npos; at = line.find('(', at + 1)) {
    if (auto lookup = header_name(skip_space(line.substr(at + 1)), Lookup::Kind::test)) {
      scan.lookups.push_back(std::move(*lookup));
    } else if (base::lower(base::trim(line.substr(0, at))).ends_with("has_include")) {
      scan.tests_by_macro = true;
    }
  }
}

void scan_directive(std::string_view line, Scan& scan) {
  const auto directive = take_word(line);
  if (directive == "include" || directive == "include_next" || directive == "import" ||
      directive == "embed") {
    const auto kind =
        directive == "include_next" ? Lookup::Kind::include_next : Lookup::Kind::include;
    if (auto lookup = header_name(line, kind)) {
      scan.lookups.push_back(std::move(*lookup));
    } else {
      scan.includes_by_macro = true;
    }
  } else if (directive == "if" || directive == "elif") {
    scan_tests(line, scan);
  } else if (directive == "define") {
    take_word(line);
    if (auto name = header_name(line, Lookup::Kind::test)) {
      scan.macro_names.push_back(std::move(*name));
    } else if (base::contains(base::lower(line), "has_include")) {
      scan_tests(line, scan);
    }
  }
}

} // namespace

Scan scan_source(std::string_view text) {
  const auto joined =
      base::replace_all(base::replace_all(base::decode_text(text), "\\\r\n", ""), "\\\n", "");
  Scan scan{.uses_epoch = base::contains(joined, "__DATE__") || base::contains(joined, "__TIME__"),
            .uses_file_time = base::contains(joined, "__TIMESTAMP__")};
  const std::string_view all = joined;
  for (auto at = all.find('#'); at != std::string_view::npos; at = all.find('#', at + 1)) {
    const auto start = at == 0 ? 0 : all.find_last_of("\r\n", at - 1) + 1;
    const auto before = base::trim(all.substr(start, at - start));
    if (before.empty() || before.ends_with("*/")) {
      const auto end = std::min(all.find_first_of("\r\n", at), all.size());
      scan_directive(skip_space(all.substr(at + 1, end - at - 1)), scan);
      at = end;
    }
  }
  return scan;
}

SearchPath take_search_path(std::string& diagnostics) {
  constexpr std::string_view missing = "ignoring nonexistent directory \"";
  SearchPath path;
  base::Strings* list = nullptr;
  std::string rest;
  for (const auto line : base::lines(diagnostics)) {
    if (line.ends_with(" search starts here:")) {
      list = base::contains(line, "<") ? &path.angled : &path.quoted;
    } else if (line == "End of search list.") {
      list = nullptr;
    } else if (list != nullptr && line.starts_with(' ')) {
      // nvcc's several passes each print the list.
      if (!base::contains(*list, line.substr(1))) {
        list->emplace_back(line.substr(1));
      }
    } else if (line.starts_with(missing)) {
      path.missing.emplace_back(line.substr(missing.size(), line.size() - missing.size() - 1));
    } else if (!line.starts_with("ignoring duplicate directory") &&
               !line.starts_with("  as it is a non-system directory") &&
               !line.starts_with("clang -cc1 version")) {
      rest.append(line).append("\n");
    }
  }
  diagnostics = std::move(rest);
  return path;
}

} // namespace cupack::compile
