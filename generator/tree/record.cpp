#include "tree/record.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"

namespace cupack::tree {
namespace {

constexpr std::string_view installed_word = "installed";
constexpr std::string_view left_out_word = "left out";

std::string record_heading(const std::string& manifest_text) {
  return fmt::format("manifest {}\n", base::Sha256::of(manifest_text).hex());
}

} // namespace

std::string record_path(std::string_view name) {
  return package::own_folder(name) + "/.cupack-installed";
}

std::string write_record(const Record& record, const std::string& manifest_text) {
  std::string text = record_heading(manifest_text);
  for (const auto& [part, installed] : record) {
    text += fmt::format("{} {}\n", part, installed ? installed_word : left_out_word);
  }
  return text;
}

Record parse_record(std::string_view text, const std::string& manifest_text) {
  if (!text.starts_with(record_heading(manifest_text))) {
    return {};
  }
  Record record;
  for (const auto line : base::lines(text)) {
    const auto blank = line.find(' ');
    if (blank == std::string_view::npos) {
      continue;
    }
    if (const auto state = line.substr(blank + 1);
        state == installed_word || state == left_out_word) {
      record.emplace(line.substr(0, blank), state == installed_word);
    }
  }
  return record;
}

Record read_record(const base::Path& root, const std::string& name,
                   const std::string& manifest_text) {
  const base::Path path = root / record_path(name);
  try {
    return base::is_file(path)
               ? parse_record(base::read_file(path, package::max_listing_bytes), manifest_text)
               : Record();
  } catch (const base::Error&) {
    return {};
  }
}

} // namespace cupack::tree
