#include "agent/modes.hpp"
#include "agent/prompts.hpp"
#include "base/text.hpp"
#include "codereview/code_review.hpp"
#include "conversation/export.hpp"
#include "session/background_work.hpp"
#include "session/commands/commands.hpp"
#include "session/commands/listings.hpp"
#include "session/rewind.hpp"
#include "session/turn.hpp"

namespace galley::session {
namespace {

using codereview::Subject;
using conversation::History;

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

agent::Stop run_task(const Invocation& call, agent::Task task) {
  return run_turn(driver_for(call.agent, call.guest), call.context, call.saved, std::move(task),
                  call.turn);
}

}  // namespace

void review_command(Invocation& call) {
  call.context.workspace.refresh();
  const Subject subject = subject_in(call.argument, call.context.workspace.has_changes_to_review());
  call.ending =
      codereview::review_code(call.agent, subject, call.turn, std::bind_front(run_task, call));
  const size_t count = call.context.conversation.read(&History::findings).size();
  if (count == 0 || !call.context.settings.read_only_reason().empty()) return;
  call.frontend.on_notice(fmt::format("{}. /fix 1 fixes the first, and /fix all every one.",
                                      count_of(count, "finding")));
}

void fix_command(Invocation& call) {
  call.context.settings.require_writable();
  call.ending =
      codereview::fix_findings(call.agent.context(), call.argument, [&](agent::Task task) {
        agent::switch_mode(call.context.settings, call.frontend,
                           call.context.settings.get().reviewed_mode);
        return run_task(call, std::move(task));
      });
}

void tasks_command(Invocation& call) {
  const auto [verb, which] = split_first_word(call.argument);
  if (!verb.empty() && (verb != "stop" || which.empty()))
    throw Error("Write /tasks, /tasks stop all, or /tasks stop and an id.");
  std::string text;
  for (const auto& [id, title, tokens] : list_work(call.agent)) {
    if (!verb.empty() && !((which == "all" || which == id) && stop_work(call.agent, id))) continue;
    text += fmt::format("{}{}  {}{}\n", verb.empty() ? "" : "Stopping ", id, title,
                        tokens ? fmt::format("  {} tokens", short_count(*tokens)) : "");
  }
  if (text.empty() && !verb.empty() && which != "all")
    throw Error("{} is not running. /tasks lists what is.", shorten(which, 64));
  call.frontend.on_listing(text.empty() ? "Nothing runs in the background.\n" : text);
}

void notes_command(Invocation& call) {
  const size_t count = call.context.conversation.read(&History::unsent_review_notes);
  if (count == 0) throw Error("No review note waits to be sent.");
  const std::string text =
      fmt::format("Answer my {} on your changes.", count == 1 ? "note" : "notes");
  call.ending = run_task(call, agent::Task::of({text}));
}

void retry_command(Invocation& call) {
  call.ending = codereview::retry_closing_findings(call.context, [&] {
    return retry_turn(driver_for(call.agent, call.guest), call.context, call.saved, call.turn);
  });
}

void rewind_command(Invocation& call) {
  if (call.argument.empty()) return call.frontend.on_listing(list_turns(call.context.conversation));
  const auto number = parse_count(call.argument);
  if (!number) throw Error("Write /rewind to list the turns, or /rewind and a turn's number.");
  rewind(call.agent, call.guest, *number, call.turn);
}

void compact_command(Invocation& call) {
  call.context.conversation.close_open_calls(agent::interrupted_call);
  if (call.context.conversation.read(&History::messages).size() < 3)
    throw Error("There is nothing to compact yet.");
  call.agent.prepared_model(call.turn).compact_now(std::string(call.argument), call.turn);
}

void usage_command(Invocation& call) {
  const frontend::ContextUsage usage =
      call.guest.is_chosen() ? call.guest.usage()
                             : call.agent.prepared_model(call.turn).usage(call.turn.stop);
  call.frontend.on_listing(describe(usage) + "\n");
}

void rename_command(Invocation& call) {
  if (call.argument.empty()) throw Error("Write the title after /rename.");
  call.saved.rename(call.argument);
  call.frontend.on_notice("Renamed.");
}

void export_command(Invocation& call) {
  if (!call.saved.is_stored()) throw Error("There is nothing to export yet.");
  const std::string text =
      conversation::export_markdown(call.context.session_id, call.saved.title());
  call.frontend.on_notice("The conversation is in " +
                          call.saved.write_document("conversation.md", text));
}

}  // namespace galley::session
