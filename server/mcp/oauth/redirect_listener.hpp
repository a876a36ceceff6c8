#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "galley/sandbox/fd.hpp"

namespace galley::mcp::oauth {

/// The loopback port that the browser returns to. It belongs to one thread.
class RedirectListener {
 public:
  struct Page {
    bool is_success = false;
    /// Plain text.
    std::string text;
  };
  /// Takes the path and query that the browser asks for.
  using Handler = std::function<Page(const std::string& target)>;

  /// Listens at `url`, or on a free port if that is empty.
  explicit RedirectListener(std::string url);

  const std::string& url() const { return url_; }
  /// Answers requests until `stop`, and then closes the port.
  void serve(const Handler& handler, const std::stop_token& stop);

 private:
  std::string url_;
  sandbox::Fd socket_;
};

}  // namespace galley::mcp::oauth
