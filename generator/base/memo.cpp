#include "base/memo.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cupack::base {

// The version is in the name, so a note's format may change from one release to the next.
Path Memo::path_of(std::string_view topic, std::string_view key) const {
  return folder_ / topic / Checksum::of(fmt::format("{}\n{}", CUPACK_VERSION, key)).hex();
}

std::optional<std::string> Memo::recall(std::string_view topic, std::string_view key) const {
  constexpr std::size_t checksum_size = sizeof(Checksum);
  try {
    auto note = folder_.empty() ? std::nullopt : read_file_if_present(path_of(topic, key));
    if (note && note->size() >= checksum_size) {
      const std::size_t length = note->size() - checksum_size;
      if (note->ends_with(Checksum::of({note->data(), length}).view())) {
        note->resize(length);
        return note;
      }
    }
  } catch (const Error&) {
    // A note that cannot be read is a cache miss.
  }
  return std::nullopt;
}

void Memo::remember(std::string_view topic, std::string_view key, std::string_view note) const {
  if (folder_.empty()) {
    return;
  }
  try {
    AtomicFile file(path_of(topic, key));
    file.write(note);
    file.write(Checksum::of(note).view());
    file.commit();
  } catch (const Error&) {
    // The only cost is that the next run computes it again.
  }
}

} // namespace cupack::base
