#include "http/libcurl.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

#include <dlfcn.h>

namespace cupack::http {
namespace {

constexpr const char* remedy = "install libcurl 7.81 or newer (libcurl4 on Debian and Ubuntu)";

template <class Function>
void bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(::dlsym(library, name));
  if (function == nullptr) {
    throw base::failure(fmt::format("this libcurl has no {}", name), remedy);
  }
}

Libcurl load() {
  void* library = ::dlopen("libcurl.so.4", RTLD_LAZY);
  if (library == nullptr) {
    const std::string reason = ::dlerror();
    library = ::dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
    if (library == nullptr) {
      throw base::failure("cannot use the network without libcurl: " + reason, remedy);
    }
  }
  decltype(&curl_global_init) global_init = nullptr;
  bind(library, "curl_global_init", global_init);
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw base::failure("cannot start libcurl", remedy);
  }
  Libcurl api{};
  bind(library, "curl_easy_init", api.easy_init);
  bind(library, "curl_easy_cleanup", api.easy_cleanup);
  bind(library, "curl_easy_reset", api.easy_reset);
  bind(library, "curl_easy_setopt", api.easy_setopt);
  bind(library, "curl_easy_getinfo", api.easy_getinfo);
  bind(library, "curl_easy_escape", api.easy_escape);
  bind(library, "curl_easy_strerror", api.easy_strerror);
  bind(library, "curl_multi_init", api.multi_init);
  bind(library, "curl_multi_cleanup", api.multi_cleanup);
  bind(library, "curl_multi_add_handle", api.multi_add_handle);
  bind(library, "curl_multi_remove_handle", api.multi_remove_handle);
  bind(library, "curl_multi_perform", api.multi_perform);
  bind(library, "curl_multi_poll", api.multi_poll);
  bind(library, "curl_multi_info_read", api.multi_info_read);
  bind(library, "curl_slist_append", api.slist_append);
  bind(library, "curl_slist_free_all", api.slist_free_all);
  bind(library, "curl_url", api.url);
  bind(library, "curl_url_cleanup", api.url_cleanup);
  bind(library, "curl_url_get", api.url_get);
  bind(library, "curl_url_set", api.url_set);
  bind(library, "curl_free", api.free);
  return api;
}

} // namespace

const Libcurl& libcurl() {
  static const Libcurl api = load();
  return api;
}

} // namespace cupack::http
