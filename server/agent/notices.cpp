#include "agent/notices.hpp"

namespace galley::agent {

void show_notices(const AgentContext& context, frontend::Frontend& frontend) {
  if (context.is_subagent()) return;
  for (const std::string& text : context.workspace.take_notices(store::Reader::user)) {
    frontend.on_notice(text);
  }
}

void pass_notices_to_model(const AgentContext& context) {
  if (context.is_subagent() || context.is_visitor) return;
  for (std::string& text : context.workspace.take_notices(store::Reader::model)) {
    context.conversation.tell_model_once(std::move(text));
  }
}

}  // namespace galley::agent
