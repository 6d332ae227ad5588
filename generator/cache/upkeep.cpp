#include "cache/upkeep.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/stamp.hpp"
#include "base/text.hpp"
#include "cache/store.hpp"

#include <algorithm>
#include <unistd.h>

namespace cupack::cache {
namespace {

struct Item {
  std::string path;
  base::Stamp stamp;
  std::uint64_t Usage::*counter;
};

/// The files that cupack named: by a digest, or as temporary. Nothing else is ever touched, so a
/// mistaken --cache-dir costs nothing.
void gather(const base::Path& folder, std::uint64_t Usage::*counter, std::vector<Item>& items) {
  base::throw_if_interrupted();
  for (const auto& name : base::list_folder(folder)) {
    const base::Path path = folder / name;
    const auto stamp = base::Stamp::of(path);
    if (!stamp.is_file()) {
      if (!std::filesystem::is_symlink(path)) {
        gather(path, counter, items);
      }
    } else if (name.starts_with(".cupack-tmp-")) {
      items.push_back({path.string(), stamp, &Usage::other_files});
    } else if (name.size() >= 32 && base::from_hex(name.substr(0, 32))) {
      items.push_back({path.string(), stamp, counter});
    }
  }
}

std::vector<Item> inventory(const base::Path& folder) {
  std::vector<Item> items;
  gather(folder / entries_folder, &Usage::entries, items);
  gather(folder / blobs_folder, &Usage::blobs, items);
  for (const auto other : {memo_folder, std::string_view("downloads")}) {
    gather(folder / other, &Usage::other_files, items);
  }
  return items;
}

void count(Usage& usage, const Item& item) {
  ++(usage.*item.counter);
  usage.bytes += item.stamp.size;
}

std::optional<Sha256> name_of(const Item& item) {
  return item.counter == &Usage::other_files
             ? std::nullopt
             : Sha256::parse(base::Path(item.path).filename().native());
}

/// An import must fail where a build would only warn.
class Strict : public base::Reporter {
  void warning(std::string_view message) override { throw base::failure(std::string(message)); }
};

bool copy_blobs(const Record& record, const Store& from, Store& to) {
  const auto digests = record.blobs();
  return std::all_of(digests.begin(), digests.end(), [&](const Sha256& digest) {
    const auto bytes = from.blob(digest);
    return bytes ? to.add_blob(*bytes) == digest : to.blob(digest).has_value();
  });
}

} // namespace

Usage measure(const base::Path& folder) {
  Usage usage;
  for (const auto& item : inventory(folder)) {
    count(usage, item);
  }
  return usage;
}

Collection collect_garbage(const base::Path& folder, std::uint64_t max_bytes) {
  constexpr std::int64_t hour_ns = 3'600'000'000'000;
  auto items = inventory(folder);
  std::sort(items.begin(), items.end(),
            [](const Item& a, const Item& b) { return a.stamp.modified_ns > b.stamp.modified_ns; });
  Collection collection;
  std::uint64_t total = 0;
  for (const auto& item : items) {
    total += item.stamp.size;
    // A temporary file is being written, unless it is old.
    const bool doomed = base::contains(item.path, "/.cupack-tmp-")
                            ? item.stamp.modified_ns + hour_ns < base::file_clock_ns()
                            : total > max_bytes;
    const bool gone = doomed && (::unlink(item.path.c_str()) == 0 || errno == ENOENT);
    count(gone ? collection.removed : collection.kept, item);
  }
  // Those of killed builds. Releasing a lock removes its file.
  if (::access((folder / locks_folder).c_str(), W_OK) == 0) {
    for (const auto& name : base::list_folder(folder / locks_folder)) {
      if (Sha256::parse(name)) {
        os::FileLock::try_acquire(folder / locks_folder / name);
      }
    }
  }
  return collection;
}

Verification verify(const base::Path& folder) {
  Verification result;
  for (const auto& item : inventory(folder)) {
    base::throw_if_interrupted();
    const auto name = name_of(item);
    const auto bytes = name ? base::read_file_if_present(item.path) : std::nullopt;
    if (!bytes) {
      continue;
    }
    ++result.checked;
    if (item.counter == &Usage::blobs ? Sha256::of(*bytes) != *name : !read_entry(*name, *bytes)) {
      result.damaged.emplace_back(item.path);
      ::unlink(item.path.c_str());
    }
  }
  return result;
}

Import import_from(const base::Path& other, const base::Path& folder) {
  if (!base::is_folder(other / entries_folder)) {
    throw base::usage_error(fmt::format("{} is not a cupack cache", base::quote(other.string())),
                            "give a folder that a build used as its --cache-dir");
  }
  Strict strict;
  const Store from(other, strict);
  Store to(folder, strict);
  std::vector<Item> items;
  gather(other / entries_folder, &Usage::entries, items);
  Import result;
  for (const auto& item : items) {
    base::throw_if_interrupted();
    const auto key = name_of(item);
    if (!key) {
      continue;
    }
    const Entry theirs = from.entry(*key);
    const Entry ours = to.entry(*key);
    result.rejected += theirs.empty() ? 1 : 0;
    for (auto record = theirs.rbegin(); record != theirs.rend(); ++record) {
      if (!copy_blobs(*record, from, to)) {
        ++result.rejected;
      } else if (std::find(ours.begin(), ours.end(), *record) != ours.end()) {
        ++result.present;
      } else {
        to.add(*key, *record);
        ++result.imported;
      }
    }
  }
  to.finish(max_size());
  return result;
}

std::uint64_t parse_size(std::string_view text) {
  const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = base::parse_unsigned(text.substr(0, digits));
  const auto unit = base::lower(base::trim(text.substr(digits)));
  std::uint64_t decimal = 1;
  std::uint64_t binary = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool is_binary = unit == prefix + "i" || unit == prefix + "ib";
    if (number && *number <= base::no_limit / binary &&
        (is_binary || unit == prefix || unit == prefix + "b")) {
      return *number * (is_binary ? binary : decimal);
    }
    decimal *= 1000;
    binary *= 1024;
  }
  throw base::usage_error(fmt::format("{} is not a size", base::quote(text)),
                          "write a whole number and a unit, such as 500M, 10G or 2GiB");
}

std::uint64_t max_size() {
  try {
    return parse_size(base::variable("CUPACK_CACHE_MAX_SIZE").value_or("10G"));
  } catch (const base::Error& error) {
    throw error.within("CUPACK_CACHE_MAX_SIZE");
  }
}

} // namespace cupack::cache
