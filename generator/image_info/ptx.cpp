#include "image_info/ptx.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "image/bytes.hpp"
#include "image/ptx_tokens.hpp"
#include "target/target.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cupack::image_info {
namespace {

/// Far above any size or count in a kernel's declaration, and safe to multiply.
constexpr std::uint64_t max_number = std::uint64_t{1} << 20;

base::Error unexpected(std::string_view token, std::string_view wanted) {
  return base::failure(
      fmt::format("the PTX has {} where {} belongs", base::quote(token.substr(0, 60)), wanted),
      "ptxas gives the line");
}

void expect(image::PtxTokens& tokens, std::string_view wanted) {
  if (const auto token = tokens.next(); token != wanted) {
    throw unexpected(token, base::quote(wanted));
  }
}

/// Integers are written as in C.
std::uint64_t read_number(image::PtxTokens& tokens) {
  const auto token = tokens.next();
  auto digits = token.substr(0, token.size() - (token.ends_with('U') ? 1 : 0));
  int radix = digits.starts_with('0') ? 8 : 10;
  if (const auto prefix = base::lower(digits.substr(0, 2)); prefix == "0x" || prefix == "0b") {
    radix = prefix == "0x" ? 16 : 2;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, radix);
  if (result.ec != std::errc() || result.ptr != end || value > max_number) {
    throw unexpected(token, "a size");
  }
  return value;
}

std::string_view read_name(image::PtxTokens& tokens) {
  const auto token = tokens.next();
  const char first = token[0];
  if (base::is_digit(first) || !(base::is_alnum(first) || base::contains("_$%", {&first, 1}))) {
    throw unexpected(token, "a name");
  }
  return token;
}

/// The bytes of ".u32", ".f16x2" and the like; 0 for any other directive.
std::uint64_t type_size(std::string_view type) {
  if (type == ".texref" || type == ".surfref" || type == ".samplerref") {
    return 8;
  }
  const auto digits = type.find_first_not_of(".bsuf");
  if (digits == std::string_view::npos) {
    return 0;
  }
  const bool pair = type.ends_with("x2");
  type.remove_suffix(pair ? 2 : 0);
  const auto bits = base::parse_unsigned(type.substr(digits)).value_or(0);
  return bits <= 128 ? bits / 8 * (pair ? 2 : 1) : 0;
}

/// ".param .align 8 .b8 name[32]", placed at or after `end`.
target::Parameter read_parameter(image::PtxTokens& tokens, std::uint64_t end) {
  expect(tokens, ".param");
  std::uint64_t element = 0;
  std::uint64_t lanes = 1;
  std::uint64_t alignment = 1;
  bool of_pointee = false;
  while (tokens.peek().starts_with('.')) {
    const auto word = tokens.next();
    if (word == ".align") {
      const auto value = read_number(tokens);
      alignment = of_pointee ? alignment : value;
    } else if (word == ".ptr") {
      of_pointee = true;
    } else if (word == ".v2" || word == ".v4") {
      lanes = word == ".v2" ? 2 : 4;
    } else {
      element = std::max(element, type_size(word));
    }
  }
  const auto name = read_name(tokens);
  if (element == 0) {
    throw unexpected(name, "a type");
  }
  std::uint64_t size = element * lanes;
  alignment = std::max(alignment, size);
  while (tokens.accept("[")) {
    size *= read_number(tokens);
    expect(tokens, "]");
    if (size > max_number) {
      throw unexpected(name, "a parameter of a possible size");
    }
  }
  return {(end + alignment - 1) / alignment * alignment, size};
}

std::uint64_t read_block_size(image::PtxTokens& tokens) {
  const auto x = read_number(tokens);
  const auto y = tokens.accept(",") ? read_number(tokens) : 1;
  const auto z = tokens.accept(",") ? read_number(tokens) : 1;
  return thread_count(x, y, z);
}

/// After ".entry". Nothing for a declaration with no body.
std::optional<target::Kernel> read_kernel(image::PtxTokens& tokens) {
  target::Kernel kernel{.name = std::string(read_name(tokens))};
  if (tokens.accept("(") && !tokens.accept(")")) {
    std::uint64_t end = 0;
    do {
      const auto& added = kernel.parameters.emplace_back(read_parameter(tokens, end));
      end = added.offset + added.size;
    } while (tokens.accept(","));
    expect(tokens, ")");
  }
  for (auto word = tokens.next(); word != "{"; word = tokens.next()) {
    if (word == ".maxntid" || word == ".reqntid") {
      kernel.max_threads = read_block_size(tokens);
    } else if (word == ".minnctapersm") {
      kernel.min_blocks = read_number(tokens);
    } else if (word == ".pragma") {
      while (tokens.next() != ";") {
      }
    } else if (word == ";") {
      return std::nullopt;
    }
  }
  tokens.skip_group("{", "}");
  return kernel;
}

/// Passes over the attributes, result and alignment that may come before it.
std::string_view read_declared_name(image::PtxTokens& tokens) {
  while (tokens.peek().starts_with('.') || tokens.peek() == "(") {
    const auto word = tokens.next();
    if (word == "(") {
      tokens.skip_group("(", ")");
    } else if (word == ".align") {
      tokens.next();
    }
  }
  return read_name(tokens);
}

/// After ".extern". Nothing for dynamic shared memory, which the launch provides.
std::optional<std::string_view> read_external(image::PtxTokens& tokens) {
  const bool shared = tokens.peek() == ".shared";
  const auto name = read_declared_name(tokens);
  const bool dynamic = shared && tokens.accept("[") && tokens.accept("]");
  return dynamic ? std::nullopt : std::optional(name);
}

target::Target read_target(image::PtxTokens& tokens) {
  expect(tokens, ".target");
  std::optional<target::Target> found;
  const auto first = tokens.peek();
  do {
    const auto target = target::Target::from_name(tokens.next());
    found = target ? target : found;
  } while (tokens.accept(","));
  if (!found) {
    throw unexpected(first, "a target");
  }
  return found->as_ptx();
}

/// What a kernel or function does by itself.
struct Body {
  bool reads_workspace = false;
  bool traps = false;
  std::vector<std::string_view> callees{};
};

/// After its "{".
Body read_body(image::PtxTokens& tokens) {
  Body body;
  for (std::size_t depth = 1; depth > 0;) {
    const auto token = tokens.next();
    depth += token == "{" ? 1 : 0;
    depth -= token == "}" ? 1 : 0;
    body.reads_workspace = body.reads_workspace || token == "%envreg1";
    body.traps = body.traps || token == "trap";
    if (token == "call") {
      tokens.accept(".uni");
      if (tokens.accept("(")) {
        tokens.skip_group("(", ")");
        tokens.accept(",");
      }
      body.callees.push_back(tokens.peek());
    }
  }
  return body;
}

} // namespace

