#include "libcupack/loader/link.hpp"

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "image/format.hpp"

#include <algorithm>

namespace cupack::loader {
namespace {

using driver::InputType;

InputType type_of(std::string_view bytes, const std::string& name) {
  const auto format = image::format_of(bytes);
  if (!format && bytes.starts_with("!<arch>\n")) {
    return InputType::library;
  }
  if (!format && bytes.starts_with("\177ELF")) {
    return InputType::object;
  }
  try {
    image::check_whole(bytes);
  } catch (const base::Error& error) {
    throw error.within("cannot link " + base::quote(name)).as(base::ErrorKind::usage);
  }
  return format == image::Format::ptx      ? InputType::ptx
         : format == image::Format::fatbin ? InputType::fatbin
                                           : InputType::cubin;
}

/// An input's bytes. For a module these are its best image that the driver has not refused.
class Operand {
public:
  Operand(const LinkInput& input, const target::Device& device) : input_(input), device_(device) {
    if (input.package == nullptr) {
      own_ = Bytes::borrow(input.bytes);
      return;
    }
    if (input.package->module(input.name).kind == package::ModuleKind::fatbin) {
      throw base::usage_error(
          fmt::format("cannot link module {}: it is already linked", base::quote(input.name)),
          "give it kind = \"relocatable\" in the recipe");
    }
    choice_ = input.package->choose(input.name, device);
  }

  const std::string& name() const { return input_.name; }

  std::string_view bytes() const {
    if (own_) {
      return own_->view();
    }
    if (choice_.usable.empty()) {
      throw input_.package->no_image(name(), device_, choice_);
    }
    return input_.package->image(name(), choice_.usable.front()).bytes.view();
  }

  /// Whether there may be another image to try.
  bool pass_over(const driver::Error& error) {
    // invalid_source is the linker's word for a symbol that is defined twice.
    if (own_ || !driver::refuses_image(error.result()) ||
        error.result() == driver::Result::invalid_source) {
      return false;
    }
    const auto& refused = input_.package->module(name()).images[choice_.usable.front()];
    choice_.passed_over.push_back(rejection_by_driver(refused.target, error));
    choice_.usable.erase(choice_.usable.begin());
    return true;
  }

private:
  const LinkInput& input_;
  target::Device device_;
  std::optional<Bytes> own_;
  Choice choice_;
};

struct Piece {
  Operand* operand;
  InputType type;
  std::string_view bytes;
};

std::vector<Piece> distinct_pieces(std::vector<Operand>& operands) {
  std::vector<Piece> pieces;
  for (auto& operand : operands) {
    auto bytes = operand.bytes();
    const InputType type = type_of(bytes, operand.name());
    if (type == InputType::ptx) {
      bytes = bytes.substr(0, bytes.find('\0'));
    }
    if (std::none_of(pieces.begin(), pieces.end(),
                     [&](const Piece& piece) { return piece.bytes == bytes; })) {
      pieces.push_back({&operand, type, bytes});
    }
  }
  return pieces;
}

base::Sha256 key_of(const std::vector<Piece>& pieces, const target::Device& device,
                    const driver::LinkSettings& settings) {
  base::Sha256Hasher hasher;
  hasher.field(fmt::format("cupack link 1; {}; {}; {} {} {} {}", device.capability.text(),
                           driver::api().identity, settings.max_registers, settings.line_info,
                           settings.debug, settings.verbose));
  for (const auto& piece : pieces) {
    hasher.field(piece.operand->name()).field(piece.bytes); // The log holds the names.
  }
  return hasher.finish();
}

Error link_error(const std::string& subject, const driver::Error& error,
                 const target::Device& device) {
  std::string message =
      fmt::format("cannot link {} for {}: {}", subject, describe(device), error.message());
  // Only the log names a missing symbol.
  if (const auto lines = base::split(error.log(), "\n"); !lines.empty()) {
    message += "\n  " + base::printable(lines.front());
  }
  const bool unfit = error.result() == driver::Result::no_binary_for_gpu ||
                     error.result() == driver::Result::unsupported_ptx_version;
  const bool refused = driver::refuses_image(error.result());
  return {refused ? CUPACK_ERROR_LINK : CUPACK_ERROR_DRIVER, message,
          unfit ? "compile it with -rdc=true for this GPU, with a toolkit no newer than the driver"
                : error.hint(),
          error.log(), static_cast<int>(error.result())};
}

/// Nothing if an image was refused, and its module has moved on to the next.
std::optional<LinkOutput> run_linker(const std::vector<Piece>& pieces, const target::Device& device,
                                     const driver::LinkSettings& settings) {
  driver::Linker linker(settings);
  for (const auto& piece : pieces) {
    try {
      linker.add(piece.type, piece.bytes, piece.operand->name());
    } catch (const driver::Error& error) {
      if (piece.operand->pass_over(error)) {
        return std::nullopt;
      }
      throw link_error(base::quote(piece.operand->name()), error, device);
    }
  }
  try {
    return LinkOutput{linker.complete(), linker.log()};
  } catch (const driver::Error& error) {
    throw link_error(base::count_of(pieces.size(), "input"), error, device);
  }
}

} // namespace

Linked link(const std::vector<LinkInput>& inputs, int device, const LinkOptions& options) {
  const base::Stopwatch stopwatch;
  const target::Device gpu = examine_device(device);
  std::vector<Operand> operands;
  operands.reserve(inputs.size());
  for (const auto& input : inputs) {
    operands.emplace_back(input, gpu);
  }
  std::optional<LinkCache> cache;
  if (options.cache_folder) {
    cache.emplace(*options.cache_folder);
  }
  std::optional<driver::ContextScope> scope;
  while (true) {
    const auto pieces = distinct_pieces(operands);
    const auto key = key_of(pieces, gpu, options.settings);
    if (auto output = cache ? cache->find(key) : std::nullopt) {
      return {std::move(*output), true, stopwatch.elapsed_ms()};
    }
    if (!scope) {
      scope.emplace(device);
    }
    if (auto output = run_linker(pieces, gpu, options.settings)) {
      if (cache) {
        cache->store(key, *output);
      }
      return {std::move(*output), false, stopwatch.elapsed_ms()};
    }
  }
}

} // namespace cupack::loader
