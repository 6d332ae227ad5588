#include "compile/exec/preprocessed.hpp"

#include "base/format.hpp"

#include <algorithm>
#include <cstring>

namespace cupack::compile {
namespace {

constexpr auto npos = std::string_view::npos;

/// `# 12 "name" 1 3`
struct Marker {
  std::string_view name; ///< Still escaped.
  std::string_view flags;
};

std::optional<Marker> read_marker(std::string_view line) {
  if (line.size() < 6 || !line.starts_with("# ") || !base::is_digit(line[2])) {
    return std::nullopt;
  }
  const auto open = line.find('"');
  const auto close = line.rfind('"');
  if (open == close) {
    return std::nullopt;
  }
  return Marker{line.substr(open + 1, close - open - 1), line.substr(close + 1)};
}

/// Each line with its newline. These texts are megabytes, so no list is built.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const auto length = std::min(text.find('\n'), text.size() - 1) + 1;
    visit(text.substr(0, length));
    text.remove_prefix(length);
  }
}

std::string unescape(std::string_view name) {
  std::string out;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '\\' || at + 1 == name.size()) {
      out += name[at];
    } else if (at + 3 < name.size() && base::is_digit(name[at + 1])) {
      out +=
          static_cast<char>((name[at + 1] & 7) << 6 | (name[at + 2] & 7) << 3 | (name[at + 3] & 7));
      at += 3;
    } else {
      out += name[++at];
    }
  }
  return out;
}

/// memmem is several times as fast as string_view::find when the first letter is common.
std::size_t find_fast(std::string_view text, std::string_view part, std::size_t from) {
  const auto* found = static_cast<const char*>(
      ::memmem(text.data() + from, text.size() - from, part.data(), part.size()));
  return found != nullptr ? found - text.data() : npos;
}

bool has_raw_string(std::string_view text) {
  for (auto at = text.find('"', 1); at != npos; at = text.find('"', at + 1)) {
    if (text[at - 1] != 'R') {
      continue;
    }
    auto start = at - 1;
    while (start > 0 && (base::is_alnum(text[start - 1]) || text[start - 1] == '_')) {
      --start;
    }
    if (base::contains({"R", "u8R", "uR", "UR", "LR"}, text.substr(start, at - start))) {
      return true;
    }
  }
  return false;
}

bool asks_for_location(std::string_view text) {
  constexpr std::string_view prefix = "__builtin_";
  for (auto at = find_fast(text, prefix, 0); at != npos; at = find_fast(text, prefix, at + 1)) {
    const auto name = text.substr(at + prefix.size());
    if (name.starts_with("LINE") || name.starts_with("COLUMN") || name.starts_with("FILE") ||
        name.starts_with("source_location")) {
      return true;
    }
  }
  return false;
}

} // namespace

std::string with_portable_markers(std::string_view text, const PathMap& paths) {
  std::string out;
  out.reserve(text.size());
  std::map<std::string_view, std::string> names;
  std::size_t copied = 0;
  for (auto at = text.find('#'); at != npos; at = text.find('#', at + 1)) {
    const auto marker = at == 0 || text[at - 1] == '\n'
                            ? read_marker(text.substr(at, text.find('\n', at) - at))
                            : std::nullopt;
    if (!marker || !marker->name.starts_with('/')) {
      continue;
    }
    auto& name = names[marker->name];
    if (name.empty()) {
      const auto path = paths.to_portable(unescape(marker->name));
      name = path.root() == PortablePath::Root::system
                 ? std::string(marker->name)
                 : base::replace_all(base::replace_all(path.text(), "\\", "\\\\"), "\"", "\\\"");
    }
    const std::size_t start = marker->name.data() - text.data();
    out.append(text.substr(copied, start - copied)).append(name);
    at = copied = start + marker->name.size();
  }
  out.append(text.substr(copied));
  return out;
}

// Hashing this text is the largest part of cupack's own time, so it is done once: the exact digest
// is made of the loose one and of the lines that were left out of it.
TextDigests digest_text(std::string_view text) {
  base::Sha256Hasher code;
  std::string layout;
  const char* unhashed = text.data();
  std::uint32_t kept_lines = 0;
  // A marker counts once text follows it: a longer comment brings more of them for the same file.
  std::pair<std::string_view, bool> place;
  std::pair<std::string_view, bool> hashed_place;
  for_each_line(text, [&](std::string_view line) {
    const auto marker = read_marker(line);
    if (!marker && line.find_last_not_of(" \n") != npos) {
      if (place.first.data() != hashed_place.first.data() &&
          std::exchange(hashed_place, place) != place) {
        code.update("# \"").update(place.first).update(place.second ? "\" 3\n" : "\"\n");
      }
      ++kept_lines;
      return;
    }
    if (marker) {
      place = {marker->name, base::contains(marker->flags, "3")};
    }
    if (unhashed != line.data()) {
      code.update({unhashed, line.data()});
    }
    unhashed = line.data() + line.size();
    layout.append(std::to_string(std::exchange(kept_lines, 0))).append(line);
  });
  const auto loose = code.update({unhashed, text.data() + text.size()}).finish();
  const auto exact = base::Sha256Hasher().update(loose.view()).update(layout).finish();
  return {exact, has_raw_string(text) || asks_for_location(text) ? exact : loose};
}

std::string with_portable_file_directives(std::string_view ptx, std::string_view folder) {
  std::string out;
  for_each_line(ptx, [&](std::string_view line) {
    const auto open = line.find('"');
    const auto close = line.rfind('"');
    if (!base::trim(line).starts_with(".file") || open == close) {
      out.append(line);
      return;
    }
    auto name = line.substr(open + 1, close - open - 1);
    if (name.starts_with(folder) && name.size() > folder.size()) {
      name.remove_prefix(folder.size() + 1);
    }
    out += fmt::format("{}\"{}\", 1, 1\n", line.substr(0, open), name);
  });
  return out;
}

} // namespace cupack::compile
