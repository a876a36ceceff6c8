#include "confinement/seatbelt.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "process.hpp"

namespace galley::sandbox {
namespace {

/// The two `fcntl` commands write through a descriptor that is open for reading. Other sysctls
/// would show Galley's own environment.
constexpr std::string_view profile_start = R"((version 1)
(deny default)
(allow process-exec process-fork)
(deny process-info*)
(allow signal process-info* (target same-sandbox))
(deny system-fcntl (fcntl-command 80 110))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.hostname") (sysctl-name "kern.version")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.ngroups")
  (sysctl-name "sysctl.proc_translated") (sysctl-name "vm.loadavg"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper"))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read* (literal "/"))
)";

/// The last rule that matches wins. The way to the draft leads through a hidden folder, whose
/// metadata must therefore be readable. Only a terminal that a command made has the extension.
constexpr std::string_view profile_devices = R"((allow file-read-metadata)
(deny file-read* (regex #"^/dev/ttys"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom")
  (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd")
  (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
)";

constexpr std::string_view profile_open_network = R"((allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
)";

std::string subpath(std::string_view path) {
  std::string escaped;
  for (const char character : path) {
    if (character == '"' || character == '\\') escaped += '\\';
    escaped += character;
  }
  return fmt::format("(subpath \"{}\")", escaped);
}

std::string rules_for(const std::string& path, Right right) {
  if (right == Right::write) {
    return fmt::format(
        "(allow file-read* file-write* file-link {0})\n"
        "(allow network-bind network-inbound network-outbound {0})\n",
        subpath(path));
  }
  return fmt::format("({0} file-read* {1})\n(deny file-write* file-link {1})\n",
                     right == Right::read ? "allow" : "deny", subpath(path));
}

std::string rules_for(const std::vector<Port>& ports) {
  std::string rules = "(allow network-bind network-inbound (local ip \"localhost:*\"))\n";
  for (const Port port : ports) {
    rules += fmt::format("(allow network-outbound (remote ip \"localhost:{}\"))\n", port);
  }
  return rules;
}

std::string profile_for(const LaunchContext& context, Access access) {
  const Rights rights = rights_for(context, access,
                                   {"/Applications", "/Library", "/System", "/bin", "/etc", "/nix",
                                    "/opt", "/sbin", "/usr", "/var/db", "/var/select"});
  if (context.policy.rules.network == Openness::open) return seatbelt_profile(rights, std::nullopt);
  return seatbelt_profile(rights, context.loopback.open_ports());
}

}  // namespace

std::string seatbelt_profile(const Rights& rights, const std::optional<std::vector<Port>>& ports) {
  std::string profile(profile_start);
  for (const auto& [path, right] : rights) {
    profile += rules_for(path, right);
  }
  profile += profile_devices;
  return profile + (ports ? rules_for(*ports) : std::string(profile_open_network));
}

Outcome launch_with_seatbelt(const std::string& sandbox_exec, const LaunchContext& context,
                             const Command& command, const OutputSink& output,
                             const std::stop_token& stop) {
  Command confined = command;
  if (context.policy.isolation != Isolation::none) {
    confined.arguments.insert(confined.arguments.begin(),
                              {sandbox_exec, "-p", profile_for(context, command.access), "--"});
  }
  const Pipe tether = Pipe::open();
  Launch launch = tethered_launch(confined, context.policy.environment, tether);
  launch.prepare = [&] {
    return set_limits(context.policy.rules.limits, false) && ::chdir(command.folder.c_str()) == 0;
  };
  launch.on_start = [&](int pid) { context.on_start(pid, {}); };
  return run_process(launch, output, stop);
}

}  // namespace galley::sandbox
