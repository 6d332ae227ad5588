#pragma once

#include "archive/zstd.hpp"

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

  /// Nothing at the end, once the rest of the file has proved whole. The last entry must have been
  /// read.
  std::optional<Entry> next();
  /// The contents of the entry that next() gave. The caller has judged its size by then.
  void read(const Consumer& consume);

private:
  std::string_view next_block();
  void check(int status);

  Decompressor input_;
  std::uint64_t size_ = 0;
  /// How much more may be decompressed. It bounds what no entry accounts for: headers and padding.
  std::int64_t allowance_ = 0;
  std::exception_ptr error_; ///< Carried around libarchive, which is C.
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
