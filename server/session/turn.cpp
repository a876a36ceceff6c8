#include "session/turn.hpp"

#include "agent/modes.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "secrets/files.hpp"

namespace galley::session {
namespace {

using agent::AgentContext;
using agent::Stop;
using policy::Mode;

void add_prompt(const AgentContext& context, conversation::Prompted prompted) {
  if (!context.settings.is_side_chat()) {
    context.workspace.refresh_thoroughly();
    context.workspace.secrets().refresh();
    prompted.checkpoint = context.workspace.lock().draft().checkpoint(context.session_id);
  }
  context.conversation.add(std::move(prompted));
}

/// Unset if the answer is no approval.
std::optional<Mode> mode_for_plan(frontend::Choice choice) {
  if (choice == frontend::Choice::once) return Mode::ask;
  if (choice == frontend::Choice::draft) return Mode::draft;
  if (choice == frontend::Choice::all) return Mode::bypass;
  return std::nullopt;
}

/// Offers the model's last answer as a plan. Returns whether the model should go on.
bool offer_plan(const AgentContext& context, const SavedSession& saved, const agent::Turn& turn) {
  conversation::Conversation& conversation = context.conversation;
  const model::Message last = conversation.read(
      [](const conversation::History& history) { return history.messages.back(); });
  if (last.role != model::Role::assistant) return false;
  const std::string path = saved.write_document("plan.md", std::string(trim(last.text)) + "\n");
  const auto [choice, note] = turn.frontend.ask(frontend::PlanQuestion{last.text, path}, turn.stop);
  const std::optional<Mode> mode = mode_for_plan(choice);
  if (!mode && note.empty()) return false;

  const std::string plan(
      trim(without_bom(decode_text(config::read_file(path).value_or(last.text)))));
  if (plan != trim(last.text))
    conversation.tell_model("The user has edited your plan. It now reads:\n\n" + plan + "\n");
  if (!mode) {
    conversation.tell_model("The user has not approved your plan, and says: " + note);
    return true;
  }
  agent::switch_mode(context.settings, turn.frontend, *mode);
  conversation.tell_model("The user approved the plan. Carry it out.");
  conversation.add(conversation::PinnedNote{"plan", "The user approved this plan:\n" + plan});
  return true;
}

/// Returns whether the model should go on.
bool conclude_turn(const AgentContext& context, const SavedSession& saved,
                   const agent::TurnResult& result, const agent::Turn& turn) {
  const agent::Settings::Values settings = context.settings.get();
  // An answer is a plan only if the model knew that it was planning.
  if (result.mode == Mode::plan && settings.mode == Mode::plan && result.stop == Stop::done)
    return offer_plan(context, saved, turn);
  // What waits only for a background sub-agent's command to end needs no review.
  const bool will_land = settings.automatic_since && context.workspace.is_command_running();
  return !policy::is_read_only(settings.mode) && !will_land && offer_review(context, turn);
}

}  // namespace

Stop run_turn(agent::TurnDriver& driver, const AgentContext& context, SavedSession& saved,
              agent::Task task, const agent::Turn& turn) {
  context.conversation.secrets().add(task.secrets);
  context.conversation.secrets().add(secrets::secrets_in_diff(task.text));
  driver.prepare(task, turn);
  if (context.settings.mode() != Mode::review) saved.set_minor(false);
  saved.save(task.prompted.typed);
  try {
    add_prompt(context, task.prompted);
    for (;; task = {}) {
      const agent::TurnResult result = driver.run(std::move(task), turn);
      if (result.stop == Stop::cancelled) return result.stop;
      const bool goes_on = conclude_turn(context, saved, result, turn);
      if (turn.stop.stop_requested()) return Stop::cancelled;
      if (!goes_on) return result.stop;
    }
  } catch (const std::exception& failure) {
    if (!context.workspace.has_changes_to_review()) throw;
    throw Error("{}\nThe draft is kept.", failure.what());
  }
}

}  // namespace galley::session
