#include "session/session.hpp"

#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "session/call_runner.hpp"
#include "session/code_review.hpp"
#include "session/commands.hpp"
#include "session/lone_command.hpp"
#include "session/mcp_servers.hpp"
#include "session/publishing.hpp"
#include "session/rewind.hpp"
#include "session/turn.hpp"

namespace galley::session {

std::optional<std::string_view> bang_command(std::string_view typed) {
  // Markdown for an image starts the same way.
  if (!typed.starts_with('!') || typed.starts_with("![")) return std::nullopt;
  return trim(typed.substr(1));
}

bool is_message(const Prompt& prompt) {
  if (is_slash_command(prompt.typed) || (prompt.is_from_keyboard && bang_command(prompt.typed)))
    return false;
  std::ignore = Task::of(prompt);
  return true;
}

Session::Session(const Options& options) : state_(options) {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  configured_models_ = model::configured_models(state_.workspace.config());
}

void Session::set_mode(policy::Mode mode) {
  if (mode != policy::Mode::review) state_.require_writable();
  state_.shared->mode = mode;
  state_.shared->note_choice();
}

std::string Session::title() {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  return state_.is_kept ? find_session(state_.workspace.database(), id()).title : "";
}

bool Session::can_undo() {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  return state_.workspace.draft().can_undo();
}

std::vector<changes::Change> Session::changes() const {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  return state_.workspace.draft().changes();
}

void Session::start_servers() {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  session::start_servers(state_);
}

Options Session::options_to_go_on() {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  if (state_.is_kept && !state_.bench.jobs.commands().empty())
    state_.conversation.tell("Your background commands were stopped, since the folders changed.");
  return {
      .descent = state_.is_kept ? Descent::resume : Descent::none,
      .source = id(),
      .editor = state_.bench.editor,
      .grants = Grants{state_.shared->categories, state_.workspace.config().categories,
                       state_.shared->rules, state_.workspace.granted(), state_.bench.fetch_reach},
      .mode = mode(),
      .model = model(),
      .approves_edits = state_.shared->approves_edits,
      .outlasts_turns = state_.outlasts_turns,
      .mcp_servers = state_.workspace.servers().editor_servers()};
}

void Session::stop_subagents() {
  const std::lock_guard lock(state_.workspace.draft().mutex());
  state_.subagents.stop_all();
}

template <typename Work>
auto Session::attend(Frontend& frontend, const Work& work) {
  const Workspace::Visit visit(state_.workspace, id(), !state_.record.is_side_chat);
  // What a fork has left waiting must not land with this session's changes.
  if (visit.follows_another_writer) state_.shared->landing_since.reset();
  if (visit.lost_jobs_while_idle)
    state_.conversation.tell("Your background commands were stopped, since the session was idle.");
  state_.subagents.show_in(frontend);
  greet(frontend);
  const size_t revision = state_.conversation.revision();
  try {
    const auto result = work();
    // A mere look must not make it the folder's latest session, which `galley land` takes.
    const bool is_used = state_.conversation.revision() != revision ||
                         state_.record.mode != mode() || state_.record.model != model();
    if (state_.is_kept && is_used) state_.keep("");
    return result;
  } catch (const std::exception&) {
    // A review stores its own mode, and has given the session's back since.
    if (state_.is_kept && state_.record.mode != mode()) state_.keep("");
    throw;
  }
}

agent::Stop Session::prompt(const Prompt& prompt, Frontend& frontend, const std::stop_token& stop) {
  const agent::Stop ending = attend(frontend, [&] { return answer(prompt, frontend, stop); });
  return stop.stop_requested() ? agent::Stop::cancelled : ending;
}

agent::Stop Session::review(const Subject& subject, Frontend& frontend,
                            const std::stop_token& stop) {
  return attend(frontend, [&] { return review_code(state_, frontend, subject, stop); });
}

bool Session::rewind(size_t turn, Frontend& frontend, const std::stop_token& stop) {
  return attend(frontend, [&] { return session::rewind(state_, frontend, turn, stop); });
}

void Session::publish(const publish::Request& request, Frontend& frontend,
                      const std::stop_token& stop) {
  attend(frontend, [&] {
    publish_accepted(state_, frontend, request, stop);
    return agent::Stop::done;
  });
}

int Session::run_command(const std::vector<std::string>& words, Frontend& frontend,
                         const std::stop_token& stop) {
  return attend(frontend, [&] { return run_lone_command(state_, words, frontend, stop); });
}

/// Some editors show nothing that is sent outside a turn, so this waits for the first.
void Session::greet(Frontend& frontend) {
  if (std::exchange(has_greeted_, true)) return;
  const config::Config& config = state_.workspace.config();
  for (const std::string& warning : config.warnings) {
    frontend.on_notice(warning);
  }
  if (config.is_review_only) frontend.on_notice(state_.restraint);
  if (const std::string notice = setup().notice(); !notice.empty()) frontend.on_notice(notice);
  for (const sandbox::Port port : config.sandbox.forward_ports) {
    forward_port(state_, frontend, port);
  }
}

agent::Stop Session::answer(const Prompt& prompt, Frontend& frontend, const std::stop_token& stop) {
  if (is_message(prompt)) return run_turn(state_, frontend, Task::of(prompt), stop);
  if (is_slash_command(prompt.typed)) return run_slash_command(prompt, state_, frontend, stop);
  return run_as_user(std::string(bang_command(prompt.typed).value_or("")), frontend, stop);
}

agent::Stop Session::run_as_user(const std::string& script, Frontend& frontend,
                                 const std::stop_token& stop) {
  state_.require_writable();
  if (script.empty()) throw Error("Write a command after the !, as in !git status.");
  const Call call{.id = random_id(),
                  .card = {tools::Kind::execute, script, jail().roots().front()}};
  frontend.on_call(call);
  frontend.on_call_running(call);
  const auto show = [&](std::string_view bytes) { frontend.on_call_output(call, bytes); };
  const tools::Result result = tools::catching([&] {
    const Unlocked unlocked(state_);
    return tools::run_for_user(script, state_.bench, {.output = show, .stop = stop});
  });
  frontend.on_call_finished(call, result);
  state_.keep("!" + script);
  record_call(state_, call, result);
  state_.conversation.tell(
      fmt::format("The user ran this on their real files:\n$ {}\n{}", script, result.text));
  return result.failed ? agent::Stop::command_failed : agent::Stop::done;
}

}  // namespace galley::session
