#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::http {

struct Response;

struct Request {
  std::string url;
  std::vector<std::string> headers;
  /// An empty body makes the request a GET.
  std::string body;
  /// If set, the request goes to the HTTP proxy at the other end of the socket that this returns.
  std::function<sandbox::Fd()> connect_to_proxy;
  /// Zero means no limit.
  std::chrono::seconds timeout{};
  /// A download follows redirects and is not decompressed. Only its first host is sent an
  /// Authorization header.
  bool is_download = false;
  /// Called before the first piece of a successful response.
  std::function<void(const Response&)> on_head;
  /// If set, this replaces GET or POST.
  std::string method;
};

struct Response {
  /// The status is 0 if no response came.
  long status = 0;
  /// Header names are in lower case.
  std::map<std::string, std::string> headers;
  /// The start of the body.
  std::string excerpt;
  /// The absolute URL that the response redirects to, if any.
  std::string redirect_url;
  /// Why the transfer did not finish.
  std::string transport_error;

  bool is_success() const { return status >= 200 && status < 300; }
  /// Returns an empty string if there is no such header.
  std::string header(const char* name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

/// An HTTP client. It owns its connections, and keeps them open. One thread at a time may call it.
class Client {
 public:
  /// Takes a piece of a successful response, and returns whether more is expected.
  using BodySink = std::function<bool(std::string_view)>;

  Client();

  /// Only a download follows redirects, which could take a key elsewhere. Returns at once on
  /// `stop`.
  Response send(const Request& request, const BodySink& sink, const std::stop_token& stop);

 private:
  /// libcurl's multi handle.
  std::unique_ptr<void, void (*)(void*)> multi_;
};

/// Returns the host and port of an http or https URL, and throws for any other.
sandbox::Destination destination_of(const std::string& url);
/// Returns an empty string if `url` is no URL.
std::string host_of(const std::string& url);
/// Removes the user name, password and query, for use in a message.
std::string printable_url(const std::string& url);

}  // namespace galley::http
