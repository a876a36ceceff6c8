#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "galley/sandbox/command.hpp"

/// A _machine_ is a container or a VM in which a sandbox's commands run. A `MachineDriver` starts
/// it with the _executor_ inside, a static program that starts each command on Galley's behalf.
namespace galley::sandbox {

/// The executor expects share number N of `MachineSpec::shares` at this path, followed by "/N".
inline constexpr std::string_view machine_shares_folder = "/.galley/shares";

/// A folder of this computer that the executor can show to commands.
struct Share {
  std::string path;
  bool is_writable = false;
  /// Commands have this share as `/tmp`, and nothing in it has to last.
  bool is_temp = false;

  bool operator==(const Share&) const = default;
};

/// What a driver needs to start a machine once.
struct MachineSpec {
  /// This is the path of the executor's program on this computer.
  std::string executor;
  std::vector<Share> shares;
  Limits limits;
  /// The driver may keep files here between starts. Commands cannot reach it.
  std::string state_folder;
};

class MachineDriver {
 public:
  virtual ~MachineDriver() = default;

  /// Returns `Confiner::container` or `Confiner::vm`.
  virtual Confiner kind() const = 0;
  /// Returns a phrase for the user, such as "container (podman, debian:12)".
  virtual std::string describe() const = 0;
  /// Runs the machine, with the executor reading and writing the socket `stream`, and returns once
  /// it has ended. The executor ends when that socket closes, and `stop` is requested if the
  /// machine outlives it. Throws, naming the fix, if the machine cannot start.
  virtual void run(const MachineSpec& spec, int stream, const std::stop_token& stop) = 0;
};

struct MachineOptions {
  std::shared_ptr<MachineDriver> driver;
  /// This folder keeps the machine between starts.
  std::string folder;
  /// Commands have this folder as their home. If it is empty, they have one inside `folder`.
  std::string home;

  std::string home_folder() const { return home.empty() ? folder + "/home" : home; }
  std::string state_folder() const { return folder + "/state"; }
};

/// What a running machine's commands use together.
struct MachineUsage {
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
  /// This is the processor time that commands have used since the machine started.
  std::chrono::milliseconds cpu_time{0};
  /// Commands can run on this many processors.
  std::uint64_t cpus = 0;
};

/// A sandbox's machine, which starts when a command first needs it. Any thread may call it.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual const MachineDriver& driver() const = 0;
  /// Stops the machine unless a command is running. Returns whether it is now stopped.
  virtual bool stop_if_idle() = 0;
  /// Returns nothing while the machine is stopped.
  virtual std::optional<MachineUsage> usage() = 0;
};

/// Returns the bytes of the executor's program. Throws on a system for which there is none.
std::string_view executor_program();

struct ContainerOptions {
  /// This is "podman" or "docker". If it is empty, the first of them on `PATH` is used.
  std::string engine;
  /// The engine's name for an OCI runtime, such as "runsc". It may be empty.
  std::string oci_runtime;
  std::string image;
  /// The engine runs with this environment.
  Environment environment;
};

/// Returns the path of the engine's program. Throws, naming the fix, if it is not installed.
std::string find_container_engine(const ContainerOptions& options);
std::shared_ptr<MachineDriver> container_driver(ContainerOptions options);

/// Removes what a stopped machine keeps outside its `MachineOptions::folder`. Call it before
/// deleting that folder. It does nothing for a folder that holds no container. Throws if the
/// container's engine is down.
void discard_machine(const std::string& folder);

}  // namespace galley::sandbox
