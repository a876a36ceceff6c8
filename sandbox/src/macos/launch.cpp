#include "launch.hpp"

#include "galley/sandbox/confiner.hpp"
#include "seatbelt.hpp"

namespace galley::sandbox {

std::vector<Confiner> confiners() {
  return {Confiner::seatbelt};
}

std::string circumstances(const DraftBackend& /*draft*/, const Environment& /*environment*/) {
  return "";
}

std::string how_to_allow_namespaces() {
  return "";
}

std::vector<std::string> needed_from_host(const Policy& /*policy*/) {
  return {};
}

Outcome launch(const Setting& setting, const Command& command, const OutputSink& output,
               const std::stop_token& stop) {
  // Never one from PATH, which a project could have a say in.
  return launch_with_seatbelt("/usr/bin/sandbox-exec", setting, command, output, stop);
}

std::unique_ptr<DraftBackend> open_overlay_draft(const DraftSpec& /*spec*/) {
  throw NoNamespaces("macOS has no overlay");
}

Fd socket_inside(const NamespaceFds& /*namespaces*/, int /*family*/) {
  throw NoNamespaces("macOS has no network namespace");
}

/// Only an overlay has to know: a mirror can replace a file that is open.
std::set<std::string> paths_open_below(int /*pid*/) {
  return {};
}

}  // namespace galley::sandbox
