#include "release/wheel_plan.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "release/wheel_code.hpp"
#include "release/wheel_layout.hpp"

#include <algorithm>

namespace cupack::release {
namespace {

base::Error clash_in_wheel(const std::string& path) {
  return base::usage_error(
      fmt::format("the project's Python code and the package both have {}", base::quote(path)),
      "remove or rename it in the folder that [python] names, and build again");
}

template <class Contents>
void add_to(PlannedWheel& wheel, const std::string& path, Contents contents) {
  if (!wheel.files.emplace(path, std::move(contents)).second) {
    throw clash_in_wheel(path);
  }
}

void check_no_file_is_a_folder(const PlannedWheel& wheel) {
  for (const auto& file : wheel.files) {
    const auto next = wheel.files.lower_bound(file.first + '/');
    if (next != wheel.files.end() && below(file.first, next->first)) {
      throw clash_in_wheel(file.first);
    }
  }
}

/// A wheel is for publishing, and [python] takes in a whole folder.
void check_has_no_secret_key(const package::OpenPackage& opened) {
  constexpr std::uint64_t largest_key_file = 1024;
  for (const auto& [path, file] : opened.manifest().files) {
    if (file.size > largest_key_file) {
      continue;
    }
    const std::string text = opened.read(path);
    // The comment may say anything. The next line names the algorithms, without or with a password.
    if (text.starts_with("untrusted comment:") &&
        (base::contains(text, "\nRWQAAEIy") || base::contains(text, "\nRWRTY0Iy"))) {
      throw base::usage_error(
          fmt::format("the wheel would hold the secret key {}", base::quote(last_component(path))),
          "move it out of the folders that the recipe takes in, and build again");
    }
  }
}

/// An earlier build system may have left a library among the Python code. Python would import
/// "_C.cpython-312-x86_64-linux-gnu.so" in preference to the "_C.abi3.so" that was just built.
void check_libraries_in_python_code(const package::Manifest& manifest, base::Reporter& reporter) {
  const auto module_of = [](const std::string& place) { return place.substr(0, place.find('.')); };
  std::map<std::string, std::string> built;
  base::Strings in_code;
  for (const auto& [path, file] : manifest.files) {
    if (path.ends_with(".so") && file.part == package::host_part) {
      const auto place = place_in_base(manifest, path);
      built[module_of(place)] = place;
    } else if (path.ends_with(".so") && file.part == package::python_part) {
      in_code.push_back(place_in_base(manifest, path));
    }
  }
  for (const auto& place : in_code) {
    if (const auto rival = built.find(module_of(place)); rival != built.end()) {
      throw base::usage_error(
          fmt::format("the project's Python code has {}, the same module as the package's {}",
                      base::quote(place), base::quote(rival->second)),
          "an earlier build may have left it: remove it from the folder that [python] names, and "
          "build again");
    }
    reporter.warning(fmt::format("the wheel's tag takes no account of the library {} in the "
                                 "project's Python code: remove it, or make it a 'prebuilt' module",
                                 base::quote(place)));
  }
}

/// What the base and the targets' wheels have in common.
PlannedWheel new_wheel(const package::Manifest& manifest, std::string name, std::string summary) {
  PlannedWheel wheel{.distribution = {.name = std::move(name),
                                      .version = manifest.version,
                                      .summary = summary,
                                      .description = std::move(summary),
                                      .license = manifest.license},
                     .pure = !manifest.host};
  for (const auto& file : manifest.files) {
    if (const auto license = below(package::licenses_folder(manifest.name), file.first)) {
      wheel.distribution.license_files.push_back(*license);
      add_to(wheel, wheel.dist_info() + "licenses/" + *license, ListedFile{file.first});
    }
  }
  return wheel;
}

SharedLibraries read_shared_libraries(const package::OpenPackage& opened) {
  SharedLibraries libraries;
  for (const auto& [name, module] : opened.manifest().modules) {
    if (module.kind == package::ModuleKind::shared_library) {
      const auto& path = module.library->path;
      libraries[last_component(path)] = image_info::read_host_code(opened.read(path));
    }
  }
  return libraries;
}

void add_requirements_and_tag(const package::OpenPackage& opened, PlannedWheel& base,
                              base::Reporter& reporter) {
  const auto& manifest = opened.manifest();
  auto& requirements = base.distribution.requirements;
  const auto has_images = [](const auto& module) { return !module.second.images.empty(); };
  if (std::any_of(manifest.modules.begin(), manifest.modules.end(), has_images)) {
    requirements.push_back("cupack>=" + package::MinorVersion::parse(CUPACK_VERSION)->text());
  }
  if (!manifest.host) {
    return;
  }
  std::optional<package::PythonBuild> build;
  if (const auto path = package::python_build_path(manifest.name); manifest.files.contains(path)) {
    build = package::read_python_build(opened.read(path));
  }
  const auto libraries = read_shared_libraries(opened);
  base.tag = wheel_tag(*manifest.host, libraries, build.value_or(package::PythonBuild()), reporter);
  base::append(requirements, library_requirements(manifest, libraries, build, reporter));
}

std::string pin_of(const Distribution& distribution) {
  return distribution.name + "==" + distribution.version;
}

using TargetWheels = std::map<target::Target, PlannedWheel>;

TargetWheels new_target_wheels(const package::Manifest& manifest, const Distribution& base) {
  TargetWheels wheels;
  for (const auto& part : manifest.parts()) {
    if (const auto target = target::Target::from_name(part)) {
      auto wheel = new_wheel(manifest, base.name + '-' + extra_name(*target),
                             fmt::format("The device code of {} for {}", base.name, part));
      wheel.distribution.requirements = {pin_of(base)};
      // pip leaves a folder behind if it holds only other folders.
      add_to(wheel, package::part_import_name(manifest.name, *target) + "/__init__.py",
             fmt::format("\"\"\"{}.\"\"\"\n", wheel.distribution.summary));
      wheels.emplace(*target, std::move(wheel));
    }
  }
  return wheels;
}

void add_extras(Distribution& base, const TargetWheels& wheels, const PartsByTarget& served) {
  auto& all = base.extras["all"];
  for (const auto& wheel : wheels) {
    all.push_back(pin_of(wheel.second.distribution));
  }
  for (const auto& [wanted, parts] : served) {
    auto& requirements = base.extras[extra_name(wanted)];
    for (const auto& [target, wheel] : wheels) {
      if (parts.contains(target.name())) {
        requirements.push_back(pin_of(wheel.distribution));
      }
    }
  }
}

} // namespace

std::vector<PlannedWheel> plan_wheels(const package::OpenPackage& opened,
                                      const std::optional<PartsByTarget>& split,
                                      base::Reporter& reporter) {
  const auto& manifest = opened.manifest();
  auto base = new_wheel(manifest, distribution_name(manifest), manifest.description.value_or(""));
  if (base::trim(base.distribution.description).empty()) {
    base.distribution.summary = base.distribution.description = "CUDA kernels";
  }
  check_has_no_secret_key(opened);
  check_libraries_in_python_code(manifest, reporter);
  add_requirements_and_tag(opened, base, reporter);
  auto target_wheels = split ? new_target_wheels(manifest, base.distribution) : TargetWheels();
  if (split) {
    add_extras(base.distribution, target_wheels, *split);
  }

  const auto top = package::import_name(manifest.name) + '/';
  target::Targets split_off;
  for (const auto& [path, file] : manifest.files) {
    if (const auto target = target::Target::from_name(file.part); target && split) {
      split_off.insert(*target);
      add_to(target_wheels.at(*target),
             package::part_import_name(manifest.name, *target) + '/' + path, ListedFile{path});
    } else {
      add_to(base, top + place_in_base(manifest, path), ListedFile{path});
    }
  }
  add_to(base, top + package::manifest_path(manifest.name), opened.head.text);
  if (opened.head.signature) {
    add_to(base, top + package::signature_path(manifest.name), *opened.head.signature);
  }
  add_to(base, top + std::string(opener_file),
         opener_module(manifest, base.distribution.name, split_off));
  // Whether a project's own code is typed is for the project to say.
  if (base.files.emplace(top + "__init__.py", default_init_module(manifest)).second) {
    base.files.emplace(top + "py.typed", std::string());
  }
  check_no_file_is_a_folder(base);

  std::vector<PlannedWheel> wheels{std::move(base)};
  for (auto& wheel : target_wheels) {
    wheels.push_back(std::move(wheel.second));
  }
  return wheels;
}

} // namespace cupack::release
