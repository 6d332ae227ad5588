#pragma once

#include "base/files.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <vector>

// Archives as other programs write them, with entries that cupack's own never have.
namespace cupack::test {

struct Member {
  enum class Type : std::uint8_t { file, program, folder, link, hard_link, pipe };

  std::string name{};
  std::string text{}; ///< The contents, or a link's target.
  Type type = Type::file;
};

/// The format follows the name's ending, such as ".tar.gz" or ".zip".
inline void write_archive(const base::Path& file, const std::vector<Member>& members) {
  using Type = Member::Type;
  base::make_folders(file.parent_path());
  auto* writer = archive_write_new();
  archive_write_set_format_filter_by_ext_def(writer, file.c_str(), ".zip");
  archive_write_open_filename(writer, file.c_str());
  for (const auto& [name, text, type] : members) {
    const bool has_data = type == Type::file || type == Type::program;
    auto* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_perm(entry, type == Type::program ? 04755 : 0644);
    archive_entry_set_filetype(entry, type == Type::folder ? AE_IFDIR
                                      : type == Type::link ? AE_IFLNK
                                      : type == Type::pipe ? AE_IFIFO
                                                           : AE_IFREG);
    archive_entry_set_size(entry, has_data ? static_cast<la_int64_t>(text.size()) : 0);
    if (type == Type::link) {
      archive_entry_set_symlink(entry, text.c_str());
    } else if (type == Type::hard_link) {
      archive_entry_set_hardlink(entry, text.c_str());
    }
    archive_write_header(writer, entry);
    archive_write_data(writer, text.data(), has_data ? text.size() : 0);
    archive_entry_free(entry);
  }
  archive_write_free(writer);
}

} // namespace cupack::test
