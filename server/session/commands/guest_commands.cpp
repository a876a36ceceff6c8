#include "session/commands/guest_commands.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace galley::session {
namespace {

constexpr std::string_view guest_command_prefix = "agent:";

}  // namespace

bool is_for_own_agent(std::string_view name) {
  return name == "compact" || name == "tools" || name == "mcp";
}

std::vector<CommandInfo> list_guest_commands(const guest::Driver& guest,
                                             const std::set<std::string>& reserved) {
  std::vector<CommandInfo> listed;
  for (const auto& [name, description, hint] : guest.commands()) {
    const std::string_view prefix = reserved.contains(name) ? guest_command_prefix : "";
    listed.push_back({fmt::format("{}{}", prefix, name), hint, description});
  }
  return listed;
}

std::optional<std::string> as_guest_command(guest::Driver& guest, std::string_view typed,
                                            const agent::Turn& turn) {
  std::string_view text = trim(typed).substr(1);
  if (text.starts_with(guest_command_prefix)) text.remove_prefix(guest_command_prefix.size());
  guest.await_commands(turn);
  const std::vector<acp::CommandInfo> offered = guest.commands();
  if (std::ranges::count(offered, split_first_word(text).first, &acp::CommandInfo::name) == 0)
    return std::nullopt;
  return fmt::format("/{}", text);
}

}  // namespace galley::session