std::set<std::string> kernels_with_grid_barrier(std::string_view text) {
  if (!base::contains(text, "%envreg1")) {
    return {};
  }
  std::set<std::string_view> kernels;
  std::multimap<std::string_view, std::string_view> callers;
  std::vector<std::string_view> pending;
  for (image::PtxTokens tokens(text); !tokens.peek().empty();) {
    const auto word = tokens.next();
    if (word != ".entry" && word != ".func") {
      continue;
    }
    const auto name = read_declared_name(tokens);
    while (tokens.peek() != "{" && tokens.peek() != ";") {
      tokens.next();
    }
    const Body body = tokens.accept("{") ? read_body(tokens) : Body();
    for (const auto callee : body.callees) {
      callers.emplace(callee, name);
    }
    if (body.reads_workspace && body.traps) {
      pending.push_back(name);
    }
    if (word == ".entry") {
      kernels.insert(name);
    }
  }
  std::set<std::string> found;
  while (!pending.empty()) {
    const auto name = pending.back();
    pending.pop_back();
    if (kernels.contains(name)) {
      found.emplace(name);
    }
    while (const auto call = callers.extract(name)) {
      pending.push_back(call.mapped());
    }
  }
  return found;
}

Entry read_ptx(std::string_view text) {
  image::PtxTokens tokens(text);
  Entry entry;
  entry.toolkit = toolkit_in_banner(text.substr(0, text.find(".version")));
  expect(tokens, ".version");
  const auto version = tokens.next();
  entry.ptx_isa = target::PtxVersion::parse(version);
  if (!entry.ptx_isa) {
    throw unexpected(version, "a version");
  }
  entry.target = read_target(tokens);

  while (!tokens.peek().empty()) {
    const auto word = tokens.next();
    if (word == ".entry") {
      if (auto kernel = read_kernel(tokens)) {
        entry.kernels.push_back(std::move(*kernel));
      }
    } else if (word == ".extern") {
      if (const auto name = read_external(tokens)) {
        entry.undefined_symbols.emplace_back(*name);
      }
    } else if (word == "{" || word == "(") {
      tokens.skip_group(word, word == "{" ? "}" : ")");
    }
  }
  return entry;
}

std::optional<target::CudaVersion> toolkit_in_banner(std::string_view text) {
  constexpr std::string_view lead = "Cuda compilation tools, release ";
  const auto start = text.find(lead);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  text.remove_prefix(start + lead.size());
  return target::CudaVersion::parse(text.substr(0, text.find_first_not_of("0123456789.")));
}

std::uint64_t thread_count(std::uint64_t x, std::uint64_t y, std::uint64_t z) {
  if (std::max({x, y, z}) > max_number) {
    throw image::damaged("a kernel's launch bounds are impossible");
  }
  return x * y * z;
}

} // namespace cupack::image_info
