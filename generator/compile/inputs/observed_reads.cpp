#include "compile/inputs/observed_reads.hpp"

#include "base/text.hpp"

#include <map>

namespace cupack::compile {
namespace {

/// Numbers the answers that mean something only on this machine, in the order of first sight.
class LocalAnswers {
public:
  std::string portable(Aspect aspect, std::string answer) {
    if (!is_local(aspect)) {
      return answer;
    }
    return std::to_string(numbers_.try_emplace(std::move(answer), numbers_.size()).first->second);
  }

private:
  std::map<std::string, std::size_t> numbers_;
};

std::string how_it_differs(const Fact& fact, std::string_view now) {
  const auto path = base::quote(fact.path.text());
  switch (fact.aspect) {
  case Aspect::type:
  case Aspect::contents:
    return path + (fact.answer.empty() ? " appeared" : now.empty() ? " is gone" : " changed");
  case Aspect::real_path:
  case Aspect::link:
  case Aspect::identity:
    return path + " leads to another place";
  case Aspect::modified:
  case Aspect::twin:
    return path + " has another time";
  case Aspect::program:
    return path + " is another program on PATH";
  case Aspect::places:
    return "it names a folder of another checkout by its absolute path";
  case Aspect::environment:
    return "it runs a wrapper that may read any variable, and one changed";
  default:
    return path + " changed";
  }
}

// Items that are no facts. The letters are not those of an Aspect.
constexpr char epoch_item = 'e';
constexpr char listed_contents_item = 'c';
constexpr char unusable_item = '!';

} // namespace

void ObservedReads::number_local_answers() {
  LocalAnswers numbers;
  for (auto& fact : facts) {
    fact.answer = numbers.portable(fact.aspect, std::move(fact.answer));
  }
}

base::Sha256 ObservedReads::digest_of_listed() const {
  base::Sha256Hasher hasher;
  for (const auto& fact : facts) {
    if (fact.listed) {
      hasher.field(fact.path.text()).field(fact.answer);
    }
  }
  return hasher.field(epoch.value_or("")).finish();
}

// Each item is a letter, then a path and an answer that each end in a NUL, since a file's name can
// hold any other byte.
std::string ObservedReads::encode() const {
  std::string bytes;
  const auto put = [&](char letter, std::string_view path, std::string_view answer) {
    bytes.append(1, letter).append(path).append(1, '\0').append(answer).append(1, '\0');
  };
  for (const auto& fact : facts) {
    put(fact.listed ? listed_contents_item : static_cast<char>(fact.aspect), fact.path.text(),
        fact.answer);
  }
  if (epoch) {
    put(epoch_item, "", *epoch);
  }
  if (!observed || !reusable) {
    put(unusable_item, "", observed ? "" : "unobserved");
  }
  return bytes;
}

std::optional<ObservedReads> ObservedReads::decode(std::string_view bytes) {
  ObservedReads reads;
  while (!bytes.empty()) {
    const char letter = bytes[0];
    const auto path_end = bytes.find('\0', 1);
    const auto end = path_end == std::string_view::npos ? path_end : bytes.find('\0', path_end + 1);
    if (end == std::string_view::npos || !base::contains("TCXPLDMGOEIWce", {&letter, 1})) {
      return std::nullopt;
    }
    std::string answer(bytes.substr(path_end + 1, end - path_end - 1));
    if (letter == epoch_item) {
      reads.epoch = std::move(answer);
    } else {
      const bool listed = letter == listed_contents_item;
      reads.facts.push_back({PortablePath::parse(bytes.substr(1, path_end - 1)),
                             listed ? Aspect::contents : static_cast<Aspect>(letter),
                             std::move(answer), listed});
    }
    bytes.remove_prefix(end + 1);
  }
  return reads;
}

std::optional<std::string> ObservedReads::first_change(FileView& files,
                                                       std::string_view current_epoch) const {
  // The sources and headers first, since a change to one of those is the best explanation.
  for (const bool listed : {true, false}) {
    LocalAnswers numbers;
    for (const auto& fact : facts) {
      if (fact.listed != listed) {
        continue;
      }
      const auto now = numbers.portable(fact.aspect, files.examine(fact.path, fact.aspect));
      if (now != fact.answer) {
        return how_it_differs(fact, now);
      }
    }
  }
  if (epoch && *epoch != current_epoch) {
    return "it uses the date or time, and SOURCE_DATE_EPOCH is unset or changed";
  }
  return std::nullopt;
}

} // namespace cupack::compile
