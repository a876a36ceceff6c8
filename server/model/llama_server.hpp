#pragma once

#include <memory>

#include "process/service.hpp"

namespace galley::model {

/// Owns a `llama-server` process on a loopback port, which answers only requests that carry its
/// key. Any thread may call it.
class LlamaServer {
 public:
  /// Returns the program's path, or throws how to install it.
  static std::string find_program();
  /// Sessions with the same command share a server, since each would fill the memory again.
  static std::shared_ptr<LlamaServer> share(const std::vector<std::string>& command);

  explicit LlamaServer(std::vector<std::string> command);

  /// Throws if the process ends first, and on `stop`.
  void wait_until_ready(const std::stop_token& stop) const;

  std::string url() const { return "http://127.0.0.1:" + port_; }
  const std::string& key() const { return key_; }
  bool has_ended() const { return service_.wait_for_exit().has_value(); }
  /// Says how the process ended, with its last output. Empty while it runs.
  std::string exit_message() const;

 private:
  std::string port_;
  std::string key_;
  process::HostLauncher launcher_;
  process::Service service_;
};

}  // namespace galley::model
