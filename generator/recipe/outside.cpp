#include "recipe/outside.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "recipe/modules.hpp"

#include <algorithm>

namespace cupack::recipe {
namespace {

constexpr std::string_view external_prefix = "<external:";

/// Nothing unless it is whole numbers with single dots between them.
std::optional<std::size_t> count_numbers(std::string_view version) {
  const auto numbers = base::split(version, ".");
  const bool plain = numbers.size() == std::count(version.begin(), version.end(), '.') + 1UL &&
                     std::all_of(numbers.begin(), numbers.end(), [](std::string_view number) {
                       return base::parse_unsigned(number).has_value();
                     });
  return plain ? std::optional(numbers.size()) : std::nullopt;
}

/// TOML reads 13.10 as the fraction 13.1.
std::string version_text(const Node& node) {
  if (node.json().type() == base::Json::Type::real) {
    throw node.error(fmt::format("{} must be in quotes", base::quote(node.key())),
                     "write it as \"13.0\"");
  }
  return std::string(base::trim(node.word()));
}

void read_conditions(const Node& node, Toolkit& toolkit) {
  base::Strings texts;
  for (const auto* item : node.items()) {
    const auto list = version_text(*item);
    for (const auto text : base::split(list, ",")) {
      const auto [relation, rest] = target::split_relation(text);
      const auto bound = target::CudaVersion::parse(rest);
      // Beside "13", it is not clear whether 13.2 is equal or greater.
      const bool may_lack_minor =
          relation == target::Relation::at_least || relation == target::Relation::less;
      if (!bound || (count_numbers(rest) != 2 && !(may_lack_minor && count_numbers(rest) == 1))) {
        throw item->error(fmt::format("{} is not a condition on a version such as 13.0",
                                      base::quote(base::trim(text))),
                          "write them as in \">=12.6,<13.3\"");
      }
      toolkit.conditions.push_back({relation, *bound});
      texts.emplace_back(base::trim(text));
    }
  }
  toolkit.conditions_text = base::join(texts, ",");
}

const Node& companion(const Node& table, const std::string& origin, const std::string& key,
                      const std::string& hint) {
  const auto* node = table.find(key);
  if (node == nullptr) {
    throw table.at(origin).error(fmt::format("'{}' needs '{}' beside it", origin, key), hint);
  }
  return *node;
}

std::string read_address(const Node& node) {
  std::string address(base::trim(node.string()));
  if (address.empty() || address.starts_with('-') || base::printable(address) != address) {
    throw node.error(fmt::format("{} is not an address or a path", base::quote(address)),
                     "write it as https://host/path");
  }
  return address;
}

ArchiveOrigin read_archive_origin(const Node& table) {
  const auto& digest = companion(table, "url", "sha256", "sha256sum prints it for the archive");
  const auto sha256 = base::Sha256::parse(base::trim(digest.string()));
  if (!sha256) {
    throw digest.error("'sha256' must be 64 hex digits", "sha256sum prints them");
  }
  return {read_address(table.at("url")), *sha256};
}

GitOrigin read_git_origin(const Node& table) {
  const std::string how = "'git ls-remote URL TAG^{} TAG' prints a tag's commit, on its last line";
  const auto& rev = companion(table, "git", "rev", "write the whole commit; " + how);
  auto commit = base::lower(base::trim(rev.string()));
  if ((commit.size() != 40 && commit.size() != 64) || !base::from_hex(commit)) {
    throw rev.error(fmt::format("'rev' must be a whole commit, and {} is not: a tag or a branch "
                                "can move, and a short commit can come to mean another",
                                base::quote(rev.string())),
                    how);
  }
  return {read_address(table.at("git")), std::move(commit)};
}

PypiOrigin read_pypi_origin(const Node& node) {
  const std::string_view text = node.string();
  const auto sign = std::min(text.find("=="), text.size());
  PypiOrigin origin{std::string(base::trim(text.substr(0, sign))),
                    std::string(base::trim(text.substr(std::min(sign + 2, text.size()))))};
  if (!package::is_valid_name(origin.project) || !package::is_valid_version(origin.version)) {
    throw node.error(fmt::format("{} is not one exact version of a project", base::quote(text)),
                     "write NAME==VERSION, as in \"nvidia-cutlass==4.2.0.0\"");
  }
  return origin;
}

PythonOrigin read_python_origin(const Node& node) {
  const auto& name = node.string();
  if (name.empty() || name.starts_with('.') || name.ends_with('.') ||
      base::c_identifier(name) != base::replace_all(name, ".", "_")) {
    throw node.error(fmt::format("{} is not the name of a Python package", base::quote(name)),
                     "write what follows 'import', such as \"torch\"; for a version, see 'pypi'");
  }
  return {name};
}

base::Strings read_inner_folders(const Node& list) {
  base::Strings folders;
  for (const auto* item : list.items()) {
    const auto normal = base::Path(item->string() + "/").lexically_normal();
    if (item->string().empty() || normal.is_absolute() || *normal.begin() == "..") {
      throw item->error(
          fmt::format("{} does not lie within the external", base::quote(item->string())),
          "write it relative to the external's folder, which itself is \".\"");
    }
    folders.push_back(normal.has_parent_path() ? normal.parent_path().string() : ".");
  }
  return folders;
}

External read_external(const Node& table) {
  table.allow({"url", "sha256", "git", "rev", "pypi", "python", "include", "lib"});
  External external;
  std::string origin;
  for (const auto& entry : table.entries()) {
    const auto& key = entry.key();
    if (key == "include" || key == "lib") {
      (key == "lib" ? external.lib : external.include) = read_inner_folders(entry);
    } else if (key == "sha256" || key == "rev") {
      if (const auto* owner = key == "rev" ? "git" : "url"; table.find(owner) == nullptr) {
        throw entry.error(fmt::format("'{}' has no use without '{}'", key, owner));
      }
    } else if (!origin.empty()) {
      throw entry.error(fmt::format("both '{}' and '{}' are given", origin, key), "keep one");
    } else {
      origin = key;
    }
  }
  if (origin == "url") {
    external.origin = read_archive_origin(table);
  } else if (origin == "git") {
    external.origin = read_git_origin(table);
  } else if (origin == "pypi") {
    external.origin = read_pypi_origin(table.at(origin));
  } else if (origin == "python") {
    external.origin = read_python_origin(table.at(origin));
  }
  return external;
}

} // namespace

bool Toolkit::accepts(const target::CudaVersion& found) const {
  return std::all_of(conditions.begin(), conditions.end(),
                     [&](const auto& condition) { return condition.holds(found); });
}

bool External::is_fetched() const {
  return !std::holds_alternative<std::monostate>(origin) &&
         !std::holds_alternative<PythonOrigin>(origin);
}

base::Strings normal_components(const base::Strings& names) {
  std::set<std::string> components;
  for (const auto& name : names) {
    components.insert(base::lower(name));
  }
  return {components.begin(), components.end()};
}

void check_toolkit_version(const std::string& version) {
  if (!count_numbers(version) || version.size() > 20) {
    throw base::usage_error(fmt::format("{} is not a CUDA version", base::quote(version)),
                            "write 13.0 for the newest 13.0.x, or 13.0.2 for that release");
  }
  if (base::parse_unsigned(base::split(version, ".").front()) < 13) {
    throw base::usage_error(
        fmt::format("CUDA {} cannot be fetched: before 13, NVIDIA's wheels hold no nvcc", version),
        "take 13.0 or newer, or install that toolkit yourself; in a recipe, 'requires' checks it");
  }
}

Toolkit read_toolkit(const Node& table) {
  table.allow({"version", "components", "requires"});
  Toolkit toolkit;
  if (const auto* version = table.find("version")) {
    toolkit.version = version_text(*version);
    version->locate([&] { check_toolkit_version(*toolkit.version); });
  }
  if (const auto* components = table.find("components")) {
    if (!toolkit.version) {
      throw components->error("'components' has no use without 'version'",
                              "they are fetched with that release");
    }
    base::Strings names;
    for (const auto* item : components->items()) {
      names.push_back(checked_name(item->string(), *item));
    }
    toolkit.components = normal_components(names);
  }
  if (const auto* conditions = table.find("requires")) {
    read_conditions(*conditions, toolkit);
    const auto version = toolkit.version.value_or("");
    if (const auto pinned = target::CudaVersion::parse(version);
        pinned && count_numbers(version) > 1 && !toolkit.accepts(*pinned)) {
      throw conditions->error(fmt::format("'requires' rules out the version {}", version),
                              "make the two agree");
    }
  }
  return toolkit;
}

std::map<std::string, External> read_externals(const Node& table) {
  std::map<std::string, External> externals;
  for (const auto& entry : table.entries()) {
    if (!entry.is_table()) {
      throw entry.error(fmt::format("the external {} must be a table", base::quote(entry.key())),
                        "write its keys under [external.NAME]");
    }
    externals[checked_name(entry.key(), entry)] = read_external(entry);
  }
  return externals;
}

std::optional<ExternalPath> ExternalPath::parse(std::string_view path) {
  const auto end = path.find('>');
  if (!path.starts_with(external_prefix) || end == std::string_view::npos) {
    return std::nullopt;
  }
  const auto below = path.substr(std::min(path.find_first_not_of('/', end + 1), path.size()));
  return ExternalPath{
      std::string(path.substr(external_prefix.size(), end - external_prefix.size())),
      std::string(below)};
}

std::string ExternalPath::text() const {
  return fmt::format("{}{}>{}{}", external_prefix, external, below.empty() ? "" : "/", below);
}

} // namespace cupack::recipe
