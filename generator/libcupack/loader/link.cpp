#include "libcupack/loader/link.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"
#include "image/format.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
class InputSource {
public:
  InputSource(const LinkInput& input, const target::Device& device)
      : input_(input), device_(device) {
    if (input.package == nullptr) {
      given_bytes_ = Bytes::borrow(input.bytes);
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
    if (given_bytes_) {
      return given_bytes_->view();
    }
    if (choice_.usable.empty()) {
      throw input_.package->no_image(name(), device_, choice_);
    }
    return input_.package->image(name(), choice_.usable.front()).bytes.view();
  }

  /// Drops the module's current image if `error` blames it. Returns whether it did.
  bool try_next_image(const driver::Error& error) {
    // invalid_source is the linker's word for a symbol that is defined twice.
    if (given_bytes_ || !driver::refuses_image(error.result()) ||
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
  std::optional<Bytes> given_bytes_;
  Choice choice_;
};

struct LinkerInput {
  InputSource* source;
  InputType type;
  std::string_view bytes;
};

std::vector<LinkerInput> distinct_inputs(std::vector<InputSource>& sources) {
  std::vector<LinkerInput> inputs_to_link;
  for (auto& source : sources) {
    auto bytes = source.bytes();
    const InputType type = type_of(bytes, source.name());
    if (type == InputType::ptx) {
      bytes = bytes.substr(0, bytes.find('\0'));
    }
    if (std::none_of(inputs_to_link.begin(), inputs_to_link.end(),
                     [&](const LinkerInput& input) { return input.bytes == bytes; })) {
      inputs_to_link.push_back({&source, type, bytes});
    }
  }
  return inputs_to_link;
}

base::Sha256 link_cache_key(const std::vector<LinkerInput>& inputs_to_link,
                            const target::Device& device, const driver::LinkSettings& settings) {
  base::Sha256Hasher hasher;
  hasher.field(fmt::format("cupack link 1; {}; {}; {} {} {} {}", device.capability.text(),
                           driver::api().identity, settings.max_registers, settings.line_info,
                           settings.debug, settings.verbose));
  for (const auto& input : inputs_to_link) {
    hasher.field(input.source->name()).field(input.bytes); // The log holds the names.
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
  const bool wrong_target = error.result() == driver::Result::no_binary_for_gpu ||
                            error.result() == driver::Result::unsupported_ptx_version;
  const bool refused = driver::refuses_image(error.result());
  return {refused ? CUPACK_ERROR_LINK : CUPACK_ERROR_DRIVER, message,
          wrong_target
              ? "compile it with -rdc=true for this GPU, with a toolkit no newer than the driver"
              : error.hint(),
          error.log(), static_cast<int>(error.result())};
}

/// Nothing if the driver refused a module's image: the caller then links again with the next best.
std::optional<LinkOutput> run_linker(const std::vector<LinkerInput>& inputs_to_link,
                                     const target::Device& device,
                                     const driver::LinkSettings& settings) {
  driver::Linker linker(settings);
  for (const auto& input : inputs_to_link) {
    try {
      linker.add(input.type, input.bytes, input.source->name());
    } catch (const driver::Error& error) {
      if (input.source->try_next_image(error)) {
        return std::nullopt;
      }
      throw link_error(base::quote(input.source->name()), error, device);
    }
  }
  try {
    return LinkOutput{linker.complete(), linker.log()};
  } catch (const driver::Error& error) {
    throw link_error(base::count_of(inputs_to_link.size(), "input"), error, device);
  }
}

} // namespace

Linked link(const std::vector<LinkInput>& inputs, int device, const LinkOptions& options) {
  const base::Stopwatch stopwatch;
  const target::Device gpu = examine_device(device);
  std::vector<InputSource> sources;
  sources.reserve(inputs.size());
  for (const auto& input : inputs) {
    sources.emplace_back(input, gpu);
  }
  std::optional<LinkCache> cache;
  if (options.cache_folder) {
    cache.emplace(*options.cache_folder);
  }
  std::optional<driver::ContextScope> scope;
  while (true) {
    const auto inputs_to_link = distinct_inputs(sources);
    const auto key = link_cache_key(inputs_to_link, gpu, options.settings);
    if (auto output = cache ? cache->find(key) : std::nullopt) {
      return {std::move(*output), true, stopwatch.elapsed_ms()};
    }
    if (!scope) {
      scope.emplace(device);
    }
    if (auto output = run_linker(inputs_to_link, gpu, options.settings)) {
      if (cache) {
        cache->store(key, *output);
      }
      return {std::move(*output), false, stopwatch.elapsed_ms()};
    }
  }
}

} // namespace cupack::loader
