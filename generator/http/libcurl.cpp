#include "http/libcurl.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

#include <dlfcn.h>
#include <string>

namespace cupack::http {
namespace {

constexpr const char* install_hint =
    "install libcurl 7.81 or newer (libcurl4 on Debian and Ubuntu)";

template <class Function>
void find_symbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(::dlsym(library, name));
  if (function == nullptr) {
    throw base::failure(fmt::format("this libcurl has no {}", name), install_hint);
  }
}

Libcurl load_libcurl() {
  void* library = ::dlopen("libcurl.so.4", RTLD_LAZY);
  if (library == nullptr) {
    const std::string reason = ::dlerror();
    library = ::dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
    if (library == nullptr) {
      throw base::failure("cannot use the network without libcurl: " + reason, install_hint);
    }
  }
  decltype(&curl_global_init) global_init = nullptr;
  find_symbol(library, "curl_global_init", global_init);
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw base::failure("cannot start libcurl", install_hint);
  }
  Libcurl api{};
  find_symbol(library, "curl_easy_init", api.easy_init);
  find_symbol(library, "curl_easy_cleanup", api.easy_cleanup);
  find_symbol(library, "curl_easy_reset", api.easy_reset);
  find_symbol(library, "curl_easy_setopt", api.easy_setopt);
  find_symbol(library, "curl_easy_getinfo", api.easy_getinfo);
  find_symbol(library, "curl_easy_escape", api.easy_escape);
  find_symbol(library, "curl_easy_strerror", api.easy_strerror);
  find_symbol(library, "curl_multi_init", api.multi_init);
  find_symbol(library, "curl_multi_cleanup", api.multi_cleanup);
  find_symbol(library, "curl_multi_add_handle", api.multi_add_handle);
  find_symbol(library, "curl_multi_remove_handle", api.multi_remove_handle);
  find_symbol(library, "curl_multi_perform", api.multi_perform);
  find_symbol(library, "curl_multi_poll", api.multi_poll);
  find_symbol(library, "curl_multi_info_read", api.multi_info_read);
  find_symbol(library, "curl_slist_append", api.slist_append);
  find_symbol(library, "curl_slist_free_all", api.slist_free_all);
  find_symbol(library, "curl_url", api.url);
  find_symbol(library, "curl_url_cleanup", api.url_cleanup);
  find_symbol(library, "curl_url_get", api.url_get);
  find_symbol(library, "curl_url_set", api.url_set);
  find_symbol(library, "curl_free", api.free);
  return api;
}

} // namespace

const Libcurl& libcurl() {
  static const Libcurl api = load_libcurl();
  return api;
}

} // namespace cupack::http
