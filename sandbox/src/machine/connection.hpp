#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "galley/sandbox/machine.hpp"
#include "machine/multiplexer.hpp"

namespace galley::sandbox {

struct SocketPair {
  Fd near;
  Fd far;

  static SocketPair open();
};

/// One run of a machine, from its start to its stop, and the link to its executor. Any thread may
/// use it.
class MachineConnection {
 public:
  /// Returns the socket for a connection that the executor has accepted. It must not wait.
  using Acceptor = std::function<Fd()>;

  /// Starts the machine, without waiting for it.
  MachineConnection(MachineDriver& driver, MachineSpec spec);
  ~MachineConnection() { shut_down(); }

  /// Returns once the machine has ended. One thread at a time may call it.
  void shut_down();

  const MachineSpec& spec() const { return spec_; }
  /// Returns false on `stop`. Throws the driver's error if the machine does not start. One that
  /// takes longer than `limit` is ended. The default leaves an engine time to pull a large image.
  bool wait_until_ready(const std::stop_token& stop,
                        std::chrono::minutes limit = std::chrono::minutes(30));
  bool is_ready() const;
  bool has_ended() const;
  /// Closes the link, which ends the machine.
  void cut_off() const;

  /// Returns the first of `count` unused ids.
  wire::Id reserve(wire::Id count = 1);
  void send(wire::Kind kind, wire::Id id, std::string_view body = "");
  /// Returns nothing if the machine ends, or does not answer for seconds.
  std::optional<std::string> ask(wire::Kind kind, wire::Id id, std::string_view body = "");
  /// Returns this side's socket for a stream. Call it before the message that makes the other side.
  Fd open_stream(wire::Id id);
  void abandon_stream(wire::Id id);

  /// Keeps the messages for `id`, and sends a byte to `wakeup` for each, and at the machine's end.
  void subscribe(wire::Id id, int wakeup);
  std::deque<wire::Message> take_messages(wire::Id id);
  void accept_for(wire::Id id, Acceptor acceptor);
  /// Undoes `subscribe` and `accept_for`.
  void forget(wire::Id id);

  /// Listens on the machine's loopback, and gives `take` a socket for each connection. Returns the
  /// listener's id, or nothing if the port is in use.
  std::optional<wire::Id> listen(Port port, std::function<void(Fd)> take);
  void stop_listening(wire::Id id);
  /// The result is invalid if nothing listens on that port of the machine's loopback.
  Fd dial(Port port);

 private:
  struct Subscription {
    int wakeup = -1;
    std::deque<wire::Message> messages;
  };

  void run_machine(const std::stop_token& stop);
  void serve_link(const std::stop_token& stop);
  void handle(const wire::Message& message);
  void accept(const wire::Message& message);
  void end(const std::string& failure);

  MachineDriver& driver_;
  const MachineSpec spec_;
  SocketPair stream_ = SocketPair::open();
  SocketPair wake_ = SocketPair::open();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  wire::Multiplexer link_;
  std::map<wire::Id, Subscription> subscriptions_;
  std::map<wire::Id, Acceptor> acceptors_;
  wire::Id next_id_ = 1;
  bool is_ready_ = false;
  bool is_link_closed_ = false;
  bool has_driver_returned_ = false;
  std::string failure_;

  std::jthread link_thread_;
  std::jthread machine_thread_;
};

}  // namespace galley::sandbox
