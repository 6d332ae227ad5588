#pragma once

#include "archive/zstd.hpp"
#include "base/files.hpp"

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct archive;

// .tar.zst files, knowing nothing of packages.
namespace cupack::archive {

struct Entry {
  std::string name{};
  std::uint64_t size = 0;
  bool is_folder = false;
};

/// Damage, and any entry but a plain file or a folder, is an Error of kind `untrusted`.
class TarReader {
public:
  explicit TarReader(const base::Path& file);

  /// The next entry, once the previous one has been read(). At the end it checks the rest of the
  /// file for damage, and returns nothing.
  std::optional<Entry> next();
  /// The contents of the entry that next() gave. Check its size first: no limit applies here.
  void read(const Consumer& consume);

private:
  std::string_view next_block();
  void check(int status);

  Decompressor input_;
  std::uint64_t size_ = 0;
  /// How much more may be decompressed. It bounds what no entry accounts for: headers and padding.
  std::int64_t budget_ = 0;
  std::exception_ptr error_; ///< From a callback: no exception may cross libarchive.
  std::unique_ptr<::archive, int (*)(::archive*)> handle_;
};

/// The bytes depend on the entries alone: owner and time are fixed.
class TarWriter {
public:
  TarWriter(int level, Consumer output);
  ~TarWriter();

  void begin_file(const std::string& name, std::uint64_t size, bool executable);
  void write(std::string_view bytes);
  void finish();

private:
  void check(bool worked);

  Compressor output_;
  std::exception_ptr error_;
  std::unique_ptr<::archive, int (*)(::archive*)> handle_;
};

} // namespace cupack::archive
