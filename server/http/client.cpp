#include "http/client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <optional>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::http {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long connect_timeout_s = 20;
/// A local model can take minutes to read a long prompt.
constexpr long silence_timeout_s = 600;
/// How long to wait for the end of a response that is no longer needed, to reuse its connection.
constexpr auto closing_timeout = std::chrono::milliseconds(500);
constexpr size_t excerpt_limit = size_t{16} * 1024;
constexpr long redirect_limit = 10;

/// A loopback host bypasses the user's proxy, which would look for it on its own machine.
bool is_loopback(const std::string& host) {
  try {
    return sandbox::Destination::parse(host).is_loopback();
  } catch (const Error&) {
    return false;
  }
}

class Transfer {
 public:
  Transfer(CURLM* multi, const Request& request, const Client::BodySink& sink)
      : multi_(multi), request_(request), sink_(sink) {
    for (const std::string& header : request.headers) {
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    configure(request);
    curl_multi_add_handle(multi_, easy_.get());
  }
  ~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  Response run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_); });
    int running = 1;
    while (!stop.stop_requested() && (!deadline_ || Clock::now() < *deadline_)) {
      if (curl_multi_perform(multi_, &running) != CURLM_OK || running == 0) break;
      curl_multi_poll(multi_, nullptr, 0, deadline_ ? 50 : 1000, nullptr);
    }
    if (sink_failure_) std::rethrow_exception(sink_failure_);
    int remaining = 0;
    const CURLMsg* message = curl_multi_info_read(multi_, &remaining);
    if (message != nullptr && message->data.result != CURLE_OK) {
      response_.transport_error =
          error_[0] != 0 ? error_.data() : curl_easy_strerror(message->data.result);
    }
    read_head();
    if (request_.connect_to_proxy) read_proxy_error();
    return std::move(response_);
  }

 private:
  template <typename T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  void configure(const Request& request) {
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (request.is_download) {
      set(CURLOPT_FOLLOWLOCATION, 1L);
      set(CURLOPT_MAXREDIRS, redirect_limit);
      set(CURLOPT_REDIR_PROTOCOLS_STR, request.url.starts_with("https:") ? "https" : "http,https");
    } else if (request.body.empty()) {
      set(CURLOPT_ACCEPT_ENCODING, "");
    } else {
      set(CURLOPT_POSTFIELDS, request.body.data());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    }
    if (!request.method.empty()) set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (is_loopback(host_of(request.url))) set(CURLOPT_PROXY, "");
    if (request.connect_to_proxy) use_proxy(request.connect_to_proxy());
    if (const char* bundle = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, bundle);
    set(CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
    set(CURLOPT_USERAGENT, "galley/" GALLEY_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_CONNECTTIMEOUT, connect_timeout_s);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, silence_timeout_s);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
  }

  /// The address is never dialled: libcurl is handed the socket instead.
  void use_proxy(sandbox::Fd socket) {
    proxy_socket_ = std::move(socket);
    set(CURLOPT_PROXY, "http://127.0.0.1:1");
    set(CURLOPT_NOPROXY, "");
    set(CURLOPT_OPENSOCKETDATA, &proxy_socket_);
    set(
        CURLOPT_OPENSOCKETFUNCTION, +[](void* fd, curlsocktype, curl_sockaddr*) {
          return static_cast<sandbox::Fd*>(fd)->release();
        });
    set(
        CURLOPT_SOCKOPTFUNCTION,
        +[](void*, curl_socket_t, curlsocktype) { return CURL_SOCKOPT_ALREADY_CONNECTED; });
  }

  void read_head() {
    const char* redirect_url = nullptr;
    curl_easy_getinfo(easy_.get(), CURLINFO_REDIRECT_URL, &redirect_url);
    if (redirect_url != nullptr) response_.redirect_url = redirect_url;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, header)) != nullptr) {
      const std::string name = lower_case(header->name);
      std::string& value = response_.headers[name];
      // A server may send each of its challenges in a header of its own.
      const bool continues_list = name == "www-authenticate" && header->index > 0;
      value = continues_list ? fmt::format("{}, {}", value, header->value) : header->value;
    }
  }

  void read_proxy_error() {
    curl_header* header = nullptr;
    if (curl_easy_header(easy_.get(), "Galley-Proxy-Error", 0, CURLH_HEADER | CURLH_CONNECT, -1,
                         &header) == CURLHE_OK)
      response_.transport_error = header->value;
  }

  void take(std::string_view piece) {
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
    if (request_.on_head && response_.is_success() && response_.excerpt.empty()) {
      read_head();
      request_.on_head(response_);
    }
    response_.excerpt += piece.substr(0, excerpt_limit - response_.excerpt.size());
    if (deadline_) return;
    const bool wants_more =
        response_.is_success() ? sink_(piece) : response_.excerpt.size() < excerpt_limit;
    if (!wants_more) deadline_ = Clock::now() + closing_timeout;
  }

  /// No exception may pass through libcurl.
  static size_t on_body(char* bytes, size_t /*one*/, size_t size, void* context) {
    auto* self = static_cast<Transfer*>(context);
    try {
      self->take({bytes, size});
      return size;
    } catch (...) {
      self->sink_failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  CURLM* multi_;
  const Request& request_;
  const Client::BodySink& sink_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
  sandbox::Fd proxy_socket_;
  Response response_;
  std::optional<Clock::time_point> deadline_;
  std::exception_ptr sink_failure_;
};

using Url = std::unique_ptr<CURLU, void (*)(CURLU*)>;

/// Returns null if the text is no URL.
Url parse_url(const std::string& text) {
  Url url(curl_url(), curl_url_cleanup);
  if (text.find('\0') != std::string::npos ||
      curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
    url.reset();
  return url;
}

std::string part_of(const Url& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, flags);
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

CURLM* make_multi() {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_multi_init();
}

}  // namespace

Client::Client() : multi_(make_multi(), [](void* multi) { curl_multi_cleanup(multi); }) {}

Response Client::send(const Request& request, const BodySink& sink, const std::stop_token& stop) {
  return Transfer(multi_.get(), request, sink).run(stop);
}

sandbox::Destination destination_of(const std::string& url) {
  const Url parts = parse_url(url);
  const std::string scheme = parts ? part_of(parts, CURLUPART_SCHEME) : "";
  if (scheme != "http" && scheme != "https") throw Error("{} is not an http or https URL.", url);
  try {
    return sandbox::Destination::parse(part_of(parts, CURLUPART_HOST) + ":" +
                                       part_of(parts, CURLUPART_PORT, CURLU_DEFAULT_PORT));
  } catch (const Error&) {
    throw Error("{} has no usable host. Write a name in ASCII.", url);
  }
}

std::string host_of(const std::string& url) {
  const Url parts = parse_url(url);
  return parts ? part_of(parts, CURLUPART_HOST) : "";
}

std::string printable_url(const std::string& url) {
  const Url parts = parse_url(url);
  if (!parts) return url;
  for (const CURLUPart secret : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY}) {
    curl_url_set(parts.get(), secret, nullptr, 0);
  }
  return part_of(parts, CURLUPART_URL);
}

}  // namespace galley::http
