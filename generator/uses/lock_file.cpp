#include "uses/lock_file.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/limits.hpp"
#include "package/schema.hpp"

#include <algorithm>

namespace cupack::uses {
namespace {

using base::Json;

PinnedPackage read_package(const Json& json) {
  PinnedPackage pinned{json.at("version").string()};
  for (const auto& build : json.at("builds").items()) {
    Pin pin{package::read_optional_string(build, "variant"),
            package::read_digest(build.at("manifest_sha256"))};
    if (const auto* signer = build.find("signer")) {
      pin.signer = package::PublicKey::parse(signer->string());
    }
    if (pinned.find(pin.variant) != nullptr) {
      throw base::failure("a variant is pinned twice");
    }
    pinned.pins.push_back(std::move(pin));
  }
  return pinned;
}

} // namespace

const Pin* PinnedPackage::find(const std::optional<std::string>& variant) const {
  const auto found = std::find_if(pins.begin(), pins.end(),
                                  [&](const Pin& pin) { return pin.variant == variant; });
  return found != pins.end() ? &*found : nullptr;
}

std::string write_lock_file(const LockFile& lock) {
  Json packages = Json::object();
  for (const auto& [name, pinned] : lock.packages) {
    Json builds = Json::array();
    for (const auto& pin : pinned.pins) {
      builds.push(Json::object({{"variant", pin.variant},
                                {"manifest_sha256", pin.manifest.hex()},
                                {"signer", pin.signer ? Json(pin.signer->text()) : Json()}}));
    }
    packages.set(name, Json::object({{"version", pinned.version}, {"builds", std::move(builds)}}));
  }
  Json document = package::new_document();
  if (lock.toolkit) {
    document.set("toolkit", fetch::to_json(*lock.toolkit));
  }
  Json externals = Json::object();
  for (const auto& [name, pin] : lock.externals) {
    externals.set(name, fetch::to_json(pin));
  }
  if (!lock.externals.empty()) {
    document.set("externals", std::move(externals));
  }
  return document.set("packages", std::move(packages)).dump();
}

LockFile read_lock_file(std::string_view text) {
  const std::string decoded = base::decode_text(text);
  if (decoded.starts_with("<<<<<<<") || base::contains(decoded, "\n<<<<<<<")) {
    throw base::usage_error("it holds an unresolved merge conflict",
                            "keep either side, then run 'cupack lock'");
  }
  try {
    const Json json = Json::parse(decoded);
    package::check_document(json);
    LockFile lock;
    for (const auto& [name, entry] : json.at("packages").members()) {
      lock.packages[name] = read_package(entry);
    }
    if (const auto* toolkit = json.find("toolkit")) {
      lock.toolkit = fetch::read_toolkit_pin(*toolkit);
    }
    if (const auto* externals = json.find("externals")) {
      for (const auto& [name, entry] : externals->members()) {
        lock.externals[name] = fetch::read_external_pin(entry);
      }
    }
    return lock;
  } catch (const base::Error& error) {
    const bool has_own_remedy = error.kind() == base::ErrorKind::failed && !error.hint().empty();
    throw base::usage_error(error.message(), has_own_remedy
                                                 ? error.hint()
                                                 : "restore it from version control, or delete it "
                                                   "and run 'cupack lock'");
  }
}

std::optional<LockFile> load_lock_file(const base::Path& folder) {
  const base::Path path = folder / lock_file_name;
  const auto text = base::read_file_if_present(path, package::max_listing_bytes);
  try {
    return text ? std::optional(read_lock_file(*text)) : std::nullopt;
  } catch (const base::Error& error) {
    throw error.within(fmt::format("cannot use {}", base::quote(path.string())));
  }
}

LockFile require_lock_file(const base::Path& folder) {
  auto lock = load_lock_file(folder);
  if (!lock) {
    throw base::failure(
        fmt::format("there is no {} in {}", lock_file_name, base::quote(folder.string())),
        "run 'cupack lock' first");
  }
  return std::move(*lock);
}

base::Error out_of_date(std::string_view why) {
  return base::failure(fmt::format("{} is out of date: {}", lock_file_name, why),
                       "run 'cupack lock'");
}

} // namespace cupack::uses
