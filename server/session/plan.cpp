#include "session/plan.hpp"

#include <optional>

#include "agent/modes.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"

namespace galley::session {
namespace {

constexpr const char* plan_file = "plan.md";
/// The plan as the model last knew it. A file, unlike an event, stays in step through a rewind.
constexpr const char* known_plan_file = ".known-plan";

std::optional<std::string> read_plan(const SavedSession& saved, const char* name) {
  const std::optional<std::string> bytes = config::read_file(saved.document_path(name));
  if (!bytes) return std::nullopt;
  return std::string(trim(with_plain_endings(without_bom(decode_text(*bytes)))));
}

/// Unset if the answer is no approval.
std::optional<policy::Mode> mode_for_plan(frontend::Choice choice) {
  if (choice == frontend::Choice::once) return policy::Mode::ask;
  if (choice == frontend::Choice::draft) return policy::Mode::draft;
  if (choice == frontend::Choice::all) return policy::Mode::bypass;
  return std::nullopt;
}

bool ask_about_plan(const agent::AgentContext& context, const SavedSession& saved,
                    const std::string& plan, const agent::Turn& turn) {
  conversation::Conversation& conversation = context.conversation;
  conversation.add(conversation::Planned{.awaits_answer = true});
  const frontend::PlanQuestion question{plan, saved.document_path(plan_file)};
  const auto [choice, note] = turn.frontend.ask(question, turn.stop);
  const bool is_stopped = choice == frontend::Choice::stop || turn.stop.stop_requested();
  if (is_stopped && !note.empty())
    conversation.tell_model("The user stopped at your plan. They say: " + note);
  if (turn.stop.stop_requested()) return false;
  conversation.add(conversation::Planned{.awaits_answer = false});

  const bool is_edited = tell_plan_edits(context, saved);
  const std::string remark = note.empty() ? "." : ", and says: " + note;
  const std::optional<policy::Mode> mode = mode_for_plan(choice);
  const bool asks_for_changes = choice == frontend::Choice::refuse && (is_edited || !note.empty());
  if (!mode && !asks_for_changes) return false;
  if (!mode) {
    conversation.tell_model("The user has not approved your plan" + remark);
    return true;
  }
  agent::switch_mode(context.settings, turn.frontend, *mode);
  const std::string addition = note.empty() ? "" : "\nThey add: " + note;
  conversation.tell_model("The user approved the plan. Carry it out." + addition);
  const std::string approved = read_plan(saved, plan_file).value_or(plan);
  conversation.add(
      conversation::PinnedNote{"plan", "The user approved this plan:\n" + approved + addition});
  return true;
}

}  // namespace

bool tell_plan_edits(const agent::AgentContext& context, const SavedSession& saved) {
  const std::optional<std::string> known = read_plan(saved, known_plan_file);
  const std::optional<std::string> plan = known ? read_plan(saved, plan_file) : std::nullopt;
  if (!known || !plan) return false;
  // The known plan is stored masked, so a secret that the user has typed would always differ.
  if (context.conversation.without_secrets(*plan) == context.conversation.without_secrets(*known))
    return false;
  context.conversation.tell_model("The user has edited your plan. It now reads:\n\n" + *plan +
                                  "\n");
  saved.write_document(known_plan_file, *plan);
  return true;
}

bool offer_plan(const agent::AgentContext& context, const SavedSession& saved,
                const agent::Turn& turn) {
  const model::Message last = context.conversation.read([](const conversation::History& history) {
    model::Message message = history.messages.back();
    message.text.erase(0, history.last_reply_start);
    return message;
  });
  if (last.role != model::Role::assistant) return false;
  // The new plan would overwrite what the user has saved while the model was writing it.
  if (tell_plan_edits(context, saved)) return true;
  const std::string text = std::string(trim(last.text)) + "\n";
  saved.write_document(plan_file, text);
  saved.write_document(known_plan_file, text);
  return ask_about_plan(context, saved, last.text, turn);
}

bool offer_plan_again(const agent::AgentContext& context, const SavedSession& saved,
                      const agent::Turn& turn) {
  // A fork has the conversation, but not the file.
  const std::optional<std::string> plan = read_plan(saved, plan_file);
  return plan ? ask_about_plan(context, saved, *plan, turn) : offer_plan(context, saved, turn);
}

}  // namespace galley::session
