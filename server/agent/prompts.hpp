#pragma once

#include "agent/surroundings/instructions.hpp"
#include "tools/tool.hpp"

/// Galley's own words to the model.
namespace galley::agent {

inline constexpr const char* side_chat_instructions =
    "This is now a side chat. The workspace is read-only, and the earlier task goes on elsewhere. "
    "Only answer what the user asks here.";

inline constexpr const char* subagent_instructions =
    "You are a sub-agent: another agent has handed you the task below. It may be working in the "
    "same files, so do that task and nothing else. It will see only your last message, so end with "
    "a complete report.";

inline constexpr const char* interrupted_call =
    "This call was interrupted, and may have run in part. Check before you repeat it.";

/// The system prompt names no mode and no time, so it never changes during a session.
std::string system_prompt(const std::vector<std::string>& roots,
                          const std::vector<conversation::Instructions>& instructions,
                          const std::vector<tools::Skill>& skills);
std::string_view mode_instructions(policy::Mode mode);

}  // namespace galley::agent
