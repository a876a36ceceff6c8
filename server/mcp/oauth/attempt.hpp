#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "base/countdown.hpp"
#include "base/synchronized.hpp"
#include "mcp/oauth/address.hpp"
#include "mcp/oauth/discovery.hpp"
#include "mcp/oauth/login_file.hpp"
#include "mcp/oauth/redirect_listener.hpp"

namespace galley::mcp::oauth {

/// Throws, saying why, unless `can_log_in`.
void require_login_support(const config::McpServer& server);

/// One try at logging in. It owns a thread that waits for the browser to return, and stores the
/// login then. Any thread may call it.
class Attempt {
 public:
  /// Finds the authorization server, and registers with it.
  Attempt(config::McpServer server, const std::stop_token& stop);
  ~Attempt();
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  /// The sentence that leads up to `address`.
  std::string login_prompt() const;
  /// Where the user logs in.
  const std::string& address() const { return address_; }
  /// Takes the address that the browser was sent to at the end. Throws if it belongs to no or
  /// another attempt, which leaves this one waiting.
  void finish(std::string_view redirect);
  /// Fires once the attempt has succeeded, failed or run out of time.
  std::stop_token ended() const { return ended_.get_token(); }
  /// Returns true once the user is logged in, and false on `stop`. Throws if the attempt fails.
  bool wait(const std::stop_token& stop);

 private:
  void prepare(const std::stop_token& stop);
  void redeem(Fields& answer);
  void end(std::string failure);
  void serve_browser();

  const config::McpServer server_;
  const std::string state_;
  const std::string verifier_;
  RedirectListener listener_;
  Authority authority_;
  Login login_;
  std::string address_;

  /// Held while a code is redeemed, since a code that is sent twice cancels its tokens.
  std::mutex redeeming_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// This is set at the end, and is empty for a success.
  std::optional<std::string> failure_;
  std::stop_source ended_;
  Countdown time_limit_;
  std::jthread thread_;
};

/// The latest attempt for each server's name.
using Attempts = Synchronized<std::map<std::string, std::shared_ptr<Attempt>>>;

}  // namespace galley::mcp::oauth
