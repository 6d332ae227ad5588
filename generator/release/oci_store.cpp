#include "release/oci_store.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/stopwatch.hpp"
#include "package/limits.hpp"
#include "package/schema.hpp"
#include "release/index.hpp"
#include "release/registry.hpp"
#include "release/transfers.hpp"

#include <algorithm>

namespace cupack::release {
namespace {

using base::Json;

constexpr const char* manifest_type = "application/vnd.oci.image.manifest.v1+json";
constexpr const char* artifact_type = "application/vnd.cupack.release.v1";
constexpr const char* index_type = "application/vnd.cupack.index.v1+json";
constexpr const char* empty_type = "application/vnd.oci.empty.v1+json";
constexpr std::string_view empty_config = "{}";
/// A registry answers 404 for a tag whose type was not asked for, and that tag would be replaced.
constexpr const char* accept_any_manifest =
    "Accept: application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json";

std::string digest_of(const Blob& blob) { return "sha256:" + blob.sha256.hex(); }

const char* media_type(const ReleaseId& release, const Blob& blob) {
  if (blob.name == release.index_name) {
    return index_type;
  }
  if (blob.name.ends_with(archive_suffix)) {
    return "application/vnd.cupack.archive.v1.tar+zstd";
  }
  return blob.name.ends_with(sbom_suffix) ? "application/vnd.cyclonedx+json" : "text/plain";
}

Json descriptor(const char* type, const Blob& blob) {
  return Json::object({{"mediaType", type}, {"digest", digest_of(blob)}, {"size", blob.size}});
}

/// A tag cannot hold '+' or '~'.
std::string tag_of(const ReleaseId& release) {
  const auto version = base::replace_all(base::replace_all(release.version, "+", "_"), "~", "__");
  return release.variant ? fmt::format("{}-{}", version, *release.variant) : version;
}

/// Throws unless the answer is a success, adding the registry's error code if it gave one.
http::Response require_success(http::Response response, std::string_view action) {
  if (response.ok()) {
    return response;
  }
  const auto error = response.error(action);
  std::string code;
  try {
    const Json body = Json::parse(response.body);
    for (const auto& item : body.at("errors").items()) {
      code = ", " + base::printable(item.at("code").string().substr(0, 40));
    }
  } catch (const base::Error&) {
    // A proxy's page, or no body at all.
  }
  throw base::failure(error.message() + code, error.hint());
}

/// The distribution specification's [a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*, for a name in lower case.
bool is_repository_name(std::string_view name) {
  const auto separators = base::split(name, "abcdefghijklmnopqrstuvwxyz0123456789");
  return !name.empty() && base::is_alnum(name.front()) && base::is_alnum(name.back()) &&
         std::all_of(separators.begin(), separators.end(), [](std::string_view separator) {
           return separator == "." || separator == "_" || separator == "__" ||
                  separator.find_first_not_of('-') == std::string_view::npos;
         });
}

/// A proxy, or libcurl itself, may have sent the upload to its address a second time.
bool is_spent_upload(const http::Response& response) {
  return response.status == 416 ||
         (!response.ok() && base::contains(response.body, "BLOB_UPLOAD_"));
}

std::string registry_url(const std::string& scheme, const std::string& host) {
  // As Docker does, take a registry on this machine to speak plain HTTP.
  const bool plain = scheme == "oci+http" ||
                     (scheme == "oci" && http::Origin::of("https://" + host).is_loopback());
  return (plain ? "http://" : "https://") + (host == "docker.io" ? "registry-1.docker.io" : host);
}

class OciStore : public Store {
public:
  OciStore(const std::string& scheme, const std::string& host, std::string path, Access access)
      : place_(fmt::format("{}://{}", scheme, host)), path_(std::move(path)),
        registry_(registry_url(scheme, host), access == Access::write) {}

  std::string describe(const ReleaseId& release) const override {
    return fmt::format("{}/{}:{}", place_, repository(release), tag_of(release));
  }

  std::optional<std::string> read_index(const ReleaseId& release) override {
    const auto manifest = read_manifest(release);
    if (!manifest) {
      return std::nullopt;
    }
    const auto path = "blobs/sha256:" + index_digest(release, *manifest).hex();
    return require_success(send(release, path, {.limit = package::max_listing_bytes}), "fetch")
        .body;
  }

  void download(const ReleaseId& release, const Blob& blob, const base::Path& to,
                const Progress& progress) override {
    require_success(send(release, "blobs/" + digest_of(blob),
                         {.save_to = to, .limit = blob.size, .progress = progress}),
                    "fetch " + blob.name + " from");
  }

