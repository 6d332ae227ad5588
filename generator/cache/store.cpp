#include "cache/store.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/stamp.hpp"
#include "base/text.hpp"
#include "cache/upkeep.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace cupack::cache {
namespace {

std::optional<std::string> try_read(const base::Path& path) {
  try {
    return base::read_file_if_present(path);
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

void mark_used(const base::Path& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

} // namespace

Entry Store::entry(const Sha256& key) const {
  const auto text = try_read(folder_ / entry_path(key));
  auto entry = text ? read_entry(key, *text) : std::nullopt;
  return entry ? std::move(*entry) : Entry();
}

std::optional<std::string> Store::blob(const Sha256& digest) const {
  auto bytes = try_read(folder_ / blob_path(digest));
  if (bytes && Sha256::of(*bytes) != digest) {
    bytes.reset();
  }
  return bytes;
}

void Store::write(const std::string& path, std::string_view bytes) {
  try {
    base::AtomicFile file(folder_ / path);
    file.write(bytes);
    file.commit();
    added_bytes_ += bytes.size();
  } catch (const base::Error& error) {
    if (!warned_.exchange(true)) {
      reporter_.warning(
          fmt::format("results are not being cached: {} (see --cache-dir)", error.message()));
    }
  }
}

void Store::add(const Sha256& key, const Record& record) {
  // Without reads a key has only one result, so the old entry need not be read.
  Entry records = record.reads.empty() ? Entry() : entry(key);
  add_record(records, record);
  write(entry_path(key), write_entry(key, records));
}

Sha256 Store::add_blob(std::string_view bytes) {
  const auto digest = Sha256::of(bytes);
  if (const auto path = blob_path(digest); try_read(folder_ / path) == bytes) {
    mark_used(folder_ / path);
  } else {
    write(path, bytes);
  }
  return digest;
}

void Store::touch(const Sha256& key, const Record& record) const {
  constexpr std::int64_t minute_ns = 60'000'000'000;
  const base::Path path = folder_ / entry_path(key);
  if (base::Stamp::of(path).modified_ns + minute_ns < base::file_clock_ns()) {
    mark_used(path);
    for (const auto& digest : record.blobs()) {
      mark_used(folder_ / blob_path(digest));
    }
  }
}

std::optional<os::FileLock> Store::lock(const Sha256& name) const {
  try {
    base::make_folders(folder_ / locks_folder);
    return os::FileLock::acquire(folder_ / locks_folder / name.hex());
  } catch (const base::Error& error) {
    if (error.kind() == base::ErrorKind::interrupted) {
      throw;
    }
    return std::nullopt;
  }
}

Store::~Store() {
  try {
    trim(max_size());
  } catch (const std::exception&) {
    // The next build trims it.
  }
}

void Store::trim(std::uint64_t max_bytes) {
  if (added_bytes_ == 0) {
    return;
  }
  const base::Memo memo(folder_ / memo_folder);
  std::uint64_t growth = added_bytes_.exchange(0);
  growth += base::parse_unsigned(memo.recall("growth", "").value_or("")).value_or(0);
  memo.remember("growth", "", std::to_string(growth));
  if (growth > max_bytes / 20) {
    try {
      collect_garbage(folder_, max_bytes);
      memo.remember("growth", "", "0");
    } catch (const base::Error&) {
      // The build's own work is done, and the next one tries again.
    }
  }
  // Tells backup programs, and our own globs, to pass over the folder.
  if (!base::is_file(folder_ / "CACHEDIR.TAG")) {
    write("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
    added_bytes_ = 0;
  }
}

} // namespace cupack::cache
