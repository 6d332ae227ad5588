#include "compile/inputs/observed_reads.hpp"

#include "base/text.hpp"

namespace cupack::compile {

// Each item is a letter, its text and a NUL, since a file's name can hold any other byte.
std::string ObservedReads::encode() const {
  std::string bytes;
  const auto put = [&](char letter, std::string_view text) {
    bytes.append(1, letter).append(text).append(1, '\0');
  };
  for (const auto& [path, digest] : read) {
    put('R', digest.hex() + path.text());
  }
  for (const auto& path : absent) {
    put('A', path.text());
  }
  for (const auto& path : present) {
    put('P', path.text());
  }
  if (epoch) {
    put('E', *epoch);
  }
  return bytes;
}

std::optional<ObservedReads> ObservedReads::decode(std::string_view bytes) {
  ObservedReads reads;
  for (const auto item : base::split(bytes, {"\0", 1})) {
    const auto text = item.substr(1);
    const auto digest = item[0] == 'R' ? base::Sha256::parse(text.substr(0, 64)) : std::nullopt;
    if (digest) {
      reads.read.emplace(PortablePath::parse(text.substr(64)), *digest);
    } else if (item[0] == 'A' || item[0] == 'P') {
      (item[0] == 'A' ? reads.absent : reads.present).insert(PortablePath::parse(text));
    } else if (item[0] == 'E') {
      reads.epoch = text;
    } else {
      return std::nullopt;
    }
  }
  return reads;
}

std::optional<std::string> ObservedReads::first_change(FileView& files,
                                                       std::string_view current_epoch) const {
  for (const auto& [path, digest] : read) {
    if (const auto now = files.digest(path); now != digest) {
      return base::quote(path.text()) + (now ? " changed" : " is gone");
    }
  }
  for (const auto* paths : {&absent, &present}) {
    for (const auto& path : *paths) {
      if (files.is_file(path) != (paths == &present)) {
        return base::quote(path.text()) + (paths == &present ? " is gone" : " appeared");
      }
    }
  }
  if (epoch && *epoch != current_epoch) {
    return "it uses the date or time, and SOURCE_DATE_EPOCH is unset or changed";
  }
  return std::nullopt;
}

} // namespace cupack::compile
