#include "recipe/document.hpp"

#include "base/format.hpp"

#include <sstream>
#include <toml++/toml.h>

namespace cupack::recipe {

using base::Json;

class NodeBuilder {
public:
  explicit NodeBuilder(const std::string& file) : file_(std::make_shared<std::string>(file)) {}

  Node start(std::string_view key, const toml::source_region& region) const {
    Node node;
    node.file_ = file_;
    node.key_ = key;
    node.line_ = region.begin.line;
    node.column_ = region.begin.column;
    return node;
  }

  Node build(const toml::node& value, std::string_view key,
             const toml::source_region& region) const {
    Node node = start(key, region);
    if (const auto* table = value.as_table()) {
      node.scalar_ = Json::object();
      for (const auto& [name, child] : *table) {
        node.children_.push_back(build(child, name.str(), name.source()));
      }
    } else if (const auto* array = value.as_array()) {
      node.scalar_ = Json::array();
      for (const auto& child : *array) {
        node.children_.push_back(build(child, key, child.source()));
      }
    } else {
      node.scalar_ = scalar(value);
    }
    return node;
  }

private:
  static Json scalar(const toml::node& value) {
    if (const auto* text = value.as_string()) {
      return text->get();
    }
    if (const auto* integer = value.as_integer()) {
      return integer->get();
    }
    if (const auto* real = value.as_floating_point()) {
      return real->get();
    }
    if (const auto* boolean = value.as_boolean()) {
      return boolean->get();
    }
    std::ostringstream date;
    date << toml::node_view(value);
    return date.str();
  }

  std::shared_ptr<const std::string> file_;
};

namespace {

std::string syntax_hint(std::string_view text, std::size_t line_number) {
  const auto all = base::lines(text);
  const auto line = line_number - 1 < all.size() ? all[line_number - 1] : std::string_view();
  if (base::contains(line, "\u201C") || base::contains(line, "\u2018")) {
    return "this line has curly quotes; use straight ones";
  }
  if (base::contains(line, "\u00A0")) {
    return "this line has a no-break space; use an ordinary one";
  }
  if (base::contains(line, "\r")) {
    return "save the file with LF or CRLF line ends";
  }
  if (base::contains(line, "\\")) {
    return "write paths with '/', and text with backslashes in 'single quotes'";
  }
  return "a recipe is TOML, saved as UTF-8";
}

} // namespace

Node Node::parse(std::string_view text, const std::string& file) {
  const NodeBuilder builder(file);
  try {
    const toml::table table = toml::parse(text);
    return builder.build(table, "", table.source());
  } catch (const toml::parse_error& error) {
    throw builder.start("", error.source())
        .error(base::printable(error.description()), syntax_hint(text, error.source().begin.line));
  }
}

std::string Node::place() const { return fmt::format("{}:{}:{}", *file_, line_, column_); }

base::Error Node::error(std::string_view message, std::string hint) const {
  return base::usage_error(fmt::format("{}: {}", place(), message), std::move(hint));
}

void Node::expect(bool holds, std::string_view what) const {
  if (!holds) {
    throw error(fmt::format("{} must be {}", base::quote(key_), what));
  }
}

const std::string& Node::string() const {
  expect(scalar_.type() == Json::Type::string, "text in quotes");
  expect(!scalar_.string().empty(), "text that is not empty");
  expect(scalar_.string().find('\0') == std::string::npos, "text without a NUL");
  return scalar_.string();
}

bool Node::boolean() const {
  expect(scalar_.type() == Json::Type::boolean, "true or false, without quotes");
  return scalar_.boolean();
}

std::uint64_t Node::natural() const {
  expect(scalar_.type() == Json::Type::integer && scalar_.integer() >= 0,
         "a whole number, without quotes");
  return scalar_.natural();
}

std::string Node::word() const {
  expect(!is_table() && !is_list(), "text or a number");
  if (scalar_.type() == Json::Type::string) {
    return string();
  }
  std::string text(base::trim(scalar_.dump()));
  const bool lost_point =
      scalar_.type() == Json::Type::real && text.find_first_of(".e") == std::string::npos;
  return lost_point ? text + ".0" : text;
}

std::vector<const Node*> Node::items() const {
  if (!is_list()) {
    return {this};
  }
  std::vector<const Node*> items;
  for (const auto& child : children_) {
    items.push_back(&child);
  }
  return items;
}

base::Strings Node::strings() const {
  base::Strings out;
  for (const auto* item : items()) {
    out.push_back(item->string());
  }
  return out;
}

Json Node::json() const {
  Json out = scalar_;
  for (const auto& child : children_) {
    if (is_table()) {
      out.set(child.key_, child.json());
    } else {
      out.push(child.json());
    }
  }
  return out;
}

const std::vector<Node>& Node::entries() const {
  expect(is_table(), "a table");
  return children_;
}

const Node* Node::find(std::string_view key) const {
  for (const auto& entry : entries()) {
    if (entry.key_ == key) {
      return &entry;
    }
  }
  return nullptr;
}

const Node& Node::at(std::string_view key) const {
  if (const auto* entry = find(key)) {
    return *entry;
  }
  throw error(fmt::format("{} needs the key {}", key_.empty() ? "the recipe" : base::quote(key_),
                          base::quote(key)));
}

void Node::allow(const base::Strings& keys) const {
  for (const auto& entry : entries()) {
    if (!base::contains(keys, entry.key_)) {
      const auto near = base::did_you_mean(entry.key_, keys);
      throw entry.error(fmt::format("unknown key {}", base::quote(entry.key_)),
                        near.empty() ? "the keys here are " + base::join(keys, ", ") : near);
    }
  }
}

} // namespace cupack::recipe
