#include "base/text.hpp"
#include "session/attempts/contest.hpp"
#include "session/attempts/picking.hpp"
#include "session/commands/command_template.hpp"
#include "session/commands/commands.hpp"
#include "workspace/environment/environment_choice.hpp"

namespace galley::session {
namespace {

constexpr size_t shown_patch_limit = size_t{64} * 1024;

std::vector<Attempt> contest_of(const Invocation& call) {
  store::Database database = store::open();
  return find_contest(database, call.context.session_id,
                      call.context.workspace.jail().roots().front());
}

void show_comparison(const Invocation& call, const std::vector<Attempt>& contest) {
  call.frontend.on_listing(comparison_table(summarize(contest)));
  call.frontend.on_notice(
      "/attempts diff 1 2 shows how two differ, and /pick chooses the one to review.");
}

void show_difference(const Invocation& call, std::string_view numbers) {
  const auto [from, to] = split_first_word(numbers);
  if (to.empty()) throw Error("Name two attempts, as in /attempts diff 1 2.");
  const std::vector<Attempt> contest = contest_of(call);
  const std::string patch =
      patch_between(attempt_numbered(contest, from), attempt_numbered(contest, to));
  if (patch.empty()) return call.frontend.on_notice("Their files are the same.");
  call.frontend.on_listing(shorten(to_utf8(patch), shown_patch_limit));
  if (patch.size() > shown_patch_limit)
    call.frontend.on_notice(fmt::format("galley attempts diff {} {} prints all of it.", from, to));
}

/// The attempts get this session's conversation, draft and permissions.
Options options_for_attempts(const Invocation& call) {
  const agent::AgentContext& context = call.context;
  const Options& own = call.saved.options();
  return {.roots = context.workspace.jail().roots(),
          .origin = call.saved.is_stored() ? Origin::fork_with_own_draft : Origin::none,
          .source = call.saved.is_stored() ? context.session_id : "",
          .carried = {{context.settings.get(), context.runtime.config()->categories,
                       context.runtime.granted()}},
          .environment = workspace::picked_environment(context.workspace.draft_id()),
          .overrides = own.overrides,
          .mcp_servers = context.runtime.servers().editor_servers(),
          .agent = own.agent};
}

ContestRequest contest_request_in(const Invocation& call) {
  std::string_view rest = call.argument;
  ContestRequest request{.count = parse_count(split_first_word(rest).first),
                         .options = options_for_attempts(call)};
  if (request.count) take_argument(rest);
  while (split_first_word(rest).first == "--with") {
    take_argument(rest);
    request.models.push_back(rest.empty() ? "" : take_argument(rest));
  }
  if (!request.count && request.models.empty())
    throw Error("Say how many, as in /attempts 3 TASK, or /attempts --with A --with B TASK.");
  request.task = rest;
  return request;
}

void start_attempts(Invocation& call) {
  call.context.settings.require_writable();
  const ContestRequest request = contest_request_in(call);
  agent::Prompt prompt = call.prompt;
  prompt.typed = request.task;
  prompt.is_from_keyboard = false;
  const std::vector<Attempt> contest = Contest(request).run(prompt, call.turn);
  call.ending = ending_of(contest, call.turn.stop);
  show_comparison(call, contest);
}

}  // namespace

void attempts_command(Invocation& call) {
  const auto [word, rest] = split_first_word(call.argument);
  if (word.empty()) return show_comparison(call, contest_of(call));
  if (word == "diff") return show_difference(call, rest);
  start_attempts(call);
}

void pick_command(Invocation& call) {
  const std::vector<Attempt> contest = contest_of(call);
  const std::optional<Attempt> picked = call.argument.empty()
                                            ? ask_for_pick(summarize(contest), call.turn)
                                            : attempt_numbered(contest, call.argument);
  if (!picked) return call.frontend.on_notice("Nothing has changed. /pick 1 picks the first.");
  store::Database database = store::open();
  pick_attempt(database, *picked);
  call.frontend.on_notice(describe_pick(contest, *picked));
  if (call.turn.go_to_session && picked->session_id != call.context.session_id)
    call.turn.go_to_session(picked->session_id);
}

}  // namespace galley::session
