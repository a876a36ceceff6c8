#include "agent/notices.hpp"

#include "agent/language_servers.hpp"

namespace galley::agent {

void show_notices(const AgentContext& context, frontend::Frontend& frontend) {
  if (context.is_subagent()) return;
  for (const std::string& text : context.workspace.take_notices(store::Reader::user)) {
    frontend.on_notice(text);
  }
}

void pass_notices_to_model(const AgentContext& context) {
  if (std::string errors = take_new_errors(context); !errors.empty())
    context.conversation.tell_model(std::move(errors));
  if (context.is_subagent()) return;
  // The user may have restored a change through a fork, which has a conversation of its own.
  context.conversation.unpin_if([&](std::int64_t reversal) {
    return context.workspace.lock().draft().reverser().reversals().is_taken_back(reversal);
  });
  if (context.is_visitor) return;
  for (std::string& text : context.workspace.take_notices(store::Reader::model)) {
    context.conversation.tell_model_once(std::move(text));
  }
}

}  // namespace galley::agent
