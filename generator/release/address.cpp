#include "release/address.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "http/url.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"
#include "release/fetcher.hpp"
#include "release/file_names.hpp"

namespace cupack::release {
namespace {

Source open_lone_archive(Store& store, const Address& address, const std::string& shown,
                         const package::Trust& trust, base::Reporter& reporter) {
  // Without an index its digest is unknown, so the cache could not find it again.
  const auto folder = std::make_shared<base::TempFolder>();
  const base::Path file = folder->path() / "archive";
  std::uint64_t reported = 0;
  store.download({}, {address.name, package::max_package_bytes}, file, [&](std::uint64_t bytes) {
    if (constexpr std::uint64_t step = 1'000'000; bytes >= reported + step) {
      reporter.status("fetched " + base::human_size(reported = bytes));
    }
  });
  auto source = Source::open_archives({{.path = file, .label = shown}}, nullptr, trust);
  source.fetch_with([folder](const package::Parts&) {});
  return source;
}

/// A tag that is no version, such as "latest", may stand for any.
void check_tag(const Store& store, const ReleaseId& asked, const Index& index) {
  const auto held = release_id(index.name, index.version, index.variant);
  if (base::is_digit(asked.version.front()) ? store.describe(held) != store.describe(asked)
                                            : base::lower(held.name) != base::lower(asked.name)) {
    throw base::untrusted(fmt::format("it is named as another release, but holds {}", index.stem()),
                          "get the package that was asked for");
  }
}

PublishedRelease find_release(std::shared_ptr<Store> store, const Address& address) {
  const ReleaseId asked = address.tag ? ReleaseId{.name = address.name, .version = *address.tag}
                                      : ReleaseId{.index_name = address.name};
  const std::string where = base::quote(store->describe(asked));
  const auto text = store->read_index(asked);
  if (!text) {
    throw base::failure(
        fmt::format("no release is published there: {} was not found (HTTP 404)", where),
        "check the address: 'cupack publish' prints it");
  }
  try {
    Index index = read_index(*text);
    if (address.tag) {
      check_tag(*store, asked, index);
    } else {
      check_file_name(address.name, {.name = index.name, .version = index.version});
    }
    return {std::move(store), asked, std::move(index)};
  } catch (const base::Error& error) {
    throw error.within(where);
  }
}

} // namespace

bool is_address(std::string_view text) { return http::scheme_of(text).has_value(); }

Address Address::parse(const std::string& url) {
  auto [store, name] = http::split_url(url);
  const auto scheme = http::scheme_of(url).value_or("");
  if (const auto colon = name.find(':'); scheme.starts_with("oci") && colon != std::string::npos) {
    Address address{store, name.substr(0, colon), name.substr(colon + 1)};
    if (package::is_valid_name(address.name) && package::is_valid_version(*address.tag)) {
      return address;
    }
  }
  if ((scheme == "http" || scheme == "https") && !base::contains(name, "/") &&
      (name.ends_with(index_suffix) || name.ends_with(archive_suffix))) {
    return {store, name};
  }
  throw base::usage_error(
      fmt::format("{} is not a release's address", base::quote(http::without_secrets(url))),
      "write https://HOST/PATH/NAME-VERSION.index.json or oci://HOST/PATH/NAME:VERSION");
}

Source open_address(const std::string& url, const package::Trust& trust, base::Reporter& reporter,
                    Downloads downloads) {
  if (const auto path = http::folder_named_by(url)) {
    return Source::open(*path, trust, reporter);
  }
  const auto address = Address::parse(url);
  const std::shared_ptr<Store> store = Store::open(address.store, "");
  if (!address.tag && !address.name.ends_with(index_suffix)) {
    return open_lone_archive(*store, address, http::without_secrets(url), trust, reporter);
  }
  const auto published = std::make_shared<PublishedRelease>(find_release(store, address));
  package::Parts listed;
  for (const auto& archive : published->index.archives) {
    listed.insert(archive.parts.begin(), archive.parts.end());
  }
  const auto cache = downloads == Downloads::cached ? base::user_cache_folder() : std::nullopt;
  const auto fetcher = std::make_shared<Fetcher>(FetchOptions{cache}, reporter);
  const auto fetch = [fetcher, published, listed](package::Parts parts) {
    std::erase_if(parts, [&](const std::string& part) { return !listed.contains(part); });
    fetcher->fetch({{published.get(), std::move(parts)}});
  };
  fetch({std::string(package::common_part)});
  auto source = fetcher->open({published.get(), listed}, trust);
  source.fetch_with(fetch);
  return source;
}

} // namespace cupack::release
