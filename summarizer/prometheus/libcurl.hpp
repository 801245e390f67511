#pragma once
#include <curl/curl.h>
#include <dlfcn.h>

#include <string>

#include "jobsum/core/error.hpp"

namespace jobsum::prometheus {

/// libcurl, loaded on first use. It brings some thirty libraries with it, and linking those at each start
/// took nearly half the time of a report from a stored summary, which needs none of them.
class Libcurl {
  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    void* address = library_ != nullptr ? dlsym(library_, name) : nullptr;
    if (address == nullptr) throw Error(std::string("cannot load libcurl: ") + dlerror(), Hint{"install it"});
    return reinterpret_cast<Function*>(address);
  }

  void* library_ = dlopen("libcurl.so.4", RTLD_LAZY);

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define JOBSUM_CURL(name) decltype(&curl_##name) name = find<decltype(curl_##name)>("curl_" #name)
  JOBSUM_CURL(global_init);
  JOBSUM_CURL(easy_init);
  JOBSUM_CURL(easy_cleanup);
  JOBSUM_CURL(easy_setopt);
  JOBSUM_CURL(easy_getinfo);
  JOBSUM_CURL(easy_perform);
  JOBSUM_CURL(easy_strerror);
  JOBSUM_CURL(easy_escape);
  JOBSUM_CURL(free);
  JOBSUM_CURL(slist_append);
  JOBSUM_CURL(slist_free_all);
#undef JOBSUM_CURL
};

/// Throws Error if it is not installed.
[[nodiscard]] inline const Libcurl& libcurl() {
  static const Libcurl kLibrary;
  return kLibrary;
}

}  // namespace jobsum::prometheus
