#include "compile/inputs/file_index.hpp"

#include "base/error.hpp"

namespace cupack::compile {
namespace {

/// A file that cannot be read matches no record, and the compiler will say what is wrong.
template <class Read>
void read_once(std::once_flag& flag, const base::Stamp& stamp, Read read) {
  std::call_once(flag, [&] {
    try {
      if (stamp.is_file()) {
        read();
      }
    } catch (const base::Error&) {
      return;
    }
  });
}

} // namespace

const std::optional<base::Sha256>& FileIndex::File::digest() {
  read_once(hashed_, stamp_, [&] { digest_ = base::Sha256::of_file(path_); });
  return digest_;
}

const Scan& FileIndex::File::scan() {
  read_once(scanned_, stamp_, [&] { scan_ = scan_source(base::read_file(path_)); });
  return scan_;
}

FileIndex::File& FileIndex::at(const std::string& path) {
  std::unique_lock lock(mutex_);
  File& file = files_[path];
  lock.unlock();
  std::call_once(file.examined_, [&] {
    file.path_ = path;
    file.stamp_ = base::Stamp::settled(path);
    file.order_ = ++order_;
  });
  return file;
}

std::optional<base::Sha256> FileIndex::digest(const PortablePath& path) {
  return at(paths_.to_local(path)).digest();
}

bool FileIndex::is_file(const PortablePath& path) {
  return at(paths_.to_local(path)).stamp().is_file();
}

bool FileIndex::unchanged_since(const PortablePath& path, const Moment& start) {
  const File& file = at(paths_.to_local(path));
  if (base::Stamp::of(file.path_.c_str()) == file.stamp_ &&
      (file.order_ < start.order || file.stamp_.changed_ns < start.clock_ns)) {
    return true;
  }
  const std::lock_guard lock(mutex_);
  changed_during_steps_.push_back(file.path_);
  return false;
}

base::Strings FileIndex::refresh() {
  auto changed = std::exchange(changed_during_steps_, {});
  std::erase_if(files_, [&](const auto& entry) {
    const bool differs = base::Stamp::of(entry.first.c_str()) != entry.second.stamp_;
    if (differs) {
      changed.push_back(entry.first);
    }
    return differs;
  });
  return changed;
}

std::vector<const FileIndex::File*> FileIndex::files() const {
  std::vector<const File*> all;
  for (const auto& entry : files_) {
    all.push_back(&entry.second);
  }
  return all;
}

} // namespace cupack::compile
