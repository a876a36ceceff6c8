#include "machine/machine_request.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>

#include "galley/sandbox/paths.hpp"
#include "job_control.hpp"
#include "machine/machine_mounts.hpp"

namespace galley::sandbox {
namespace {

/// Only the agent that the sandbox itself has started for a command lies in this variable's folder.
constexpr const char* ssh_folder_variable = "SANDBOX_SSH";

/// Commands can write the socket's folder, so a link there must not lead to the user's own agent.
Fd connect_without_links([[maybe_unused]] const std::string& temp,
                         [[maybe_unused]] const std::string& path) {
#ifdef O_PATH
  const Fd folder = ReadOnlyTree(temp).open_folder(parent_of(path));
  const Fd file(
      ::openat(folder.get(), std::string(name_of(path)).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat info{};
  if (::fstat(file.get(), &info) != 0 || !S_ISSOCK(info.st_mode)) return {};
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}", file.get()).copy(address.sun_path, sizeof address.sun_path - 1);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
    return socket;
#endif
  return {};
}

/// SSH's wrapper was put before this computer's PATH, and belongs before the machine's.
void adapt_ssh_variables(wire::Request& request) {
  request.variables["SSH_AUTH_SOCK"] = wire::agent_socket;
  const std::string path = request.variables["PATH"];
  if (!path.starts_with("/tmp/.ssh")) return;
  request.first_on_path = path.substr(0, path.find(':'));
  request.variables.erase("PATH");
}

}  // namespace

Environment variables_for_machine(const Environment& user, const std::vector<std::string>& pass) {
  Environment kept = user;
  std::erase_if(kept, [&](const auto& variable) {
    const std::string& name = variable.first;
    const bool is_portable =
        name == "TERM" || name == "COLORTERM" || name == "NO_COLOR" || name == "TZ";
    return !is_portable && std::ranges::count(pass, name) == 0;
  });
  return kept;
}

std::string place_in_machine_home(const StandIn& stand_in, const std::string& user_home) {
  if (is_within(stand_in.path, user_home))
    return std::string(relative_to(stand_in.path, user_home));
  return stand_in.variable.empty() ? "" : ".config/galley-settings" + stand_in.path;
}

wire::Request request_for(const Command& command, const Policy& policy) {
  const Limits& limits = policy.rules.limits;
  wire::Request request{
      .arguments = with_job_control(command).arguments,
      .folder = command.folder,
      .variables = command.variables,
      .last_on_path =
          fmt::format("{}/.local/bin:{}/bin", machine_home_mount_point, lent_tools_mount_point),
      .cpu_seconds = limits.cpu_seconds,
      .memory_bytes = limits.memory_bytes,
      .processes = limits.processes,
      .cpus = limits.cpus};
  // A program that was found in this computer's /usr/bin may be elsewhere in the image.
  // Literal arguments are those of a shell that starts the program.
  const size_t index =
      command.literal_arguments < command.arguments.size() ? command.literal_arguments : 0;
  const std::string& program = command.arguments[index];
  const bool is_systems = is_system_path(program) && name_of(parent_of(program)) == "bin";
  request.system_program =
      request.arguments.size() - (is_systems ? command.arguments.size() - index : 0);
  if (command.variables.contains(ssh_folder_variable)) adapt_ssh_variables(request);

  Environment shared = policy.environment;
  shared["HOME"] = machine_home_mount_point;
  // A VM has a temp folder on its own disk, which suits more programs than a shared one.
  shared.erase("TMPDIR");
  if (policy.confiner == Confiner::container) {
    // apt and tar assume that root can give files to other users.
    shared.try_emplace("APT_CONFIG", join(lent_tools_mount_point, apt_settings_name));
    shared.try_emplace("TAR_OPTIONS", "--no-same-owner");
  }
  for (const StandIn& stand_in : policy.rules.stand_ins) {
    if (stand_in.variable.empty()) continue;
    shared[stand_in.variable] =
        join(machine_home_mount_point, place_in_machine_home(stand_in, policy.user.home));
  }
  request.variables.merge(shared);
  return request;
}

MachineConnection::Acceptor ssh_agent_of(const Command& command, const Policy& policy) {
  const auto folder = command.variables.find(ssh_folder_variable);
  if (folder == command.variables.end()) return nullptr;
  return [temp = policy.temp, path = join(name_of(folder->second), "agent")] {
    try {
      return connect_without_links(temp, path);
    } catch (const std::runtime_error&) {
      return Fd();
    }
  };
}

}  // namespace galley::sandbox
