#pragma once

#include "model/model.hpp"

namespace galley::fuzz {

/// What the user sees of a reply.
struct Transcript final : model::Listener {
  void on_text(std::string_view piece) override { text += piece; }
  void on_thought(std::string_view piece) override { thought += piece; }
  void on_notice(std::string_view /*text*/) override {}

  /// Lists the transcript and the reply, for comparing. Ids can be random, so they are left out.
  std::vector<std::string> with(const model::Reply& reply) const {
    std::vector<std::string> parts = {text, thought, reply.text, reply.provider_state.data,
                                      std::to_string(static_cast<int>(reply.finish))};
    for (const model::ToolCall& call : reply.calls) {
      parts.push_back(call.name);
      parts.push_back(call.arguments);
    }
    return parts;
  }

  std::string text;
  std::string thought;
};

}  // namespace galley::fuzz
