#include "session/session_commands.hpp"

#include "base/text.hpp"
#include "conversation/export.hpp"
#include "galley/sandbox/error.hpp"
#include "model/choice.hpp"
#include "session/background_work.hpp"
#include "session/code_review.hpp"
#include "session/documents.hpp"
#include "session/listings.hpp"
#include "session/model_step.hpp"
#include "session/prompts.hpp"
#include "session/rewind.hpp"
#include "session/turn.hpp"

namespace galley::session {
namespace {

Subject subject_in(std::string_view argument, bool changes_wait) {
  using Kind = Subject::Kind;
  const auto [word, rest] = split_first_word(argument);
  if (word == "draft" || word == "uncommitted")
    return {.kind = word == "draft" ? Kind::draft : Kind::uncommitted, .focus = std::string(rest)};
  if (word != "base" && word != "commit")
    return {.kind = changes_wait ? Kind::draft : Kind::uncommitted, .focus = std::string(argument)};
  const auto [ref, focus] = split_first_word(rest);
  if (ref.empty()) throw Error("Name it, as in /review base main or /review commit HEAD.");
  return {word == "base" ? Kind::base : Kind::commit, std::string(ref), std::string(focus)};
}

}  // namespace

void review_command(const Invocation& call) {
  call.state.sync();
  const Subject subject =
      subject_in(call.argument, call.state.workspace.draft().has_changes_to_review());
  call.ending = review_code(call.state, call.frontend, subject, call.stop);
  const size_t count = call.state.bench.findings.size();
  if (count == 0 || !call.state.restraint.empty()) return;
  call.frontend.on_notice(fmt::format("{}. /fix 1 fixes the first, and /fix all every one.",
                                      count_of(count, "finding")));
}

void fix_command(const Invocation& call) {
  call.ending = fix_findings(call.state, call.frontend, call.argument, call.stop);
}

void tasks_command(const Invocation& call) {
  const auto [verb, which] = split_first_word(call.argument);
  if (!verb.empty() && (verb != "stop" || which.empty()))
    throw Error("Write /tasks, /tasks stop all, or /tasks stop and an id.");
  std::string text;
  for (const auto& [id, title, tokens] : list_work(call.state)) {
    if (!verb.empty() && !((which == "all" || which == id) && stop_work(call.state, id))) continue;
    text += fmt::format("{}{}  {}{}\n", verb.empty() ? "" : "Stopping ", id, title,
                        tokens ? fmt::format("  {} tokens", short_count(*tokens)) : "");
  }
  if (text.empty() && !verb.empty() && which != "all")
    throw Error("{} is not running. /tasks lists what is.", shorten(which, 64));
  call.frontend.on_listing(text.empty() ? "Nothing runs in the background.\n" : text);
}

void notes_command(const Invocation& call) {
  const size_t count = call.state.conversation.history().unsent_notes;
  if (count == 0) throw Error("No review note waits to be sent.");
  call.ending = run_turn(
      call.state, call.frontend,
      Task::of({fmt::format("Answer my {} on your changes.", count == 1 ? "note" : "notes")}),
      call.stop);
}

void rewind_command(const Invocation& call) {
  if (call.argument.empty()) {
    call.frontend.on_listing(list_turns(call.state));
    return;
  }
  const auto turn = parse_count(call.argument);
  if (!turn) throw Error("Write /rewind to list the turns, or /rewind and a turn's number.");
  rewind(call.state, call.frontend, *turn, call.stop);
}

void compact_command(const Invocation& call) {
  call.state.conversation.close_open_calls(interrupted_call);
  compact_now(call.state, call.frontend, std::string(call.argument), call.stop);
}

void model_command(const Invocation& call) {
  if (call.argument.empty()) {
    const config::Config config = call.state.workspace.config();
    const Unlocked unlocked(call.state);
    call.frontend.on_listing(
        list_offers(model::list_models(config, call.stop), call.state.shared->model_choice.get()));
    return;
  }
  const std::string choice(call.argument);
  choose_model(call.state, call.frontend, choice, call.stop);
  call.state.shared->model_choice.set(choice);
  call.frontend.on_options();
  call.frontend.on_notice(fmt::format("The model is now {}.", call.state.model->name()));
}

void usage_command(const Invocation& call) {
  prepare_model(call.state, call.frontend, call.stop);
  call.frontend.on_listing(describe(fill_of(call.state, call.stop)) + "\n");
}

void rename_command(const Invocation& call) {
  if (call.argument.empty()) throw Error("Write the title after /rename.");
  const std::string title =
      call.state.conversation.log().without_secrets(std::string(call.argument));
  call.state.keep(title);
  rename_session(call.state.workspace.database(), call.state.record.id, title);
  call.frontend.on_notice("Renamed.");
}

void export_command(const Invocation& call) {
  if (!call.state.is_kept) throw Error("There is nothing to export yet.");
  const std::string title =
      find_session(call.state.workspace.database(), call.state.record.id).title;
  const std::string text = conversation::export_markdown(call.state.conversation.log(), title);
  call.frontend.on_notice("The conversation is in " +
                          write_document(call.state, "conversation.md", text));
}

}  // namespace galley::session
