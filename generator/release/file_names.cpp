#include "release/file_names.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/layout.hpp"

namespace cupack::release {
namespace {

constexpr std::string_view all_parts = "-all";

/// Whether <stem>.tar.zst is also the name of another release's archive: that of the dev part
/// of 1.0, for the version 1.0-dev.
bool ends_like_a_part(std::string_view stem) {
  while (stem.ends_with(all_parts)) {
    stem.remove_suffix(all_parts.size());
  }
  const std::string last(stem.substr(stem.rfind('-') + 1));
  return last == package::common_part || last == package::dev_part || last == package::host_part ||
         target::Target::from_name(last).has_value();
}

} // namespace

std::string archive_name(const std::string& stem, const std::optional<std::string>& part) {
  return part ? fmt::format("{}-{}.tar.zst", stem, *part)
              : fmt::format("{}{}.tar.zst", stem, ends_like_a_part(stem) ? all_parts : "");
}

std::string as_github_names_it(std::string_view name) { return base::replace_all(name, "~", "."); }

base::Path find_release_file(const base::Path& folder, const std::string& name) {
  const base::Path renamed = folder / as_github_names_it(name);
  return !base::is_file(folder / name) && base::is_file(renamed) ? renamed : folder / name;
}

void check_file_name(const base::Path& file, const package::Manifest& manifest) {
  const std::string name = file.filename();
  const auto has_digit_at = [&](std::size_t i) {
    return i < name.size() && base::is_digit(name[i]);
  };
  bool names_a_release =
      name.starts_with(manifest.name + '-') && has_digit_at(manifest.name.size() + 1);
  for (auto dash = name.find('-'); dash != std::string::npos; dash = name.find('-', dash + 1)) {
    const auto dot = name.find_first_not_of("0123456789", dash + 1);
    names_a_release |=
        has_digit_at(dash + 1) && dot < name.size() && name[dot] == '.' && has_digit_at(dot + 1);
  }
  if (!names_a_release) {
    return;
  }
  const auto is_named = [&](const std::string& expected) {
    return name.starts_with(expected) && !has_digit_at(expected.size()) &&
           !(name[expected.size()] == '.' && has_digit_at(expected.size() + 1));
  };
  const std::string expected = manifest.name + '-' + manifest.version;
  // Renamed, 1.0~1 would pass for the later 1.0.1.
  const auto tilde = expected.find('~');
  const bool may_be_renamed = tilde != std::string::npos && !base::is_digit(expected[tilde + 1]);
  if (!is_named(expected) && !(may_be_renamed && is_named(as_github_names_it(expected)))) {
    throw base::untrusted(
        fmt::format("it is named as another release, but holds {}", manifest.stem()),
        "get the right archive, or rename this one");
  }
}

} // namespace cupack::release
