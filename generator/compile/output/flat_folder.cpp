#include "compile/output/flat_folder.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

/// A line for each file: its digest, a blank and its name.
std::string text_of_record(const FlatFolder::Record& record) {
  std::string text;
  for (const auto& [name, digest] : record) {
    text += fmt::format("{} {}\n", digest.hex(), name);
  }
  return text;
}

/// A generated source says so in its first words, and an empty file or archive has nothing to lose.
bool is_plainly_replaceable(std::string_view bytes) {
  return bytes.starts_with("/* Written by cupack") || bytes.starts_with("// Written by cupack") ||
         bytes.empty() || bytes == "!<arch>\n";
}

} // namespace

FlatFolder::Record FlatFolder::parse_record(std::string_view text) {
  FlatFolder::Record record;
  for (const auto line : base::lines(text)) {
    const auto words = base::split(line, " ");
    const auto digest = words.size() == 2 ? base::Sha256::parse(words[0]) : std::nullopt;
    if (digest && !base::contains(words[1], "/")) {
      record.emplace(words[1], *digest);
    }
  }
  return record;
}

FlatFolder::FlatFolder(base::Path folder, std::string_view package, base::Strings named,
                       const std::function<Record()>& unrecorded, base::Reporter& reporter)
    : folder_(std::move(folder)), record_path_(folder_ / fmt::format(".{}.cupack-flat", package)),
      named_(std::move(named)),
      before_(base::is_file(record_path_) ? parse_record(base::read_file(record_path_))
                                          : unrecorded()),
      reporter_(reporter) {}

bool FlatFolder::offer(const std::string& name) {
  offered_.insert(name);
  return named_.empty() || base::contains(named_, name);
}

bool FlatFolder::is_taken(const std::string& name) {
  watched_.insert(name);
  return named_.empty() && base::is_file(folder_ / name) &&
         std::none_of(before_.begin(), before_.end(),
                      [&](const auto& entry) { return entry.first == name; });
}

bool FlatFolder::is_expected(const std::string& name, std::string_view bytes) const {
  return !named_.empty() || is_plainly_replaceable(bytes) ||
         before_.contains({name, base::Sha256::of(bytes)});
}

void FlatFolder::add(const std::string& name, std::string_view bytes, unsigned mode) {
  if (!offer(name)) {
    return;
  }
  const base::Path path = folder_ / name;
  if (base::is_folder(path)) {
    throw base::system_failure("write", path.native(), EISDIR);
  }
  watched_.insert(name);
  now_.emplace(name, base::Sha256::of(bytes));
  const auto present = base::is_file(path) ? base::read_file_if_present(path) : std::nullopt;
  if (present == bytes) {
    return;
  }
  if (present && !is_expected(name, *present)) {
    // No error: a script may strip or patch these files, and cupack 1.0 replaced them regardless.
    reporter_.warning(fmt::format(
        "--flat replaces {}, which something else wrote: if that is a mistake, name the files that "
        "you use with --flat-files, or give --flat a folder of its own",
        base::quote(path.string())));
  }
  changed_.emplace_back(path, base::WriteOptions{.mode = mode}).write(bytes);
}

void FlatFolder::check_named() const {
  for (const auto& name : named_) {
    if (!offered_.contains(name)) {
      const base::Strings known(offered_.begin(), offered_.end());
      throw base::usage_error(
          fmt::format("--flat-files: this build has no file {}", base::quote(name)),
          "it has " + base::join(known, ", ").substr(0, 500));
    }
  }
}

std::vector<base::Path> FlatFolder::commit() {
  if (!changed_.empty()) {
    // After a kill, each file may be the old or the new one.
    auto both = before_;
    both.insert(now_.begin(), now_.end());
    base::write_if_changed(record_path_, text_of_record(both));
  }
  for (auto& file : changed_) {
    file.commit();
  }
  for (const auto& [name, digest] : before_) {
    const base::Path path = folder_ / name;
    if (!offered_.contains(name)) {
      if (base::is_file(path) && base::Sha256::of_file(path) == digest) {
        std::filesystem::remove(path);
      }
    } else if (!watched_.contains(name)) {
      now_.emplace(name, digest); // A run that names other files looks after it.
    }
  }
  base::write_if_changed(record_path_, text_of_record(now_));
  std::vector<base::Path> paths{record_path_};
  for (const auto& name : watched_) {
    paths.push_back(folder_ / name);
  }
  return paths;
}

} // namespace cupack::compile
