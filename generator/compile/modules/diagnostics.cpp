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

void Diagnostics::show(std::string_view text, std::string_view source) {
  const auto name = base::Path(source).filename().string();
  const std::lock_guard lock(mutex_);
  for (const auto& paragraph : paragraphs(base::replace_all(text, source_placeholder, name))) {
    if (shown_.insert(paragraph).second) {
      std::string local;
      for (const auto line : base::lines(paragraph)) {
        local += paths_.text_to_local(with_usable_path(line)) + '\n';
      }
      reporter_.verbatim(local);
    }
  }
}

} // namespace cupack::compile