  bool publish(const Upload& upload, base::Reporter& reporter) override {
    std::vector<http::Transfer> transfers;
    transfers.reserve(upload.blobs.size());
    for (const auto& blob : upload.blobs) {
      transfers.push_back({blob.name, blob.size, [&](const Progress& progress) {
                             return push(
                                 upload.release, blob,
                                 {.body_file = upload.folder / blob.name, .progress = progress});
                           }});
    }
    const auto sent = http::run_transfers(transfers, "sent", reporter);
    auto blobs = upload.blobs;
    push(upload.release, blobs.emplace_back(upload.index()), {.body = upload.index_text});
    tag(upload.release, blobs);
    return sent > 0 || !upload.published;
  }

private:
  /// Makes the release visible. `blobs` are in the registry, and end with the index.
  void tag(const ReleaseId& release, const std::vector<Blob>& blobs) {
    const Blob config{"", empty_config.size(), base::Sha256::of(empty_config)};
    push(release, config, {.body = empty_config});
    Json layers = Json::array();
    for (const auto& blob : blobs) {
      layers.push(
          descriptor(media_type(release, blob), blob)
              .set("annotations", Json::object({{"org.opencontainers.image.title", blob.name}})));
    }
    const std::string manifest =
        Json::object({{"schemaVersion", 2},
                      {"mediaType", manifest_type},
                      {"artifactType", artifact_type},
                      {"config", descriptor(empty_type, config)},
                      {"layers", std::move(layers)},
                      {"annotations",
                       Json::object({{"org.opencontainers.image.version", release.version}})}})
            .dump();
    const auto is_tagged = [&] {
      const auto theirs = read_manifest(release);
      if (theirs && index_digest(release, *theirs) != blobs.back().sha256) {
        throw already_published(describe(release));
      }
      return theirs.has_value();
    };
    // Few registries honour the condition, so look just before, and again after.
    const base::Stopwatch clock;
    if (is_tagged()) {
      return;
    }
    auto response =
        send(release, "manifests/" + tag_of(release),
             {.method = http::Method::put,
              .headers = {fmt::format("Content-Type: {}", manifest_type), "If-None-Match: *"},
              .body = manifest,
              .limit = package::max_listing_bytes});
    wait_for_rivals(clock.elapsed_ms());
    if (!is_tagged()) {
      require_success(std::move(response), "upload");
    }
  }

  std::string repository(const ReleaseId& release) const {
    const std::string name = base::lower(release.name);
    if (!is_repository_name(name)) {
      throw base::usage_error(
          fmt::format("the package's name {} cannot be a repository's name",
                      base::quote(release.name)),
          "a registry wants a letter or digit at both ends and around each '.', '_' or '-'; "
          "rename the package, or publish it to a folder or a web server");
    }
    return path_ + name;
  }

  http::Response send(const ReleaseId& release, const std::string& path, http::Request request) {
    request.url = fmt::format("{}/v2/{}/{}", registry_.url(), repository(release), path);
    return registry_.send(repository(release), std::move(request));
  }

  std::optional<std::string> read_manifest(const ReleaseId& release) {
    auto response = send(release, "manifests/" + tag_of(release),
                         {.headers = {accept_any_manifest}, .limit = package::max_listing_bytes});
    return response.status == 404
               ? std::nullopt
               : std::optional(require_success(std::move(response), "fetch").body);
  }

  base::Sha256 index_digest(const ReleaseId& release, const std::string& manifest) const {
    try {
      const Json json = Json::parse(manifest);
      for (const auto& layer : json.at("layers").items()) {
        if (layer.at("mediaType").string() == index_type) {
          return package::read_digest(
              base::replace_all(layer.at("digest").string(), "sha256:", ""));
        }
      }
    } catch (const base::Error&) {
      // Some other kind of artifact.
    }
    throw base::failure(
        fmt::format("{} exists, but is not a cupack release", base::quote(describe(release))),
        "check the URL, or choose another repository");
  }

  /// An upload's address takes one attempt, so each begins with a new one.
  bool push(const ReleaseId& release, const Blob& blob, http::Request request) {
    request.method = http::Method::put;
    request.headers = {"Content-Type: application/octet-stream"};
    request.resend_if_cut = false;
    request.limit = package::max_listing_bytes;
    for (unsigned attempt = 0;; ++attempt) {
      if (send(release, "blobs/" + digest_of(blob), {.method = http::Method::head}).ok()) {
        return attempt > 0;
      }
      const auto started =
          require_success(send(release, "blobs/uploads/",
                               {.method = http::Method::post, .limit = package::max_listing_bytes}),
                          "start an upload to");
      request.url = http::resolve(started.url, started.header("location"));
      request.url += fmt::format("{}digest={}", base::contains(request.url, "?") ? '&' : '?',
                                 http::escape(digest_of(blob)));
      http::Response response;
      try {
        response = registry_.send(repository(release), request);
      } catch (const base::Error& error) {
        if (error.kind() != base::ErrorKind::failed || !registry_.wait_to_retry(attempt)) {
          throw;
        }
        continue;
      }
      if (!is_spent_upload(response) || !registry_.wait_to_retry(attempt)) {
        require_success(std::move(response), "upload to");
        return true;
      }
    }
  }

  std::string place_;
  std::string path_; ///< Empty, or ending in '/'.
  Registry registry_;
};

} // namespace

std::unique_ptr<Store> open_oci_store(const std::string& scheme, const std::string& place,
                                      Access access) {
  const auto words = base::split(place, "/");
  std::string path;
  for (std::size_t i = 1; i < words.size(); ++i) {
    path += base::lower(words[i]) + '/';
  }
  if (words.empty() || base::contains(place, "@") ||
      !std::all_of(words.begin() + 1, words.end(),
                   [](std::string_view word) { return is_repository_name(base::lower(word)); })) {
    throw base::usage_error(fmt::format("{} is not a place in a registry",
                                        base::quote(http::without_secrets(scheme + "://" + place))),
                            "write oci://HOST/PATH with no user, tag or digest; the package's name "
                            "and version are added");
  }
  return std::make_unique<OciStore>(scheme, std::string(words[0]), path, access);
}

} // namespace cupack::release
