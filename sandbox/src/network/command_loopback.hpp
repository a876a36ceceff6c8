#pragma once

#include <functional>

#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// The loopback of a container or a VM, in which this process cannot open sockets itself.
class RemoteLoopback {
 public:
  /// Takes a socket for each connection. It runs on another thread, and must not wait.
  using Acceptor = std::function<void(Fd)>;

  virtual ~RemoteLoopback() = default;

  /// Listens there, also after each restart. Returns false if the port is in use.
  virtual bool listen(Port port, Acceptor acceptor) = 0;
  virtual void stop_listening(Port port) = 0;
  /// The result is invalid if nothing listens on the port.
  virtual Fd connect(Port port) = 0;
};

/// Where commands have their loopback. With neither member, they share this machine's.
struct CommandLoopback {
  NamespaceFds namespaces;
  RemoteLoopback* remote = nullptr;

  bool is_own() const { return remote != nullptr || namespaces.network >= 0; }
};

}  // namespace galley::sandbox
