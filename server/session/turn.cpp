#include "session/turn.hpp"

#include "agent/modes.hpp"
#include "conversation/file_names.hpp"
#include "secrets/files.hpp"
#include "session/choices.hpp"
#include "session/environment.hpp"
#include "session/plan.hpp"

namespace galley::session {
namespace {

using agent::AgentContext;
using agent::Stop;
using policy::Mode;

/// From here on, what changes in the draft is this session's. A side chat changes nothing.
std::int64_t take_checkpoint(const AgentContext& context) {
  if (context.settings.is_side_chat()) return 0;
  context.workspace.refresh_thoroughly();
  context.workspace.secrets().refresh();
  return context.workspace.lock().draft().checkpoint(context.session_id);
}

void add_prompt(const AgentContext& context, conversation::Prompted prompted,
                const agent::Turn& turn) {
  prompted.checkpoint = take_checkpoint(context);
  prompted.is_in_review_mode = context.settings.mode() == Mode::review;
  context.conversation.add(std::move(prompted));
  if (turn.on_stored)
    turn.on_stored(context.conversation.read(&conversation::History::turns).size());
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

Stop drive_turn(agent::TurnDriver& driver, const AgentContext& context, const SavedSession& saved,
                agent::Task task, const agent::Turn& turn) {
  tell_plan_edits(context, saved);
  for (;; task = {}) {
    const agent::TurnResult result = driver.run(std::move(task), turn);
    if (!context.settings.is_side_chat()) context.workspace.lock().draft().forget_output_listings();
    if (result.stop == Stop::cancelled) return result.stop;
    const bool goes_on = conclude_turn(context, saved, result, turn);
    if (turn.stop.stop_requested()) return Stop::cancelled;
    if (!goes_on) return result.stop;
    // An approved plan ends a read-only mode, in which a set-up script could not write.
    prepare_environment(context, turn);
  }
}

/// Adds to the message of a failure that the waiting changes are safe.
template <typename Work>
Stop mentioning_draft(const AgentContext& context, const Work& work) {
  const std::string remark = "\nThe draft is kept.";
  try {
    return work();
  } catch (const model::Unavailable& failure) {
    if (!context.workspace.has_changes_to_review()) throw;
    throw model::Unavailable(failure.what() + remark, failure.cause() + remark,
                             failure.needs_set_up());
  } catch (const guest::LoginNeeded&) {
    throw;
  } catch (const std::exception& failure) {
    if (!context.workspace.has_changes_to_review()) throw;
    throw Error("{}{}", failure.what(), remark);
  }
}

/// Returns what the model still lacks of the last prompt, which is usually nothing.
agent::Task task_to_retry(const AgentContext& context) {
  using conversation::TurnStage;
  return context.conversation.read([&](const conversation::History& history) {
    if (history.stage == TurnStage::finished || history.prompts.empty())
      throw Error("There is nothing to retry: no turn was left unfinished.");
    if (history.turns().back().prompt.is_in_review_mode && context.settings.mode() != Mode::review)
      throw Error("That turn was a review, which only reads. Start it again with /review.");
    if (history.stage != TurnStage::prompted) return agent::Task();
    const conversation::Prompted& last = history.prompts.back().prompt;
    if (last.has_images)
      throw Error("That message was cut off before its images were stored. Send it again.");
    return agent::Task{.text = last.task.empty() ? last.typed : last.task};
  });
}

}  // namespace

agent::TurnDriver& driver_for(agent::Agent& agent, guest::Driver& guest) {
  if (guest.is_chosen()) {
    agent.subagents().stop_all();
    return guest;
  }
  guest.stop();
  return agent;
}

Stop run_turn(agent::TurnDriver& driver, const AgentContext& context, SavedSession& saved,
              agent::Task task, const agent::Turn& turn) {
  context.conversation.secrets().add(task.secrets);
  context.conversation.secrets().add(secrets::secrets_in_diff(task.text));
  prepare_environment(context, turn);
  try {
    driver.prepare(task, turn);
  } catch (const model::Unavailable& failure) {
    if (context.settings.get().model != "default") throw;
    throw with_guest_advice(failure, *context.runtime.config());
  }
  if (context.settings.mode() != Mode::review) saved.set_minor(false);
  saved.save(conversation::with_file_names(task.prompted.typed));
  return mentioning_draft(context, [&] {
    task.prompted.has_images = !task.images.empty();
    add_prompt(context, task.prompted, turn);
    return drive_turn(driver, context, saved, std::move(task), turn);
  });
}

Stop retry_turn(agent::TurnDriver& driver, const AgentContext& context, const SavedSession& saved,
                const agent::Turn& turn) {
  using conversation::History;
  agent::Task task = task_to_retry(context);
  prepare_environment(context, turn);
  driver.prepare(task, turn);
  return mentioning_draft(context, [&] {
    take_checkpoint(context);
    const auto ends_in_reply = [](const History& history) {
      return history.messages.back().role == model::Role::assistant;
    };
    if (context.conversation.read(&History::stage) == conversation::TurnStage::plan_awaits_answer) {
      if (!offer_plan_again(context, saved, turn)) return Stop::done;
      prepare_environment(context, turn);
    } else if (task.text.empty() && context.conversation.read(ends_in_reply)) {
      context.conversation.tell_model("Your reply was cut off. Go on with the task.");
    }
    return drive_turn(driver, context, saved, std::move(task), turn);
  });
}

}  // namespace galley::session
