#include "confinement/launch.hpp"
#include "galley/sandbox/confiner.hpp"

namespace galley::sandbox {

NamespaceFix namespace_fix(bool /*uses_sudo*/) {
  return {};
}

std::string how_to_allow_namespaces() {
  return "";
}

std::unique_ptr<DraftBackend> open_overlay_draft(const DraftSpec& /*spec*/) {
  throw NoNamespaces("macOS has no overlay");
}

Fd socket_inside(const NamespaceFds& /*namespaces*/, int /*family*/) {
  throw NoNamespaces("macOS has no network namespace");
}

bool can_mount_home_in_place(const DraftBackend& /*draft*/) {
  return false;
}

}  // namespace galley::sandbox
