#pragma once

#include "galley/sandbox/sandbox.hpp"
#include "process.hpp"
#include "shared_loopback.hpp"

/// What the sandbox needs from the operating system.
namespace galley::sandbox {

/// Told a command's process, and the paths that are mounted for it.
using StartListener = std::function<void(int pid, std::vector<std::string> mounted)>;

struct Setting {
  const DraftBackend& draft;
  /// With the command's own environment and reach.
  Policy policy;
  const std::vector<std::string>& needed_from_host;
  SharedLoopback& loopback;
  /// Commands find each view at its `view_path`, not in the real folder's place.
  bool is_relocated = false;
  StartListener on_start;

  bool has_namespaces() const { return draft.namespaces().user >= 0; }
};

/// The strongest first.
std::vector<Confiner> confiners();
/// Differs whenever the strongest confiner may have begun or ceased to work. Empty if unknown.
std::string circumstances(const DraftBackend& draft, const Environment& environment);

/// Folders that commands need, though they lie where the sandbox has its own /tmp or /run.
std::vector<std::string> needed_from_host(const Policy& policy);

Outcome launch(const Setting& setting, const Command& command, const OutputSink& output,
               const std::stop_token& stop);

/// A TCP socket on the sandbox's side. Invalid if the family is not available.
Fd socket_inside(const NamespaceFds& namespaces, int family);

/// What a process and its descendants have open or mapped, or work in.
std::set<std::string> paths_open_below(int pid);

}  // namespace galley::sandbox
