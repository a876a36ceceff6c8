// Stands in for libcurl, and loads the system's at the first call. With its thirty dependencies
// that takes 5 ms. It is not linked in, since it knows where the system keeps its TLS roots, and
// gets the system's security updates.
#include <curl/curl.h>
#include <dlfcn.h>

#include <cstdarg>

#include "galley/sandbox/error.hpp"

namespace {

constexpr unsigned oldest_libcurl = CURL_VERSION_BITS(7, 85, 0);

void* load_libcurl() {
  // On Debian and Ubuntu, installing git brings only the second of these.
  for (const char* name : {"libcurl.so.4", "libcurl-gnutls.so.4"}) {
    void* library = ::dlopen(name, RTLD_LAZY);
    if (library == nullptr) continue;
    auto* version =
        reinterpret_cast<decltype(&curl_version_info)>(::dlsym(library, "curl_version_info"));
    if (version != nullptr && version(CURLVERSION_NOW)->version_num >= oldest_libcurl)
      return library;
  }
  throw galley::Error(
      "libcurl 7.85 or later is not installed. Install your system's curl package.");
}

void* find_in_libcurl(const char* name) {
  static void* const library = load_libcurl();
  void* function = ::dlsym(library, name);
  if (function == nullptr) throw galley::Error("The system's libcurl lacks {}.", name);
  return function;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define FIND(name) \
  static const auto real = reinterpret_cast<decltype(&name)>(find_in_libcurl(#name))

#define FORWARD(name, parameters, arguments)       \
  auto name parameters->decltype(name arguments) { \
    FIND(name);                                    \
    return real arguments;                         \
  }

// The last argument is a long, an offset or a pointer, which 64-bit Linux passes alike.
#define FORWARD_VARIADIC(name, Key)           \
  CURLcode(name)(CURL * easy, Key key, ...) { \
    FIND(name);                               \
    va_list rest;                             \
    va_start(rest, key);                      \
    void* value = va_arg(rest, void*);        \
    va_end(rest);                             \
    return real(easy, key, value);            \
  }

// clang-format off
FORWARD_VARIADIC(curl_easy_getinfo, CURLINFO)
FORWARD_VARIADIC(curl_easy_setopt, CURLoption)
FORWARD(curl_easy_cleanup, (CURL* a), (a))
FORWARD(curl_easy_header, (CURL* a, const char* b, size_t c, unsigned d, int e, curl_header** f),
        (a, b, c, d, e, f))
FORWARD(curl_easy_init, (), ())
FORWARD(curl_easy_nextheader, (CURL* a, unsigned b, int c, curl_header* d), (a, b, c, d))
FORWARD(curl_easy_strerror, (CURLcode a), (a))
FORWARD(curl_free, (void* a), (a))
FORWARD(curl_getdate, (const char* a, const time_t* b), (a, b))
FORWARD(curl_global_init, (long a), (a))
FORWARD(curl_multi_add_handle, (CURLM* a, CURL* b), (a, b))
FORWARD(curl_multi_cleanup, (CURLM* a), (a))
FORWARD(curl_multi_info_read, (CURLM* a, int* b), (a, b))
FORWARD(curl_multi_init, (), ())
FORWARD(curl_multi_perform, (CURLM* a, int* b), (a, b))
FORWARD(curl_multi_poll, (CURLM* a, curl_waitfd* b, unsigned c, int d, int* e), (a, b, c, d, e))
FORWARD(curl_multi_remove_handle, (CURLM* a, CURL* b), (a, b))
FORWARD(curl_multi_wakeup, (CURLM* a), (a))
FORWARD(curl_slist_append, (curl_slist* a, const char* b), (a, b))
FORWARD(curl_slist_free_all, (curl_slist* a), (a))
FORWARD(curl_url, (), ())
FORWARD(curl_url_cleanup, (CURLU* a), (a))
FORWARD(curl_url_get, (CURLU* a, CURLUPart b, char** c, unsigned d), (a, b, c, d))
FORWARD(curl_url_set, (CURLU* a, CURLUPart b, const char* c, unsigned d), (a, b, c, d))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
