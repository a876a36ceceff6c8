#include "agent/approvals/approvals.hpp"

#include <algorithm>

#include "agent/approvals/ssh_servers.hpp"
#include "base/text.hpp"

namespace galley::agent {
namespace {

using frontend::Choice;
using policy::Verdict;

std::optional<std::string> refusal_in(const frontend::Answer& answer) {
  if (answer.choice == Choice::stop) return "Not run: the user stopped the turn.";
  if (answer.choice == Choice::unattended)
    return "Not run: it needs the user's approval, and nobody is there to ask. Go on without it.";
  if (answer.choice != Choice::refuse) return std::nullopt;
  return answer.note.empty() ? "The user refused this call. Do not try it another way."
                             : "The user refused this call, and says: " + answer.note;
}

}  // namespace

policy::Situation Approvals::situation() const {
  policy::Situation situation = context_.situation(context_.mode());
  situation.servers_write = context_.runtime.servers().any_writes();
  return situation;
}

policy::Decision Approvals::decide(const policy::Request& request) const {
  return policy::decide(request, situation());
}

policy::Decision Approvals::decide(const tools::Action& action) const {
  return policy::decide_all(action.requests(), situation());
}

policy::Decision Approvals::authorize(const frontend::Call& call, const tools::Action& action) {
  policy::Decision decision = decide(action);
  std::optional<StoppableMutex::Lock> asking;
  if (decision.verdict == Verdict::ask) {
    // The answer to another agent's question, such as "allow for this session", may settle this
    // one.
    asking.emplace(context_.settings.questions(), StoppableMutex::Sharing::exclusive, turn_.stop);
    if (asking->had_to_wait()) decision = decide(action);
  }
  if (decision.verdict == Verdict::refuse) throw Error("{}", decision.reason);
  if (decision.verdict == Verdict::allow) return decision;
  if (const auto refusal = ask(call, action, decision)) throw Error("{}", *refusal);

  const policy::Decision afresh = decide(action);
  if (afresh.verdict == Verdict::refuse || afresh.access < decision.access)
    throw Error("Not run: the user has switched to a stricter mode or permission meanwhile.");
  // The user may have turned a server off while the card was open.
  std::erase_if(decision.ssh_servers, [&](const sandbox::SshServer& server) {
    return std::ranges::count(afresh.ssh_servers, server) == 0;
  });
  return decision;
}

void Approvals::authorize(const tools::Step& step) {
  const policy::Decision decision = decide(step.request);
  if (decision.verdict == Verdict::allow) return;
  if (decision.verdict == Verdict::refuse) throw Error("{}", decision.reason);
  const frontend::Call call{.id = random_id(), .card = step.card, .agent = context_.subagent_name};
  turn_.frontend.emit(frontend::CallProposed{call});
  const tools::Result result = tools::result_or_failure([&] {
    authorize(call, {step.card, step.request});
    return tools::Result{.text = "Allowed."};
  });
  turn_.frontend.emit(frontend::CallFinished{call, result});
  if (result.failed) throw Error("{}", result.text);
}

std::optional<std::string> Approvals::ask(const frontend::Call& call, const tools::Action& action,
                                          const policy::Decision& decision) {
  const auto approval = RememberedApproval::of(action.request, decision);
  frontend::CallQuestion question{.call = call,
                                  .reason = decision.reason,
                                  .rememberable = approval.text(),
                                  .all_commands = decision.all_commands};
  if (action.preview) question.edits = action.preview();
  if (action.describe) question.reason.insert(0, action.describe());
  ++questions_asked_;
  frontend::Answer answer = turn_.frontend.ask(question, turn_.stop);
  if (turn_.stop.stop_requested()) answer.choice = Choice::stop;
  adopt(answer.choice, approval);
  has_note_ = !answer.note.empty();
  if (answer.choice == Choice::all) allow_all_commands(decision.all_commands);
  const std::string title = shorten(call.card.title, 200);
  if (answer.choice == Choice::refuse) {
    keep_answer(fmt::format("The user refused this call: {}. {}", title, answer.note));
  } else if (!answer.note.empty()) {
    const char* verb = answer.choice == Choice::stop ? "stopped at" : "allowed";
    const std::string text =
        fmt::format("The user {} this call: {}. They say: {}", verb, title, answer.note);
    context_.conversation.tell_model(text);
    keep_answer(text);
  }
  return refusal_in(answer);
}

/// The answer outlasts a compaction, and a sub-agent's parent hears of it too.
void Approvals::keep_answer(const std::string& text) {
  const conversation::PinnedNote note{.text = text};
  context_.conversation.add(note);
  if (!context_.is_subagent()) return;
  context_.session_conversation.add(note);
  context_.session_conversation.tell_model(text);
}

std::optional<Choice> Approvals::ask_during_command(const frontend::AccessQuestion& question,
                                                    const RememberedApproval& approval,
                                                    const std::stop_token& withdrawal) {
  const Choice choice = turn_.frontend.ask(question, withdrawal).choice;
  if (withdrawal.stop_requested()) return std::nullopt;
  // A client cancels the question along with the turn, which is no refusal to remember.
  const Choice meant = turn_.stop.stop_requested() ? Choice::stop : choice;
  adopt(meant, approval);
  return meant;
}

void Approvals::adopt(Choice choice, const RememberedApproval& approval) {
  was_stopped_ = choice == Choice::stop;
  if (choice == Choice::session) approval.add_to_session(context_);
  if (choice == Choice::project) turn_.frontend.on_notice(approval.add_to_project(context_));
}

/// A stricter mode or permission that the user has chosen while the card was open stays.
void Approvals::allow_all_commands(policy::AllCommands how) {
  std::optional<frontend::SettingsChanged> change;
  context_.settings.update([&](Settings::Values& values) {
    if (values.categories.shell != policy::Permission::ask) return;
    if (how == policy::AllCommands::shell_auto) {
      values.categories.shell = policy::Permission::automatic;
      change.emplace();
    } else if (how == policy::AllCommands::draft_mode && !is_read_only(values.mode)) {
      values.mode = policy::Mode::draft;
      change = frontend::SettingsChanged{values.mode};
    }
  });
  if (change) turn_.frontend.emit(*change);
}

void Approvals::report_refusals(bool by_several_agents) {
  const char* when = by_several_agents ? " while several agents worked" : "";
  sandbox::Sandbox& sandbox = context_.runtime.sandbox();
  for (const sandbox::Refusal& refusal : sandbox.take_refusals()) {
    report_refused_host(refusal, when);
  }
  for (const sandbox::Destination& destination : sandbox.access_requests().take_withdrawn()) {
    report_refused_host({destination}, ", since the command ended before an answer");
  }
  report_ssh_logins(context_, turn_.frontend);
  for (const std::string& reason : sandbox.access_requests().take_ssh_failures()) {
    turn_.frontend.on_notice("ssh: " + reason);
    context_.conversation.tell_model(fmt::format("SSH could not use a key{}: {}.", when, reason));
  }
}

void Approvals::report_refused_host(const sandbox::Refusal& refusal, const char* when) {
  const auto& [destination, detail] = refusal;
  const std::string host = destination.short_text();
  context_.settings.update([&](Settings::Values& values) { values.refused_hosts.insert(host); });
  context_.session_conversation.add(conversation::NetworkRefused{destination.text()});
  turn_.frontend.on_notice(
      fmt::format("network: {} refused{}{}{}", host, when, detail.empty() ? "" : ": ", detail));
  const std::string message = fmt::format("The sandbox's proxy refused {}{}.", host, when);
  if (!detail.empty()) {
    context_.conversation.tell_model(fmt::format("{} Cause: {}", message, detail));
  } else if (context_.settings.get().declined_hosts.contains(host)) {
    context_.conversation.tell_model(message + " The user was asked, and does not allow it.");
  } else {
    context_.conversation.tell_model(message, " If you need it, call again with allow_host.");
  }
}

}  // namespace galley::agent
