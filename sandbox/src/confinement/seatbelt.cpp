#include "confinement/seatbelt.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "galley/sandbox/paths.hpp"
#include "process.hpp"

namespace galley::sandbox {
namespace {

/// `/System` is not listed whole, since `/System/Volumes/Data` is a second way to every user's
/// files. Nor is `/Library`, which has keychains, logs and applications' data.
std::vector<std::string> macos_system_folders() {
  return {// The system. The Preboot volume has dyld's shared cache.
          "/bin", "/sbin", "/usr", "/private/etc", "/private/var/db", "/private/var/select",
          "/System/Applications", "/System/Cryptexes", "/System/DriverKit", "/System/Library",
          "/System/iOSSupport", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
          "/Library/Filesystems", "/Library/Fonts", "/Library/Preferences",
          // Xcode, its command-line tools, and languages' own installers
          "/Applications", "/Library/Developer", "/Library/Frameworks", "/Library/Java",
          "/Library/Perl", "/Library/Python", "/Library/Ruby", "/Library/TeX",
          // Homebrew, MacPorts and Nix
          "/opt", "/nix"};
}

/// Homebrew and MacPorts keep their servers' databases and logs here, and the user owns Homebrew's.
constexpr std::array macos_server_data = {"/opt/homebrew/var", "/opt/local/var", "/usr/local/var"};

/// The two `fcntl` commands write through a descriptor that is open for reading. Other sysctls
/// would show Galley's own environment. The JVM and V8 ask about the processor by writing a sysctl.
/// Debuggers need task ports, and HTTP clients ask configd for the system's proxy.
///
/// No service is listed that would act for a command outside the sandbox: the keychain's
/// SecurityServer, cfprefsd with `~/Library/Preferences`, the pasteboard or Launch Services.
constexpr std::string_view profile_start = R"((version 1)
(deny default)
(allow process-exec process-fork file-map-executable)
(deny process-info*)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
(deny system-fcntl (fcntl-command 80 110))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name-prefix "kern.tcsm_") (sysctl-name-prefix "sysctl.proc_")
  (sysctl-name "kern.argmax") (sysctl-name "kern.hostname") (sysctl-name "kern.version")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.ngroups")
  (sysctl-name "kern.bootargs") (sysctl-name "kern.boottime") (sysctl-name "vm.loadavg")
  (sysctl-name "security.mac.lockdown_mode_state"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
(allow system-socket
  (socket-domain AF_UNIX) (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow file-read* (literal "/"))
)";

/// The last rule that matches wins. `realpath` looks at each folder and link on the way to a
/// readable path, such as `/var` and `/Users`. Only a terminal that a command made has the
/// extension, so no command can type into the user's.
constexpr std::string_view profile_devices =
    R"((allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK) (subpath "/dev"))
(allow file-read* (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom")
  (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd")
  (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
)";

/// Go, Cargo, pip and Swift have trustd verify each certificate.
constexpr std::string_view profile_tls = R"((allow mach-lookup
  (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent"))
)";

constexpr std::string_view profile_open_network = R"((allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup (global-name "com.apple.networkd") (global-name "com.apple.ocspd"))
)";

/// Servers bind the wildcard address, which `localhost` does not match. The proxy looks up names,
/// so mDNSResponder stays out of reach: a query could carry data to any domain.
constexpr std::string_view profile_local_servers = R"((allow network-bind (local ip "*:*"))
(allow network-inbound (local ip "localhost:*"))
)";

constexpr std::string_view temp_link_prefix = "galley-temp-";

std::string subpath(std::string_view path) {
  std::string escaped;
  for (const char character : path) {
    if (character == '"' || character == '\\') escaped += '\\';
    escaped += character;
  }
  return fmt::format("(subpath \"{}\")", escaped);
}

std::string file_rules(const std::string& path, Right right) {
  if (right == Right::write)
    return fmt::format("(allow file-read* file-write* file-link {})\n", subpath(path));
  return fmt::format("({0} file-read* {1})\n(deny file-write* file-link {1})\n",
                     right == Right::read ? "allow" : "deny", subpath(path));
}

/// A Unix socket is reachable only where nothing but the sandbox's own commands can have made it.
/// That leaves out the real folders that the user has made writable.
std::string socket_rules(const std::string& path, Right right, const HostView& view) {
  const bool is_private = right == Right::write && std::ranges::count(view.writable, path) == 0;
  return fmt::format("({} network-bind network-inbound network-outbound {})\n",
                     is_private ? "allow" : "deny", subpath(path));
}

std::string network_rules(const LaunchContext& context) {
  const Rules& settings = context.policy.rules;
  if (settings.network == Openness::open)
    return fmt::format("{}{}", profile_tls, profile_open_network);
  std::string rules(profile_local_servers);
  // trustd fetches the URLs in a certificate from outside the sandbox, so it is a way to send data.
  if (settings.network != Openness::closed || !settings.reach.hosts.empty()) rules += profile_tls;
  for (const Port port : context.loopback.open_ports()) {
    rules += fmt::format("(allow network-outbound (remote ip \"localhost:{}\"))\n", port);
  }
  return rules;
}

std::string profile_for(const LaunchContext& context, Access access) {
  Rights rights = rights_for(context, access, macos_system_folders());
  for (const char* folder : macos_server_data) {
    if (!is_within_any(folder, context.view.readable)) rights.try_emplace(folder, Right::none);
  }
  std::string profile(profile_start);
  for (const auto& [path, right] : rights) {
    profile += file_rules(path, right) + socket_rules(path, right, context.view);
  }
  return fmt::format("{}{}{}", profile, profile_devices, network_rules(context));
}

std::string terminal_rules(const Command& command) {
  if (!command.terminal) return "";
  return fmt::format(
      "(allow file-read* file-write-data file-ioctl (literal \"/dev/tty\") (literal \"{}\"))\n",
      command.terminal->path);
}

void remove_links_of_ended_sessions(const std::string& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const bool is_ours = entry.path().filename().string().starts_with(temp_link_prefix);
    if (is_ours && entry.is_symlink(ignored) && !std::filesystem::exists(entry.path(), ignored))
      std::filesystem::remove(entry.path(), ignored);
  }
}

/// `mktemp`, `xcrun` and Foundation ignore `TMPDIR`. They use the user's folders in `/var/folders`,
/// which hold other programs' files and caches, or the subfolder that `DIRHELPER_USER_DIR_SUFFIX`
/// names. This makes such a subfolder a link to the session's temp folder, and returns its name.
std::string link_temp_folder(const SeatbeltHost& host, const std::string& temp) {
  std::string name = fmt::format("{}{:x}", temp_link_prefix, std::hash<std::string>()(temp));
  for (const std::string& folder : host.darwin_folders) {
    std::error_code exists;
    std::filesystem::create_directory_symlink(temp, join(folder, name), exists);
    if (!exists) remove_links_of_ended_sessions(folder);
  }
  return name;
}

Environment seatbelt_environment(const SeatbeltHost& host, const Policy& policy) {
  Environment environment = policy.environment;
  environment["DIRHELPER_USER_DIR_SUFFIX"] = link_temp_folder(host, policy.temp);
  // Java's sockets otherwise dial 127.0.0.1 as ::ffff:127.0.0.1, which `localhost` does not match.
  if (policy.rules.network != Openness::open)
    environment["JAVA_TOOL_OPTIONS"] += " -Djava.net.preferIPv4Stack=true";
  return environment;
}

}  // namespace

Outcome launch_with_seatbelt(const SeatbeltHost& host, const LaunchContext& context,
                             const Command& command, const OutputSink& output,
                             const std::stop_token& stop) {
  Command confined = command;
  Environment environment = context.policy.environment;
  if (context.policy.isolation != Isolation::none) {
    confined.arguments.insert(
        confined.arguments.begin(),
        {host.sandbox_exec, "-p", profile_for(context, command.access) + terminal_rules(command),
         "--"});
    environment = seatbelt_environment(host, context.policy);
  }
  const Pipe tether = Pipe::open();
  Launch launch = tethered_launch(confined, environment, tether);
  launch.prepare = [&](SetupStep& /*step*/) {
    return set_limits(context.policy.rules.limits, false) && ::chdir(command.folder.c_str()) == 0;
  };
  launch.on_start = [&](int pid) { context.on_start(pid, {}); };
  return run_process(launch, output, stop);
}

}  // namespace galley::sandbox
