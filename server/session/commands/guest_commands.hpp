#pragma once

#include <set>

#include "guest/driver.hpp"
#include "session/commands/command_info.hpp"

/// A guest's slash commands. Each also answers to `/agent:NAME`, which no other command can take.
namespace galley::session {

/// Whether a built-in command is about Galley's own agent, and so gives way to a guest's.
bool is_for_own_agent(std::string_view name);

/// Those whose names are `reserved` are listed as `agent:NAME`.
std::vector<CommandInfo> list_guest_commands(const guest::Driver& guest,
                                             const std::set<std::string>& reserved);

/// Returns what to send the guest, or nothing if it has no such command. It may start the guest.
std::optional<std::string> as_guest_command(guest::Driver& guest, std::string_view typed,
                                            const agent::Turn& turn);

}  // namespace galley::session
