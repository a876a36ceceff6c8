#pragma once

#include "agent/context.hpp"
#include "frontend/frontend.hpp"
#include "galley/protocol/acp_client.hpp"

namespace galley::guest {

/// Adds what a guest reports of its context, tokens and cost to the session's own count. One thread
/// at a time calls it.
class UsageMeter {
 public:
  explicit UsageMeter(conversation::Conversation& conversation) : conversation_(conversation) {}

  void add(const acp::UsageUpdate& update);
  /// Stores what a prompt has spent.
  void end_prompt(const acp::client::PromptResult& result);
  frontend::ContextUsage usage(const std::string& model) const;

 private:
  model::Usage unstored(const acp::client::PromptResult& result) const;

  conversation::Conversation& conversation_;
  acp::UsageUpdate last_;
};

}  // namespace galley::guest
