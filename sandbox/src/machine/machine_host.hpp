#pragma once

#include <sys/types.h>

#include <list>
#include <mutex>

#include "galley/sandbox/open_paths.hpp"
#include "machine/connection.hpp"
#include "machine/machine_mounts.hpp"
#include "network/command_loopback.hpp"

namespace galley::sandbox {

/// Owns a sandbox's machine over all its starts and stops. Any thread may use it.
class MachineHost final : public Machine, public RemoteLoopback {
 public:
  /// Throws if the draft is not a mirror.
  MachineHost(const DraftBackend& draft, const Policy& policy);

  const MachineDriver& driver() const override { return *options_.driver; }
  bool stop_if_idle() override;
  std::optional<MachineUsage> usage() override;

  bool listen(Port port, Acceptor acceptor) override;
  void stop_listening(Port port) override;
  Fd connect(Port port) override;

  /// Starts the machine first if it is stopped, or if it lacks a folder that the command needs.
  Outcome run(const LaunchContext& context, const Command& command, const OutputSink& output,
              const std::stop_token& stop);
  OpenPaths open_paths();

 private:
  using Connection = std::shared_ptr<MachineConnection>;

  struct Listener {
    std::optional<wire::Id> id;
    Acceptor acceptor;
  };
  struct User {
    /// A server that only answers requests is started again by whoever needs it.
    bool can_be_interrupted = false;
    std::stop_source interruption;
  };
  class Use;

  Connection current_connection() const;
  Connection ready_connection() const;
  Connection connection_for(const MachineMounts& mounts, const Policy& policy, Use& use,
                            const std::stop_token& stop);
  bool can_serve(const MachineConnection& connection, const MachineMounts& mounts,
                 const Limits& limits);
  std::vector<Share> shares_still_in_place() const;
  bool is_in_use() const;
  void start(const MachineMounts& mounts, const Limits& limits);
  void stop_now();
  static bool open_listener(MachineConnection& connection, Port port, Listener& listener);
  void write_stand_ins(const Policy& policy);

  const MachineOptions options_;
  const Environment user_environment_;
  const Tree home_;
  LentFiles lent_;

  /// This is held while the machine starts or stops, and guards the three fields after it.
  std::mutex changing_;
  std::vector<Share> shares_;
  /// This has the device and the inode that each share's path had when the machine started.
  std::map<std::string, std::pair<dev_t, ino_t>> shared_folders_;
  std::map<std::string, std::string> written_stand_ins_;

  /// This is held while listeners are opened or closed, and guards the two fields after it.
  std::mutex listening_;
  std::map<Port, Listener> listeners_;
  /// Whether the machine that is running now has been given the listeners.
  bool has_listeners_ = false;

  /// Guards the fields after it. Only a holder of `changing_` changes the connection.
  mutable std::mutex mutex_;
  std::condition_variable user_left_;
  std::list<User> users_;
  Connection connection_;
};

}  // namespace galley::sandbox
