#include <fmt/ranges.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "galley/sandbox/confiner.hpp"

namespace galley::sandbox {
namespace {

constexpr std::string_view sysctl_file = "/etc/sysctl.d/60-galley.conf";
constexpr std::string_view apparmor_file = "/etc/apparmor.d/galley-local";

struct NamespaceSetting {
  const char* path;
  std::string_view allowing_line;
};

/// A value of 0 in any of these forbids a namespace that Galley needs.
constexpr auto namespace_settings = std::to_array<NamespaceSetting>(
    {{"user/max_user_namespaces", "user.max_user_namespaces=15000"},
     {"user/max_net_namespaces", "user.max_net_namespaces=15000"},
     {"kernel/unprivileged_userns_clone", "kernel.unprivileged_userns_clone=1"}});

bool sysctl_is(const char* name, std::string_view value) {
  std::string found;
  std::ifstream(std::string("/proc/sys/") + name) >> found;
  return found == value;
}

/// The lines are appended, since an earlier fix may have put others in the file.
std::vector<std::string> sysctl_commands(std::string_view sudo) {
  std::vector<std::string> commands;
  for (const auto& [path, line] : namespace_settings) {
    if (sysctl_is(path, "0"))
      commands.push_back(fmt::format("echo {} | {}tee -a {}", line, sudo, sysctl_file));
  }
  if (!commands.empty()) commands.push_back(fmt::format("{}sysctl -p {}", sudo, sysctl_file));
  return commands;
}

/// AppArmor takes the path for a pattern.
std::string own_path_for_apparmor() {
  std::error_code unknown;
  std::string pattern;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", unknown);
  for (const char character : path) {
    if (std::string_view("*?[]{}^\"\\").find(character) != std::string_view::npos) pattern += '\\';
    // The pattern is printed between single quotes.
    pattern += character == '\'' ? R"('\'')" : std::string(1, character);
  }
  return pattern;
}

}  // namespace

NamespaceFix namespace_fix(bool uses_sudo) {
  const std::string_view sudo = uses_sudo ? "sudo " : "";
  NamespaceFix fix{"Allow user namespaces, for every program", sysctl_commands(sudo)};
  if (sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    fix.summary = fmt::format(
        "{} this program, and what it starts, make user namespaces, with an AppArmor profile",
        fix.commands.empty() ? "Let" : "Turn user namespaces on, and let");
    fix.commands.push_back(fmt::format(
        R"(printf '%s\n' 'abi <abi/4.0>, profile galley-local "{}" flags=(unconfined) {{ userns, }}')"
        " | {}tee {}",
        own_path_for_apparmor(), sudo, apparmor_file));
    fix.commands.push_back(fmt::format("{}apparmor_parser -r {}", sudo, apparmor_file));
  }
  return fix.commands.empty() ? NamespaceFix() : fix;
}

std::string how_to_allow_namespaces() {
  const NamespaceFix fix = namespace_fix(true);
  if (!fix.commands.empty())
    return fmt::format("{}:\n  {}", fix.summary, fmt::join(fix.commands, "\n  "));
  return "A container or another sandbox forbids user namespaces here. For Docker, start it with:\n"
         "  --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
         "--security-opt systempaths=unconfined";
}

}  // namespace galley::sandbox
