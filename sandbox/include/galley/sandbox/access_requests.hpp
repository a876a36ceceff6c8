#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>

#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// A command wants one of the user's SSH keys to sign a login.
struct SshLogin {
  /// This is the key's file, or else its comment in the user's agent.
  std::string key;
  std::string key_fingerprint;
  /// The command chose this text.
  std::string account;
  /// This is the fingerprint of the only host that can use the signature. It is empty if the
  /// command has not proved which host that is.
  std::string host_fingerprint;
  /// The user's `known_hosts` has this name for that fingerprint. It is empty if none was found.
  std::string host;
};

/// A connection to a host that is not allowed, or the use of a key.
using AccessRequest = std::variant<Destination, SshLogin>;

/// The requests for which commands wait until the user has decided. They are answered one at a
/// time, and fail at once while no `Answerer` exists. Any thread may use it.
class AccessRequests {
 public:
  enum class State : std::uint8_t {
    waiting,
    allowed,
    /// The user has said no.
    refused,
    /// Nobody could be asked.
    unasked,
    /// The last `Answerer` left before the request was answered.
    withdrawn,
  };
  /// Whoever waits polls this, so the queue never refers to a connection that may be gone.
  using Ticket = std::shared_ptr<const std::atomic<State>>;
  static constexpr std::chrono::milliseconds poll_interval{10};

  /// Answers requests on a thread of its own, for as long as it lives.
  class Answerer {
   public:
    /// Must not throw. It returns `waiting` once it is stopped, which leaves the request to others.
    using Decide = std::function<State(const AccessRequest&, const std::stop_token&)>;

    Answerer(AccessRequests& requests, Decide decide);
    ~Answerer();
    Answerer(const Answerer&) = delete;
    Answerer& operator=(const Answerer&) = delete;

   private:
    AccessRequests& requests_;
    std::jthread thread_;
  };

  /// Connections to one destination share a ticket, which outlasts a client that gives up.
  Ticket submit(AccessRequest request);
  /// Returns how long requests have been open with an `Answerer`, in all.
  std::chrono::nanoseconds time_spent_asking() const;
  /// Returns the destinations whose requests were withdrawn since the last call.
  std::vector<Destination> take_withdrawn();

  /// Records why SSH could not use a key, which the agent's protocol has no way to say.
  void report_ssh_failure(const std::string& reason);
  std::vector<std::string> take_ssh_failures();
  /// Records that a key has signed a login to one of `Command::ssh_servers`.
  void report_server_login(const std::string& name);
  std::vector<std::string> take_server_logins();

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    AccessRequest request;
    std::shared_ptr<std::atomic<State>> state;
  };

  void answer_until(const std::stop_token& stop, const Answerer::Decide& decide);
  void remove_answerer();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Entry> waiting_;
  size_t answerers_ = 0;
  /// This is set while the first of `waiting_` is with an `Answerer`.
  std::optional<Clock::time_point> asking_since_;
  std::chrono::nanoseconds time_spent_{0};
  std::vector<Destination> withdrawn_;
  std::vector<std::string> ssh_failures_;
  std::vector<std::string> server_logins_;
};

}  // namespace galley::sandbox
