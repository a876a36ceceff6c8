#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/hosts.hpp"

namespace galley::config {

/// Another coding agent, which Galley runs in the sandbox: a preset, or one of `[agents.NAME]`.
struct Guest {
  std::string name;
  /// What the user is shown, such as "Claude Code".
  std::string title;
  /// Starts it as an ACP agent.
  std::vector<std::string> command;
  /// Starts it with its own terminal interface.
  std::vector<std::string> terminal_command;
  std::vector<sandbox::HostPattern> hosts;
  std::map<std::string, std::string> env;
  /// The id of the guest's own ACP mode that each session starts in. It may be empty.
  std::string mode;
};

/// A choice of model that names a guest, as `agent:NAME` or `agent:NAME:MODEL`.
struct GuestChoice {
  Guest guest;
  /// Empty for the guest's own default.
  std::string model;
};

inline constexpr std::string_view guest_choice_prefix = "agent:";

/// Returns nothing if the choice is one for Galley's own agent.
std::optional<GuestChoice> find_guest(const std::map<std::string, Guest>& guests,
                                      std::string_view choice);

}  // namespace galley::config
