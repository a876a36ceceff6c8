#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/environment.hpp"
#include "linux/binding.hpp"
#include "linux/seccomp/installation.hpp"

/// What Galley says to the executor under bubblewrap. For each command, a resident launcher gets a
/// `Setup` and a new socket, with which it starts that command's process 1. On that socket Galley
/// gets an empty `Report` when the process is ready, sends a `Request`, and gets the last `Report`.
/// So a command's arguments, variables and descriptors never pass through the launcher.
namespace galley::sandbox::launcher {

/// The executor gets one of these as its argument.
inline constexpr std::string_view resident_mode = "launcher";
inline constexpr std::string_view single_mode = "command";

/// The executor finds its socket and its own program under these numbers.
inline constexpr int socket_fd = 3;
inline constexpr int program_fd = 4;
/// For a single command, bubblewrap copies the program to this path, and the program removes it.
/// That is slower than starting it from memory, which AppArmor or `vm.memfd_noexec` may forbid.
inline constexpr const char* single_program_path = "/dev/galley-launcher";

/// The sources of covers wait here, where each command's own shared memory hides them.
inline constexpr const char* cover_sources_folder = "/dev/shm";

struct Packet {
  std::string bytes;
  std::vector<Fd> fds;
  /// The sender's process id, if the receiving socket has SO_PASSCRED.
  int sender = 0;
};

/// False leaves `errno` set.
bool send_packet(const Fd& socket, std::string_view bytes, const std::vector<int>& fds = {});
/// Returns nothing once the other side is gone.
std::optional<Packet> receive_packet(const Fd& socket);

/// What a command's process 1 needs to know before the command is known.
struct Setup {
  std::optional<SeccompProgram> supervising_filter;
  std::optional<SeccompProgram> fallback_filter;
  bool is_filter_required = false;
  /// These are the ids that Galley has.
  std::uint64_t user = 0;
  std::uint64_t group = 0;

  static Setup with(const CommandFilters& filters);
  CommandFilters filters() const;
  std::string encode() const;
  static Setup decode(std::string_view bytes);
};

/// It comes with the command's descriptors, in order.
struct Request {
  std::vector<std::string> arguments;
  Environment variables;
  std::string folder;
  /// A relative source lies in `cover_sources_folder`.
  std::vector<Binding> covers;
  std::uint64_t cpu_seconds = 0;

  std::string encode() const;
  static Request decode(std::string_view bytes);
};

/// The first one comes with its sender's pidfd, and then the supervisor's descriptor, if any.
struct Report {
  /// This says why the command was not run.
  std::string failure;
  int status = 0;
  bool left_processes = false;

  std::string encode() const;
  static Report decode(std::string_view bytes);
};

}  // namespace galley::sandbox::launcher
