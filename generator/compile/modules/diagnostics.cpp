#include "compile/modules/diagnostics.hpp"

#include "compile/plan/dry_run_plan.hpp"

namespace cupack::compile {
namespace {

/// cicc puts blank lines between its messages. Its closing count of them is dropped, since that
/// differs from target to target.
base::Strings paragraphs(std::string_view text) {
  base::Strings out(1);
  for (const auto line : base::lines(text)) {
    if (base::trim(line).empty()) {
      out.emplace_back();
    } else if (!base::contains(line, " detected in the compilation of ")) {
      out.back().append(line).append("\n");
    }
  }
  std::erase(out, "");
  return out;
}

/// Whether that line quotes the source: GCC puts "12 | " before it, and cicc and Clang a line of
/// carets after it.
bool quotes_the_source(const std::vector<std::string_view>& lines, std::size_t index) {
  const auto line = lines[index];
  const auto after_number = line.find_first_not_of(" 0123456789");
  const bool numbered = after_number != std::string_view::npos && line[after_number] == '|';
  const auto next = index + 1 < lines.size() ? lines[index + 1] : std::string_view();
  return numbered ||
         (base::contains(next, "^") && next.find_first_not_of(" \t^~") == std::string_view::npos);
}

} // namespace

Diagnostics::Diagnostics(const PathMap& paths, base::Reporter& reporter)
    : paths_(paths), reporter_(reporter),
      way_to_root_(base::Path(paths.root()).lexically_relative(std::filesystem::current_path())) {
  if (way_to_root_.native().starts_with("../..")) {
    way_to_root_ = paths.root();
  }
}

std::string Diagnostics::with_usable_path(std::string_view line) const {
  // A location begins the line, or follows "In file included from" and its like.
  const auto from = line.find(" from ");
  for (const std::size_t start : {std::size_t{0}, from == std::string_view::npos ? 0 : from + 6}) {
    for (auto end = line.find_first_of("(:", start); end != std::string_view::npos;
         end = line.find_first_of("(:", end + 1)) {
      const base::Path path = line.substr(start, end - start);
      if (path.is_relative() && base::is_file(paths_.root() / path)) {
        return std::string(line.substr(0, start))
            .append((way_to_root_ / path).lexically_normal().native())
            .append(line.substr(end));
      }
    }
  }
  return std::string(line);
}

std::string Diagnostics::with_local_names(std::string_view line,
                                          const std::string& source_name) const {
  const auto named = with_usable_path(
      base::replace_all(line, std::string(source_placeholder) + '.', source_name + '.'));
  const std::string_view text = named;
  std::string local;
  std::size_t copied = 0;
  // A portable path has a slash after its root, as in "<toolkit>/include".
  for (auto close = text.find(">/"); close != std::string_view::npos;
       close = text.find(">/", close + 1)) {
    const auto open = text.rfind('<', close);
    if (open != std::string_view::npos && open >= copied) {
      const auto end = std::min(text.find_first_of(" \"'<>", close + 1), text.size());
      local.append(text.substr(copied, open - copied))
          .append(paths_.text_to_local(text.substr(open, end - open)));
      copied = end;
    }
  }
  return local.append(text.substr(copied));
}

void Diagnostics::show(std::string_view text, std::string_view source) {
  const auto name = base::Path(source).filename().string();
  const std::lock_guard lock(mutex_);
  for (const auto& paragraph : paragraphs(text)) {
    const auto lines = base::lines(paragraph);
    std::string local;
    for (std::size_t index = 0; index < lines.size(); ++index) {
      local += quotes_the_source(lines, index) ? std::string(lines[index])
                                               : with_local_names(lines[index], name);
      local += '\n';
    }
    if (shown_.insert(local).second) {
      reporter_.verbatim(local);
    }
  }
}

} // namespace cupack::compile
