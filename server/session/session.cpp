#include "session/session.hpp"

#include <algorithm>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "agent/approvals/ssh_servers.hpp"
#include "agent/mcp_servers.hpp"
#include "agent/notices.hpp"
#include "base/text.hpp"
#include "codereview/code_review.hpp"
#include "http/client.hpp"
#include "process/program.hpp"
#include "secrets/files.hpp"
#include "secrets/typed_secrets.hpp"
#include "session/commands/commands.hpp"
#include "session/commands/slash_commands.hpp"
#include "session/environment.hpp"
#include "session/publishing.hpp"
#include "session/rewind.hpp"
#include "session/sandbox_command.hpp"
#include "session/settings/first_settings.hpp"
#include "session/terminal_guest.hpp"
#include "session/turn.hpp"
#include "workspace/environment/environment_choice.hpp"

namespace galley::session {
namespace {

bool is_fork(Origin origin) {
  return origin == Origin::fork || origin == Origin::fork_with_own_draft ||
         origin == Origin::side_chat;
}

SessionRecord record_for(const Options& options) {
  if (options.origin == Origin::none)
    return {.id = options.source.empty() ? random_id() : options.source,
            .is_minor = options.is_minor};
  store::Database database = store::open();
  SessionRecord record = find_session(database, options.source);
  if (options.origin == Origin::resume) return record;
  if (is_fork(options.origin)) return fork_of(record, options.origin == Origin::side_chat);
  return {.id = random_id(),
          .draft_id = record.draft_id,
          .parent = record.id,
          .is_minor = options.is_minor};
}

/// Text that only happens to start with a `!`, such as a LaTeX error, would run line by line.
void require_one_command(std::string_view script) {
  if (script.empty()) throw Error("Write a command after the !, as in !git status.");
  if (script.starts_with('{') && script.ends_with('}')) return;
  const std::vector<std::string_view> lines = split_lines(script);
  const auto goes_on = [](std::string_view line) { return without_ending(line).ends_with('\\'); };
  if (std::all_of(lines.begin(), lines.end() - 1, goes_on)) return;
  throw Error(
      "Nothing has run, since this starts with ! and has {} lines. To run them all outside the "
      "sandbox, put them between a line !{{ and a line }}. A message for the model must start with "
      "another word.",
      lines.size());
}

/// Glibc keeps freed pages that lie between used ones, so a session would stay as large as its
/// largest turn.
void return_freed_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace

bool is_message(const agent::Prompt& prompt) {
  if (is_slash_command(prompt.typed) || (prompt.is_from_keyboard && bang_command(prompt.typed)))
    return false;
  std::ignore = agent::Task::of(prompt);
  return true;
}

std::jthread warm_up() {
  return std::jthread([] {
    try {
      // Any use starts each.
      const http::Client client;
      changes::hash_of("");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first request reports it.
    }
  });
}

Session::Session(const Options& options) : Session(options, record_for(options)) {}

Session::Session(const Options& options, const SessionRecord& record)
    : agent_options_(options.agent),
      shared_(options.origin == Origin::fork_with_own_draft
                  ? OpenWorkspace::open_copy(options, record)
                  : OpenWorkspace::open(options, record.draft_id)),
      settings_(settings_for(options, record, *shared_->runtime().config())),
      conversation_(shared_->workspace().secrets().known()),
      context_{.workspace = shared_->workspace(),
               .runtime = shared_->runtime(),
               .settings = settings_,
               .conversation = conversation_,
               .session_id = record.id,
               .is_visitor = record.is_side_chat || options.origin == Origin::same_draft},
      saved_(record, options, context_),
      agent_(context_, options.agent) {
  if (saved_.is_stored()) {
    context_.workspace.secrets().refresh();
    conversation_.start_storing(id());
    conversation_.load();
    agent_.reset_to_conversation();
  }
  set_review_listener({});
}

Session::~Session() {
  shared_->review_server().detach(id());
}

std::vector<CommandInfo> Session::commands() const {
  return list_commands(context_, guest_);
}

review::LocalReview Session::review() const {
  return {context_.workspace, context_.conversation, settings_.read_only_reason()};
}

void Session::set_review_listener(review::ReviewServer::Listener listener) {
  shared_->review_server().attach(id(), conversation_, std::move(listener), [this] {
    review::LiveStatus status{.mode = settings_.mode()};
    for (const BackgroundWork& work : background_work()) {
      status.background_work.push_back(fmt::format("{}  {}", work.id, work.title));
    }
    status.lists_unfinished_work = context_.workspace.lock().draft().has_seen_unfinished_work();
    return status;
  });
}

void Session::store_as(std::string_view title) {
  context_.workspace.secrets().refresh();
  saved_.rename(title);
}

std::string Session::environment() const {
  return environment_of(context_);
}

std::string Session::picked_environment() const {
  const std::string name = workspace::picked_environment(draft_id());
  return name == config::no_environment || config()->environments.contains(name) ? name : "";
}

void Session::pick_environment(const std::string& name) const {
  workspace::pick_environment(*config(), draft_id(), name);
}

std::string Session::turn_ssh_server(const std::string& name, bool on) const {
  return on ? agent::turn_ssh_server_on(context_, name)
            : agent::turn_ssh_server_off(context_, name);
}

void Session::start_servers() {
  if (!context_.has_guest()) agent::start_servers(context_);
}

Options Session::options_for_successor() {
  workspace::Runtime& runtime = context_.runtime;
  if (saved_.is_stored() && !runtime.jobs().commands().empty())
    conversation_.tell_model("Your background commands were stopped, since the folders changed.");
  return {.origin = saved_.is_stored() ? Origin::resume : Origin::none,
          .source = id(),
          .carried = {{settings_.get(), config()->categories, runtime.granted()}},
          .environment = saved_.is_stored() ? "" : picked_environment(),
          .mcp_servers = runtime.servers().editor_servers(),
          .agent = agent_options_};
}

/// Does what comes before and after every kind of prompt.
template <typename Work>
auto Session::as_prompt(const agent::Turn& turn, const Work& work) {
  const std::lock_guard answering(conversation_.prompt_mutex());
  const workspace::ActivePrompt active(context_.runtime, id(), !settings_.is_side_chat());
  // What a fork has left waiting must not land with this session's changes.
  if (active.follows_another_writer) settings_.stop_automatic_landing();
  if (active.lost_jobs_while_idle)
    conversation_.tell_model("Your background commands were stopped, since the session was idle.");
  if (!std::exchange(has_shown_startup_notices_, true)) show_startup_notices(turn.frontend);
  agent::show_notices(context_, turn.frontend);
  context_.workspace.secrets().refresh();
  const size_t revision = conversation_.revision();
  try {
    const auto result = work();
    // A prompt that only looked must not make this the latest session, which `galley land` takes.
    const bool is_used = conversation_.revision() != revision || saved_.has_unsaved_settings();
    if (saved_.is_stored() && is_used) save_after_prompt(turn.frontend);
    agent::show_notices(context_, turn.frontend);
    return result;
  } catch (const std::exception&) {
    agent::show_notices(context_, turn.frontend);
    // A failed code review has stored `review` as the mode, and has restored the session's since.
    if (saved_.is_stored() && saved_.record().mode != settings_.mode()) saved_.save();
    throw;
  }
}

/// An error would hide that the prompt's work is done, which may have been a landing.
void Session::save_after_prompt(frontend::Frontend& frontend) {
  try {
    saved_.save();
  } catch (const Error& failure) {
    frontend.on_notice(fmt::format(
        "That is done, but the session's time and settings were not saved: {}", failure.what()));
  }
}

agent::Stop Session::prompt(const agent::Prompt& prompt, const agent::Turn& turn) {
  const auto answer = [&] {
    if (is_message(prompt))
      return run_turn(driver_for(agent_, guest_), context_, saved_, agent::Task::of(prompt), turn);
    if (is_slash_command(prompt.typed))
      return run_slash_command(prompt, agent_, guest_, saved_, turn);
    return run_as_user(std::string(bang_command(prompt.typed).value_or("")), turn);
  };
  try {
    const agent::Stop ending = as_prompt(turn, answer);
    return_freed_memory();
    return turn.stop.stop_requested() ? agent::Stop::cancelled : ending;
  } catch (const process::Stopped&) {
    return agent::Stop::cancelled;
  }
}

void Session::run_beside_turn(const agent::Prompt& prompt, const agent::Turn& turn) {
  run_slash_command(prompt, agent_, guest_, saved_, turn);
}

agent::Stop Session::review_code(const codereview::Subject& subject, const agent::Turn& turn) {
  const auto run = [&](agent::Task task) {
    return run_turn(driver_for(agent_, guest_), context_, saved_, std::move(task), turn);
  };
  return as_prompt(turn, [&] { return codereview::review_code(agent_, subject, turn, run); });
}

bool Session::seems_to_hold_secret(const std::string& message) const {
  try {
    // A command is reported before any turn has looked for the project's secrets.
    context_.workspace.secrets().check_files();
  } catch (const std::runtime_error&) {
    return true;
  }
  return secrets::seems_to_hold_secret(message, conversation_.secrets());
}

bool Session::rewind(size_t turn_number, const agent::Turn& turn) {
  return as_prompt(turn, [&] { return session::rewind(agent_, guest_, turn_number, turn); });
}

void Session::publish(const publish::Request& request, const agent::Turn& turn) {
  as_prompt(turn, [&] {
    publish_accepted(context_, saved_, request, turn);
    return agent::Stop::done;
  });
}

int Session::run_command(const std::vector<std::string>& words, const agent::Turn& turn) {
  return as_prompt(turn, [&] { return run_sandbox_command(context_, saved_, words, turn); });
}

int Session::run_guest(const guest::TerminalRequest& request, const agent::Turn& turn) {
  return as_prompt(turn, [&] { return run_terminal_guest(context_, saved_, request, turn); });
}

/// Startup notices wait for the first prompt, since some editors show nothing that is sent outside
/// one.
void Session::show_startup_notices(frontend::Frontend& frontend) {
  const auto configured = config();
  for (const std::string& warning : configured->warnings) {
    frontend.on_notice(warning);
  }
  for (const std::string& notice : saved_.startup_notices()) {
    frontend.on_notice(notice);
  }
  if (context_.runtime.sandbox().is_confined()) {
    const sandbox::ToolSettings settings = context_.runtime.tool_settings();
    for (const std::string& problem : settings.problems) {
      frontend.on_notice(problem);
    }
  }
  if (configured->is_review_only) frontend.on_notice(settings_.read_only_reason());
  if (const std::string notice = setup().notice(); !notice.empty()) frontend.on_notice(notice);
  for (const sandbox::Port port : configured->sandbox.forward_ports) {
    forward_port(context_.runtime, frontend, port);
  }
}

agent::Stop Session::run_as_user(const std::string& script, const agent::Turn& turn) {
  settings_.require_writable();
  require_one_command(script);
  const frontend::Call call{.id = random_id(),
                            .card = {tools::Kind::execute, script, jail().roots().front()}};
  turn.frontend.emit(frontend::CallProposed{call});
  turn.frontend.emit(frontend::CallStarted{call});
  const auto show = [&](std::string_view bytes) {
    turn.frontend.emit(frontend::CallOutput{call, bytes});
  };
  workspace::ProjectSecrets& secrets = context_.workspace.secrets();
  const auto find_secrets = [&] {
    context_.workspace.refresh();
    secrets.refresh_for_command();
  };
  tools::Result result = tools::result_or_failure([&] {
    find_secrets();
    tools::Result ran =
        tools::run_for_user(script, call.card.path, secrets, {.output = show, .stop = turn.stop});
    find_secrets();
    return ran;
  });
  conversation_.secrets().add(secrets::secrets_in_diff(result.text));
  result.text = conversation_.without_secrets(result.text);
  turn.frontend.emit(frontend::CallFinished{call, result});
  saved_.save("!" + script);
  conversation_.add_call({.card = call.card, .result = result});
  conversation_.tell_model(
      fmt::format("The user ran this on their real files:\n$ {}\n{}", script, result.text));
  return result.failed ? agent::Stop::command_failed : agent::Stop::done;
}

}  // namespace galley::session
