#pragma once

#include "galley/protocol/acp.hpp"
#include "model/offers.hpp"
#include "session/session.hpp"

/// A session's mode, model and permissions, as ACP's config options.
namespace galley::acp {

std::vector<ConfigOption> options_of(const session::Session& session,
                                     const std::vector<model::Offer>& listed_models);
/// Throws for an unknown option or value, and lists the valid ones.
void set_option(const session::Session& session, const std::string& id, const std::string& value);

/// The name of an SSH server follows this in the id of its option.
inline constexpr std::string_view ssh_option_prefix = "ssh.";

}  // namespace galley::acp
