#include "libcupack/loader/package.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"
#include "driver/devices.hpp"
#include "image/format.hpp"
#include "libcupack/loader/not_found.hpp"
#include "target/target.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cupack::loader {

struct CachedKernel {
  int device = 0;
  std::string name;
  CUkern_st* handle = nullptr;
};

constexpr std::size_t kernel_buckets = 128;

/// A module, and whatever of it has been read and loaded so far.
struct Package::ModuleState {
  ModuleState(std::string_view name, const package::Module& module)
      : name(name), module(module), images(module.images.size()), libraries(images.size()) {}

  std::string_view name;
  const package::Module& module;
  std::mutex mutex; ///< For every change, and for reading the two vectors.
  std::vector<std::optional<Image>> images;
  std::vector<std::unique_ptr<driver::Library>> libraries; ///< Shared by the devices that chose it.
  GrowOnlyList<Loaded> devices;
  std::array<GrowOnlyList<CachedKernel>, kernel_buckets> kernels;
};

target::Device examine_device(int device) {
  return {driver::capability_of(device), driver::api().version};
}

Package::Package(package::SignedManifest signed_manifest, std::unique_ptr<Storage> storage)
    : signed_manifest_(std::move(signed_manifest)), storage_(std::move(storage)) {
  for (const auto& [name, module] : manifest().modules) {
    if (!package::is_host_kind(module.kind)) {
      module_names_.push_back(name);
      states_.emplace(name, std::make_unique<ModuleState>(name, module));
    }
  }
}

Package::~Package() = default;

Package::ModuleState& Package::state_of(std::string_view module) {
  const auto found = states_.find(module);
  if (found == states_.end()) {
    throw no_such_module(manifest(), std::string(module));
  }
  return *found->second;
}

const package::Module& Package::module(std::string_view name) { return state_of(name).module; }

/// A part counts as present if any of its files is. If others are missing, reading them says so.
bool Package::is_present(const target::Target& target) {
  const std::lock_guard lock(mutex_);
  if (const auto known = presence_.find(target); known != presence_.end()) {
    return known->second;
  }
  const std::string part = target.name();
  const auto& files = manifest().files;
  return presence_[target] = std::any_of(files.begin(), files.end(), [&](const auto& entry) {
           return entry.second.part == part && storage_->has(entry.first);
         });
}

Choice Package::choose(std::string_view module, const target::Device& device) {
  return loader::choose(needs_of(state_of(module).module), device,
                        [&](const target::Target& target) { return is_present(target); });
}

NoImage Package::no_image(std::string_view module, const target::Device& device,
                          const Choice& choice) {
  return {module, device,
          all_rejections(needs_of(state_of(module).module), device, choice.passed_over)};
}

const Package::Image& Package::read_image(ModuleState& state, std::size_t index) {
  if (!state.images.at(index)) {
    const auto& listed = state.module.images[index];
    Bytes bytes = storage_->read(manifest(), listed.path);
    try {
      image::check_whole(bytes.view());
    } catch (const base::Error& error) {
      throw error.within("cannot load " + base::quote(listed.path)).as(base::ErrorKind::untrusted);
    }
    state.images[index] = Image{listed.target.name(), std::move(bytes)};
  }
  return *state.images[index];
}

const Package::Image& Package::image(std::string_view module, std::size_t index) {
  ModuleState& found = state_of(module);
  const std::lock_guard lock(found.mutex);
  return read_image(found, index);
}

const Package::Image& Package::best_image(std::string_view module, const target::Device& device) {
  Choice choice = choose(module, device);
  if (choice.usable.empty()) {
    throw no_image(module, device, choice);
  }
  return image(module, choice.usable.front());
}

void Package::keep_context(const driver::ContextScope& scope, int device) {
  if (!scope.uses_callers_context()) {
    const std::lock_guard lock(mutex_);
    contexts_.try_emplace(device, device);
  }
}

const Package::Loaded& Package::load_best(ModuleState& state, int device,
                                          const target::Device& gpu) {
  Choice choice = choose(state.name, gpu);
  for (const std::size_t index : choice.usable) {
    const Image& image = read_image(state, index);
    const driver::ContextScope scope(device);
    keep_context(scope, device);
    try {
      if (auto& library = state.libraries[index]) {
        library->activate();
      } else {
        auto fresh = std::make_unique<driver::Library>(image.bytes.view().data());
        fresh->activate();
        library = std::move(fresh);
      }
      return state.devices.add(
          {device, &image, state.libraries[index].get(), std::move(choice.passed_over)});
    } catch (const driver::Unavailable&) {
      throw;
    } catch (const driver::Error& error) {
      if (!driver::refuses_image(error.result())) {
        throw driver::Error(error.result(),
                            fmt::format("cannot load module {} for {}: {}", base::quote(state.name),
                                        image.target, error.message()),
                            error.hint(), error.log());
      }
      choice.passed_over.push_back(rejection_by_driver(state.module.images[index].target, error));
    }
  }
  throw no_image(state.name, gpu, choice);
}

const Package::Loaded& Package::load(std::string_view module, int device) {
  ModuleState& found = state_of(module);
  const auto for_device = [&](const Loaded& loaded) { return loaded.device == device; };
  if (const auto* loaded = found.devices.find(for_device)) {
    return *loaded;
  }
  if (found.module.kind == package::ModuleKind::relocatable) {
    throw Error(CUPACK_ERROR_NEEDS_LINK,
                fmt::format("module {} is relocatable, and cannot be loaded until it is linked",
                            base::quote(module)),
                "give it to cupack_link with the code that it calls, and load the result");
  }
  // Before the lock, which in a forked child may belong to a thread that is gone.
  const target::Device gpu = examine_device(device);
  const std::lock_guard lock(found.mutex);
  const auto* by_another_thread = found.devices.find(for_device);
  return by_another_thread != nullptr ? *by_another_thread : load_best(found, device, gpu);
}

CUkern_st* Package::kernel(std::string_view module, const char* name, int device) {
  ModuleState& found = state_of(module);
  const std::string_view wanted = name;
  auto& bucket = found.kernels[std::hash<std::string_view>()(wanted) % kernel_buckets];
  const auto matches = [&](const CachedKernel& kernel) {
    return kernel.device == device && kernel.name == wanted;
  };
  if (const auto* known = bucket.find(matches)) {
    return known->handle;
  }
  const Loaded& loaded = load(module, device);
  CUkern_st* handle = loaded.library->kernel(name);
  if (handle == nullptr) {
    throw no_such_kernel(signed_manifest_.text, std::string(module), loaded.image->target, name);
  }
  const std::lock_guard lock(found.mutex);
  if (bucket.find(matches) == nullptr) {
    bucket.add({device, name, handle});
  }
  return handle;
}

} // namespace cupack::loader
