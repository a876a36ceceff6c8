#pragma once

#include "session/options.hpp"
#include "session/stored/session_store.hpp"

/// What a session's settings are when it opens.
namespace galley::session {

/// Whether the session resumes or forks a stored one.
bool continues_another(const Options& options);

agent::Settings settings_for(const Options& options, const SessionRecord& record,
                             const config::Config& config);

/// Brings back what the user had allowed in the session that this one resumes, forks or replaces,
/// except where the configuration has since become stricter. Returns a notice for each approval
/// that has ended.
std::vector<std::string> restore_permissions(const agent::AgentContext& context,
                                             const Options& options);

}  // namespace galley::session
