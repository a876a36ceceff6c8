#pragma once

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

/// Whether the model may be sent the file at an absolute path.
using ReadFilter = std::function<bool(const std::string& path)>;

/// The system prompt has each root's AGENTS.md, and lists the skills. It names no mode and no time,
/// so it never changes during a session. `notices` gets the reason for each that cannot be read.
std::string system_prompt(const workspace::Workspace& workspace,
                          const std::vector<tools::Skill>& skills, const ReadFilter& may_read,
                          std::vector<std::string>& notices);
std::string_view mode_instructions(policy::Mode mode);
/// By folder, what each AGENTS.md between a root and `path` says.
std::map<std::string, std::string> nested_instructions(const workspace::Workspace& workspace,
                                                       const std::string& path,
                                                       const ReadFilter& may_read);

}  // namespace galley::agent
