#include <filesystem>
#include <fstream>

#include "galley/sandbox/confiner.hpp"

namespace galley::sandbox {
namespace {

bool sysctl_is(const char* name, std::string_view value) {
  std::string found;
  std::ifstream(std::string("/proc/sys/") + name) >> found;
  return found == value;
}

std::string setting_commands(std::string_view setting) {
  return fmt::format(
      "Allow user namespaces:\n"
      "  echo {} | sudo tee /etc/sysctl.d/60-galley.conf\n"
      "  sudo sysctl --system",
      setting);
}

/// AppArmor takes the path for a pattern.
std::string own_path_for_apparmor() {
  std::error_code unknown;
  std::string pattern;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", unknown);
  for (const char character : path) {
    if (std::string_view("*?[]{}^\"\\").find(character) != std::string_view::npos) pattern += '\\';
    // It is printed between single quotes.
    pattern += character == '\'' ? R"('\'')" : std::string(1, character);
  }
  return pattern;
}

}  // namespace

std::string how_to_allow_namespaces() {
  if (sysctl_is("user/max_user_namespaces", "0"))
    return setting_commands("user.max_user_namespaces=15000");
  if (sysctl_is("user/max_net_namespaces", "0"))
    return setting_commands("user.max_net_namespaces=15000");
  if (sysctl_is("kernel/unprivileged_userns_clone", "0"))
    return setting_commands("kernel.unprivileged_userns_clone=1");
  if (!sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "A container or another sandbox forbids user namespaces here. For Docker, start it "
           "with:\n"
           "  --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
           "--security-opt systempaths=unconfined";
  }
  return fmt::format(
      "Let this program make user namespaces, with an AppArmor profile:\n"
      "  sudo tee /etc/apparmor.d/galley-local <<<'abi <abi/4.0>, profile galley-local \"{}\" "
      "flags=(unconfined) {{ userns, }}'\n"
      "  sudo apparmor_parser -r /etc/apparmor.d/galley-local",
      own_path_for_apparmor());
}

}  // namespace galley::sandbox
