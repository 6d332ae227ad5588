#include "base/memo.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"

namespace cupack::base {

// The version is in the name, so a note's format may change from one release to the next.
Path Memo::path_of(std::string_view topic, std::string_view key) const {
  return folder_ / topic / Checksum::of(fmt::format("{}\n{}", CUPACK_VERSION, key)).hex();
}

std::optional<std::string> Memo::recall(std::string_view topic, std::string_view key) const {
  constexpr std::size_t seal = sizeof(Checksum);
  try {
    auto note = folder_.empty() ? std::nullopt : read_file_if_present(path_of(topic, key));
    if (note && note->size() >= seal) {
      const std::size_t length = note->size() - seal;
      if (note->ends_with(Checksum::of({note->data(), length}).view())) {
        note->resize(length);
        return note;
      }
    }
  } catch (const Error&) {
    // Unreadable is as good as absent.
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
    // It will be found out again.
  }
}

} // namespace cupack::base
