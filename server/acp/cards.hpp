#pragma once

#include "frontend/frontend.hpp"
#include "galley/protocol/acp.hpp"

/// How calls, their results and questions look in ACP.
namespace galley::acp {

/// Call it only if a card offers the choice.
const char* label_of(policy::AllCommands choice);
/// The label of one of the three choices that approve a plan.
const char* plan_label_of(frontend::Choice choice);
std::vector<PermissionOption> options_for(const frontend::PlanQuestion& question);

ToolCall card_for(const frontend::Call& call);
/// Whether a call's card should show the whole result, and not just its summary.
bool shows_text(const frontend::Call& call, const tools::Result& result);
std::vector<ToolContent> content_for(const frontend::Call& call, const tools::Result& result);
std::vector<ToolContent> content_for(const frontend::CallQuestion& question);
std::vector<ToolContent> content_for(const frontend::RewindQuestion& question);
std::vector<PermissionOption> options_for(const frontend::CallQuestion& question);
ToolCall card_for(const frontend::AccessQuestion& question);
std::vector<PermissionOption> options_for(const frontend::AccessQuestion& question);
std::string shown_text(const frontend::TrustQuestion& question);

}  // namespace galley::acp
