#pragma once

#include <functional>
#include <map>

#include "agent/context.hpp"

/// Reads `AGENTS.md` and `CLAUDE.md`, always from the user's files and never from the draft.
namespace galley::agent {

/// Whether the model may be sent the file at an absolute path.
using ReadFilter = std::function<bool(const std::string& path)>;

/// Nobody can be asked when instructions and skills are read, so only a rule that denies a file
/// keeps it out.
ReadFilter unless_denied(const AgentContext& context);

/// Returns the instructions for the system prompt: the user's own, and then those from the top of
/// each repository down to its root. They are stored when a conversation starts, so that a resumed
/// one begins with the same bytes.
std::vector<conversation::Instructions> first_instructions(const AgentContext& context);

/// Tells the model of the instructions that have changed since it got them. Returns the reason for
/// each file that cannot be read.
std::vector<std::string> tell_changed_instructions(const AgentContext& context);

/// By folder, the instructions of each folder between a root and `path`.
std::map<std::string, std::string> nested_instructions(const workspace::Workspace& workspace,
                                                       const std::string& path,
                                                       const ReadFilter& may_read);

}  // namespace galley::agent
