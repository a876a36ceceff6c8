#include "agent/approvals/command_questions.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "galley/sandbox/host_groups.hpp"

namespace galley::agent {
namespace {

using frontend::AccessQuestion;
using frontend::Choice;
using RequestState = sandbox::AccessRequests::State;

std::string describe_target(const sandbox::SshLogin& login) {
  if (!login.host.empty()) return visible_line(login.host);
  if (login.host_fingerprint.empty()) return "any host, since it has not proved which";
  return fmt::format("a host that is not in your known_hosts ({})", login.host_fingerprint);
}

/// The questions of one command. Only the thread of its `Answerer` calls `decide`.
class CommandQuestions {
 public:
  CommandQuestions(const AgentContext& context, Approvals& approvals, const frontend::Call& call,
                   const policy::Request& request)
      : context_(context), approvals_(approvals), call_(call), request_(request) {}

  /// Whether the mode and the permissions let this command ask for a host.
  bool may_ask() const {
    policy::Request request = request_;
    request.extra_access = {policy::ExtraAccess::Kind::host};
    return approvals_.decide(request).verdict != policy::Verdict::refuse;
  }

  RequestState decide(const sandbox::AccessRequest& request, const std::stop_token& stop) {
    try {
      // The answer to another agent's question may settle this one.
      const StoppableMutex::Lock asking(context_.settings.questions(),
                                        StoppableMutex::Sharing::exclusive, stop);
      if (command_stop.stop_requested() || !may_ask()) return RequestState::unasked;
      return std::visit([&](const auto& wanted) { return decide_on(wanted, stop); }, request);
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return RequestState::waiting;
      spdlog::warn("cannot ask the user: {}", failure.what());
      return RequestState::unasked;
    }
  }

  /// The answer "stop" ends the command through this.
  std::stop_source command_stop;

 private:
  RequestState decide_on(const sandbox::Destination& destination, const std::stop_token& stop) {
    const sandbox::Rules rules = context_.runtime.sandbox().rules();
    if (permit_for(destination, rules.network, rules.reach) != sandbox::Permit::none)
      return RequestState::allowed;
    const std::string host = destination.short_text();
    const auto group = sandbox::HostGroup::of(host);
    if (allowed_once_.contains(group.text())) return RequestState::allowed;
    if (context_.settings.get().declined_hosts.contains(host)) return RequestState::refused;

    const AccessQuestion question{
        .call = call_,
        .kind = AccessQuestion::Kind::host,
        .subject = group.text(),
        .detail = fmt::format(
            "A command is waiting to connect to {}, which is not an allowed host.", host),
        .approvals = {{Choice::once, "Allow for this command"},
                      {Choice::session, "Allow for this session"},
                      {Choice::project, "Allow in this project"}}};
    const auto choice =
        ask(question, {.extra_access = {{policy::ExtraAccess::Kind::host, host}}}, stop);
    if (choice == Choice::once) allowed_once_.insert(group.text());
    if (choice == Choice::refuse) {
      context_.settings.update([&](Settings::Values& values) {
        values.declined_hosts.insert(group.hosts.begin(), group.hosts.end());
      });
    }
    return state_after(choice);
  }

  RequestState decide_on(const sandbox::SshLogin& login, const std::stop_token& stop) {
    const std::string id =
        fmt::format("{} {} {}", login.key_fingerprint, login.host_fingerprint, login.account);
    if (context_.settings.get().allowed_logins.contains(id)) return RequestState::allowed;
    if (refused_logins_.contains(id)) return RequestState::refused;

    AccessQuestion question{
        .call = call_,
        .kind = AccessQuestion::Kind::ssh_key,
        .subject = fmt::format("{} ({})", visible_line(login.key), login.key_fingerprint),
        .detail =
            fmt::format("A command is waiting to log in as \"{}\" on {}. It could do all "
                        "that you can there, such as push. The key stays outside the sandbox.",
                        visible_line(shorten(login.account, 40)), describe_target(login)),
        .approvals = {{Choice::once, "Allow once"}}};
    if (!login.host_fingerprint.empty())
      question.approvals.emplace_back(Choice::session, "Allow this login for this session");
    const auto choice = ask(question, {}, stop);
    if (choice == Choice::refuse) refused_logins_.insert(id);
    if (choice == Choice::session)
      allow_for_session(context_, {SessionApproval::Kind::ssh_login, id});
    return state_after(choice);
  }

  /// Returns nothing if the question was withdrawn.
  std::optional<Choice> ask(const AccessQuestion& question, const RememberedApproval& approval,
                            const std::stop_token& stop) {
    const auto choice = approvals_.ask_during_command(question, approval, stop);
    if (choice == Choice::stop) command_stop.request_stop();
    return choice;
  }

  static RequestState state_after(std::optional<Choice> choice) {
    if (!choice) return RequestState::waiting;
    if (choice == Choice::unattended) return RequestState::unasked;
    const bool is_yes =
        choice == Choice::once || choice == Choice::session || choice == Choice::project;
    return is_yes ? RequestState::allowed : RequestState::refused;
  }

  const AgentContext& context_;
  Approvals& approvals_;
  const frontend::Call& call_;
  const policy::Request& request_;
  std::set<std::string> allowed_once_;
  std::set<std::string> refused_logins_;
};

}  // namespace

sandbox::AccessRequests::Answerer::Decide questions_of_command(const AgentContext& context,
                                                               Approvals& approvals,
                                                               const frontend::Call& call,
                                                               const policy::Request& request) {
  return std::bind_front(&CommandQuestions::decide,
                         std::make_shared<CommandQuestions>(context, approvals, call, request));
}

tools::Result run_with_questions(const AgentContext& context, Approvals& approvals,
                                 const frontend::Call& call, const tools::Action& action,
                                 tools::Grant grant) {
  const policy::Request& request = action.request;
  CommandQuestions questions(context, approvals, call, request);
  // A background command's call ends at once, and would take its question along.
  const bool is_waited_for =
      request.act == policy::Act::execute && !request.in_background && !request.leaves_sandbox();
  if (!is_waited_for || !questions.may_ask()) return action.run(grant);

  const std::stop_callback pass_on(grant.stop, [&] { questions.command_stop.request_stop(); });
  grant.stop = questions.command_stop.get_token();
  const sandbox::AccessRequests::Answerer answerer(
      context.runtime.sandbox().access_requests(),
      std::bind_front(&CommandQuestions::decide, &questions));
  return action.run(grant);
}

}  // namespace galley::agent
