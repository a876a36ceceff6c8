#pragma once

#include "agent/agent.hpp"

/// A guest has no tool to report a finding with, so it writes each as a line of its answer.
namespace galley::codereview {

inline constexpr const char* reporting_in_writing =
    "In your answer, give each real problem, and nothing that is a matter of taste, one line of "
    "exactly this form, with no other markup:\n"
    "PATH:LINE: SEVERITY: what is wrong\n"
    "SEVERITY is error, warning or note. End with one or two sentences.";

/// Records those in the agent's messages from `first_message` on, and says which were left out.
void record_written_findings(agent::Agent& agent, size_t first_message, const agent::Turn& turn);

}  // namespace galley::codereview
