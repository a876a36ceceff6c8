#pragma once

#include "galley/protocol/acp_client.hpp"
#include "tools/outcome.hpp"

/// A guest's calls and plans, in the types that Galley shows and stores its own in.
namespace galley::guest {

/// Makes a path of the guest's absolute, taking a relative one to start at `root`.
std::string absolute_path(const std::string& path, const std::string& root);
/// Takes the fields of `update` that are set, but for its output, and cuts those that are too long.
void merge_update(acp::client::CallUpdate& known, acp::client::CallUpdate update);
tools::Card card_of(const acp::client::CallUpdate& call, const std::string& root);
/// ACP's word for the call's kind, since it has no tool's name.
std::string tool_name_of(const acp::client::CallUpdate& call);
std::vector<tools::Edit> edits_of(const acp::client::CallUpdate& call, const std::string& root);
/// Some guests wrap a command's output in a Markdown fence.
std::string_view without_fence(std::string_view text);
tools::Result result_of(const acp::PlanUpdate& plan);

}  // namespace galley::guest
