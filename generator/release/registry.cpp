#include "release/registry.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "http/credentials.hpp"
#include "package/limits.hpp"
#include "package/schema.hpp"

namespace cupack::release {
namespace {

/// From: Bearer realm="https://auth/token",service="registry",scope="repository:a:pull,push"
std::map<std::string, std::string> challenge_parameters(std::string_view challenge) {
  std::map<std::string, std::string> parameters;
  auto rest = challenge.substr(std::min(challenge.find(' '), challenge.size()));
  for (auto equals = rest.find('='); equals != std::string_view::npos; equals = rest.find('=')) {
    const auto words = base::split(rest.substr(0, equals), ", ");
    rest.remove_prefix(equals + 1);
    const bool quoted = rest.starts_with('"');
    rest.remove_prefix(quoted ? 1 : 0);
    const auto end = std::min(rest.find(quoted ? '"' : ','), rest.size());
    parameters.emplace(words.empty() ? "" : base::lower(words.back()), rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return parameters;
}

std::string token_in(const http::Response& response) {
  try {
    const auto json = base::Json::parse(response.body);
    const auto token = package::read_optional_string(json, "token");
    return token ? *token : json.at("access_token").string();
  } catch (const base::Error& error) {
    throw error.within(
        fmt::format("{} gave no token", base::quote(http::without_secrets(response.url))));
  }
}

} // namespace

Registry::Registry(std::string url, bool pushes)
    : url_(std::move(url)), origin_(http::Origin::of(url_)), pushes_(pushes),
      client_(http::HttpOptions().overridden_by_environment()) {}

http::Response Registry::send(const std::string& repository, http::Request request) {
  if (http::Origin::of(request.url) != origin_) {
    return client_.send(request);
  }
  std::unique_lock lock(mutex_);
  request.authorization = authorizations_[repository];
  lock.unlock();
  http::Response response = client_.send(request);
  if (response.status == 403) {
    lock.lock();
    response.credentials_trouble = credentials_ ? credentials_->trouble : "";
    return response;
  }
  if (response.status != 401 || http::Origin::of(response.url) != origin_) {
    return response;
  }
  // A token may have expired, or allow only pulling, so any request may meet a new challenge.
  lock.lock();
  const std::string fresh = answer_challenge(repository, response);
  authorizations_[repository] = fresh;
  lock.unlock();
  if (fresh != request.authorization) {
    request.authorization = fresh;
    response = client_.send(request);
  }
  // An anonymous token does not count as credentials, which matters to the hint for a refusal.
  lock.lock();
  response.authorized = response.authorized && !credentials_->authorization.empty();
  response.credentials_trouble = credentials_->trouble;
  return response;
}

std::string Registry::answer_challenge(const std::string& repository,
                                       const http::Response& refusal) {
  if (!credentials_) {
    credentials_ = http::registry_credentials(url_);
  }
  const std::string& authorization = credentials_->authorization;
  const std::string challenge = refusal.header("www-authenticate");
  if (!base::lower(challenge).starts_with("bearer") || authorization.starts_with("Bearer ")) {
    return authorization;
  }
  auto parameters = challenge_parameters(challenge);
  const std::string url = http::resolve(url_, parameters["realm"]);
  // The registry may name any token service, but not one that would expose the password.
  const http::Origin service = http::Origin::of(url);
  const bool no_less_private = origin_.is_loopback() ? service.is_loopback() : !origin_.secure;
  if (!service.secure && !no_less_private) {
    throw base::failure(fmt::format("the registry's token service {} does not use HTTPS",
                                    base::quote(http::without_secrets(url))));
  }
  // Some registries refuse a pull-only token for a repository that the first push will create.
  const auto scope =
      pushes_ ? fmt::format("repository:{}:pull,push", repository) : parameters["scope"];
  std::string form =
      fmt::format("service={}&scope={}", http::escape(parameters["service"]), http::escape(scope));
  http::Request request{.url = url, .limit = package::max_listing_bytes};
  if (const auto token = http::identity_token_in(authorization)) {
    form += "&grant_type=refresh_token&client_id=cupack&refresh_token=" + http::escape(*token);
    request.method = http::Method::post;
    request.body = form;
    request.follow_redirects = false;
  } else {
    request.url += (base::contains(url, "?") ? '&' : '?') + form;
    request.authorization = authorization;
  }
  auto response = client_.send(request);
  if (response.status == 401 || response.status == 403) {
    response.url = url_; // Credentials are filed under the registry's host, so name that one.
    response.credentials_trouble = credentials_->trouble;
  }
  if (!response.ok()) {
    throw response.error("get a token for");
  }
  return "Bearer " + token_in(response);
}

} // namespace cupack::release
