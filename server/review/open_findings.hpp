#pragma once

#include "conversation/conversation.hpp"
#include "workspace/workspace.hpp"

/// Follows the findings of a code review as the draft and the user's files change.
namespace galley::review {

/// A file as the draft has it now, which may be under another name.
struct DraftedFile {
  sandbox::Place place;
  std::string text;
};

/// Returns nothing if it is gone or out of reach. `path` is absolute, or relative to the first
/// root.
std::optional<DraftedFile> read_drafted(const workspace::Workspace& workspace,
                                        const std::vector<changes::Change>& waiting,
                                        const std::string& path);

/// Returns the findings at their present path and lines, without those that are dismissed or fixed
/// or whose code has changed.
std::vector<tools::Finding> open_findings(workspace::Workspace& workspace,
                                          const conversation::Conversation& conversation);

/// Closes those of one file's findings that a turn has fixed. Each of its edits counts for the
/// nearest finding, since the model may have found another to be no real problem.
void close_fixed_findings(conversation::Conversation& conversation,
                          const std::vector<tools::Finding>& findings, std::string_view before,
                          std::string_view after);

}  // namespace galley::review
