#include "http/credentials.hpp"

#include "base/base64.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "os/process.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"
#include "package/schema.hpp"

#include <chrono>

namespace cupack::http {
namespace {

using base::Json;

/// Docker files the Hub's credentials under a name that is not its registry's.
constexpr std::string_view hub_registry = "registry-1.docker.io";
constexpr std::string_view hub_key = "https://index.docker.io/v1/";

/// How a credential helper marks a secret as an identity token: by this user name.
constexpr std::string_view identity_user = "<token>:";

/// `key` is "host[:port]", perhaps with a scheme before it and a path after it.
bool names_origin(std::string_view key, const Origin& origin) {
  const auto scheme = scheme_of(key);
  key.remove_prefix(scheme ? scheme->size() + 3 : 0);
  const std::string lowered = base::lower(key.substr(0, key.find('/')));
  std::string_view host = lowered;
  if (const std::string_view usual = origin.secure ? ":443" : ":80"; host.ends_with(usual)) {
    host.remove_suffix(usual.size());
  }
  const bool is_hub = host == "docker.io" || host == "index.docker.io";
  return (is_hub ? hub_registry : host) == origin.host &&
         (origin.secure || origin.is_loopback() || scheme == "http");
}

std::string docker_key(const Origin& origin) {
  return origin.host == hub_registry ? std::string(hub_key) : origin.host;
}

std::string basic_authorization(std::string_view user_and_password) {
  return "Basic " + base::to_base64(user_and_password);
}

std::string from_variable(const Origin& origin) {
  const std::string entries = base::variable("CUPACK_CREDENTIALS").value_or("");
  for (const auto entry : base::split(entries, ";\r\n")) {
    const auto equals = entry.find('=');
    if (equals == std::string_view::npos && !base::trim(entry).empty()) {
      throw base::usage_error("an entry of CUPACK_CREDENTIALS names no host",
                              "write HOST=USER:PASSWORD or HOST=TOKEN, with ';' between entries");
    }
    if (names_origin(base::trim(entry.substr(0, equals)), origin)) {
      const auto secret = base::trim(entry.substr(equals + 1));
      return base::contains(secret, ":") ? basic_authorization(secret)
                                         : fmt::format("Bearer {}", secret);
    }
  }
  return "";
}

/// As in Docker, the host's own name beats an old key such as "http://host/v1/".
const Json* entry_for(const Json& config, std::string_view table, const Origin& origin) {
  const Json* found = nullptr;
  if (const auto* entries = config.find(table)) {
    for (const auto& [key, entry] : entries->members()) {
      if (names_origin(key, origin) && (found == nullptr || key == docker_key(origin))) {
        found = &entry;
      }
    }
  }
  return found;
}

Credentials from_helper(const std::string& helper, const Origin& origin) {
  const std::string name = "docker-credential-" + helper;
  const auto trouble = [&](std::string_view what) {
    return Credentials{"",
                       fmt::format("Docker's credential helper {} {}", base::quote(name), what)};
  };
  const auto program = package::is_valid_name(helper) ? base::find_program(name) : std::nullopt;
  if (!program) {
    return helper.empty() ? Credentials() : trouble("is not on PATH");
  }
  // The helper reads the server's name from its input. The shell only pipes its arguments on.
  const auto outcome = os::run(
      {.arguments = {"/bin/sh", "-c", R"(printf %s "$1" | "$0" get)", *program, docker_key(origin)},
       .deadline = std::chrono::minutes(1)});
  if (outcome.ok()) {
    const Json answer = Json::parse(outcome.out);
    return {
        basic_authorization(answer.at("Username").string() + ':' + answer.at("Secret").string())};
  }
  // A helper gives its reason on stdout, and this one if it has nothing for the host.
  if (base::contains(outcome.out, "credentials not found")) {
    return {};
  }
  const bool may_be_secret = base::contains(outcome.out, "Secret");
  const std::string said = (may_be_secret ? "" : outcome.out + '\n') + outcome.err;
  const auto lines = base::split(said, "\r\n");
  return trouble(outcome.ending() +
                 (lines.empty() ? "" : ": " + base::printable(lines.front().substr(0, 200))));
}

std::string from_auths(const Json& config, const Origin& origin) {
  const Json* entry = entry_for(config, "auths", origin);
  if (entry == nullptr) {
    return "";
  }
  const auto field = [&](std::string_view key) {
    return package::read_optional_string(*entry, key).value_or("");
  };
  if (!field("registrytoken").empty()) {
    return "Bearer " + field("registrytoken");
  }
  if (!field("identitytoken").empty()) {
    return basic_authorization(std::string(identity_user) + field("identitytoken"));
  }
  if (!field("auth").empty()) {
    return "Basic " + field("auth");
  }
  return field("username").empty()
             ? ""
             : basic_authorization(field("username") + ':' + field("password"));
}

enum class Helpers { skip, ask };

Credentials from_docker_config(const Json& config, const Origin& origin, Helpers helpers) {
  Credentials found;
  if (helpers == Helpers::ask && (origin.secure || origin.is_loopback())) {
    const Json* helper = entry_for(config, "credHelpers", origin);
    helper = helper != nullptr ? helper : config.find("credsStore");
    found = helper != nullptr ? from_helper(helper->string(), origin) : Credentials();
  }
  if (found.authorization.empty()) {
    found.authorization = from_auths(config, origin);
  }
  return found;
}

Credentials find_credentials(const std::string& url, Helpers helpers) {
  const Origin origin = Origin::of(url);
  if (auto found = from_variable(origin); !found.empty()) {
    return {found};
  }
  const base::Path home = base::variable("HOME").value_or("/");
  const base::Path file =
      base::Path(base::variable("DOCKER_CONFIG").value_or(home / ".docker")) / "config.json";
  if (!base::is_file(file)) {
    return {};
  }
  try {
    const auto text = base::decode_text(base::read_file(file, package::max_listing_bytes));
    return base::trim(text).empty() ? Credentials()
                                    : from_docker_config(Json::parse(text), origin, helpers);
  } catch (const base::Error& error) {
    throw error.within(fmt::format("cannot get credentials by {}", base::quote(file.string())));
  }
}

} // namespace

std::string authorization_for(const std::string& url) {
  return find_credentials(url, Helpers::skip).authorization;
}

Credentials registry_credentials(const std::string& url) {
  return find_credentials(url, Helpers::ask);
}

std::optional<std::string> identity_token_in(std::string_view authorization) {
  const auto pair = base::from_base64(authorization.substr(authorization.find(' ') + 1));
  return pair && pair->starts_with(identity_user)
             ? std::optional(pair->substr(identity_user.size()))
             : std::nullopt;
}

} // namespace cupack::http
