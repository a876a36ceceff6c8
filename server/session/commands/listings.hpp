#pragma once

#include "agent/agent.hpp"
#include "model/offers.hpp"

/// The text of the commands that list something.
namespace galley::session {

/// The mode, rules and hosts that are in force, and where each came from.
std::string list_permissions(const agent::AgentContext& context);
std::string list_tools(agent::Agent& agent);
/// Empty if there is no MCP server.
std::string list_servers(const agent::AgentContext& context);
/// The modes, with a star at the `current` one.
std::string list_modes(policy::Mode current);
/// The models, with a star at the `current` one.
std::string list_offers(const std::vector<model::Offer>& offers, const std::string& current);
/// The model's name and the tokens used, on one line.
std::string describe(const frontend::ContextUsage& usage);
/// Gives "$1.23", or "$1.23+" if some requests had no known price. `spent` must have a cost.
std::string describe_cost(const model::Usage& spent);

}  // namespace galley::session
