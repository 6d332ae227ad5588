#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Every function here reports failure as a base::Error that names the path.
namespace cupack::base {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Fd {
public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  /// How a file that was written is closed: NFS and quotas may report a failed write only now.
  /// `path` is for the message.
  void close(const Path& path);

private:
  int fd_ = -1;
};

/// open(2), always close-on-exec.
Fd open_file(const Path& path, int flags, unsigned mode = 0666);
/// Returns 0 only at the end of the file. `path` is for the message.
std::size_t read_some(const Fd& fd, char* buffer, std::size_t size, const Path& path);
void write_all(const Fd& fd, std::string_view bytes, const Path& path);
/// Writes a file's last bytes, and closes it.
void write_all(Fd&& fd, std::string_view bytes, const Path& path);

constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

/// A file longer than `limit` is an error, found before it is held in memory.
std::string read_file(const Path& path, std::uint64_t limit = no_limit);
/// Nothing if there is no such file; other failures are still errors.
std::optional<std::string> read_file_if_present(const Path& path, std::uint64_t limit = no_limit);
/// Streams a file through `consume` in bounded pieces.
void read_in_pieces(const Path& path, const std::function<void(std::string_view)>& consume);

struct WriteOptions {
  unsigned mode = 0666; ///< The umask still applies.
  bool durable = false; ///< Whether to fsync the file and its folder.
};

/// Begins the name of an AtomicFile that is not yet committed.
constexpr std::string_view temporary_prefix = ".cupack-tmp-";

/// A file that appears at its path, whole, on commit(), or not at all. A link there is replaced.
/// What a killed run leaves is removed by the next one that writes in that folder.
class AtomicFile {
public:
  explicit AtomicFile(Path path, WriteOptions options = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Takes the mode of the file that it will replace, if any, and its owners where that is allowed.
  void keep_access();
  void write(std::string_view bytes);
  /// Ends the writing and reports its errors, for a caller that commits several files or none.
  void finish();
  void commit();

private:
  Path path_;
  Path temporary_; ///< Empty once it is committed.
  WriteOptions options_;
  Fd fd_;
  Fd lock_; ///< Keeps the temporary file locked after `fd_` is closed.
};

/// Replaces `path` atomically, making its folder if need be. A link is written through. Unless
/// `options` give a mode, a file that is replaced keeps its own.
void write_file(const Path& path, std::string_view bytes, WriteOptions options = {});
/// Leaves the file and its time alone if it already holds `bytes`. Returns whether it wrote.
bool write_if_changed(const Path& path, std::string_view bytes, WriteOptions options = {});

void make_folders(const Path& path);
void rename_path(const Path& from, const Path& to);
/// fsync of a file or a folder.
void sync_path(const Path& path);
/// The names in a folder, sorted; none if there is no such folder.
std::vector<std::string> list_folder(const Path& folder);
/// Absolute and without "." or "..". Links are left as they are, except one that ".." follows.
Path absolute_path(const Path& path);
/// Absolute and without links, even those that lead to nothing yet. It need not exist.
Path real_path(const Path& path);

// These follow links, and are false for whatever cannot be examined.
bool is_file(const Path& path);
bool is_folder(const Path& path);
bool is_program(const Path& path);

/// Random hex digits, for names that must not collide.
std::string random_name();

/// A new private folder, removed with all that is in it. What a killed run leaves is removed by the
/// next one that makes such a folder there.
class TempFolder {
public:
  /// Under TMPDIR.
  TempFolder();
  TempFolder(const Path& parent, std::string_view prefix);
  TempFolder(TempFolder&& other) noexcept
      : path_(std::exchange(other.path_, {})), lock_(std::move(other.lock_)) {}
  ~TempFolder();

  const Path& path() const { return path_; }

private:
  Path path_;
  Fd lock_;
};

/// Removes the TempFolders that killed runs left under TMPDIR.
void reclaim_temp_folders();

} // namespace cupack::base
