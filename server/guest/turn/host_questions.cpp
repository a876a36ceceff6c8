#include "guest/turn/host_questions.hpp"

#include <algorithm>
#include <utility>

#include "agent/approvals/command_questions.hpp"
#include "agent/approvals/ssh_servers.hpp"

namespace galley::guest {
namespace {

using RequestState = sandbox::AccessRequests::State;

/// A command can connect before the turn's thread has read of its call.
constexpr auto call_update_delay = std::chrono::milliseconds(500);
constexpr size_t reported_host_limit = 50;

}  // namespace

void report_refusals(const agent::AgentContext& context, frontend::Frontend& frontend,
                     bool tells_guest) {
  sandbox::Sandbox& sandbox = context.runtime.sandbox();
  std::vector<sandbox::Refusal> refusals = sandbox.take_refusals();
  for (const sandbox::Destination& destination : sandbox.access_requests().take_withdrawn()) {
    refusals.push_back({destination});
  }
  for (const auto& [destination, detail] : refusals) {
    const std::string host = destination.short_text();
    bool is_news = false;
    context.settings.update([&](agent::Settings::Values& values) {
      is_news = values.refused_hosts.size() < reported_host_limit &&
                values.refused_hosts.insert(host).second;
    });
    if (!is_news) continue;
    context.conversation.add(conversation::NetworkRefused{destination.text()});
    frontend.on_notice(
        fmt::format("network: {} refused{}", host,
                    detail.empty() ? ". /allow " + host + " allows it." : ": " + detail));
    if (tells_guest)
      context.conversation.tell_model(fmt::format("The sandbox's proxy refused {}.", host));
  }
  agent::report_ssh_logins(context, frontend);
  for (const std::string& reason : sandbox.access_requests().take_ssh_failures()) {
    frontend.on_notice("ssh: " + reason);
  }
}

/// The questions of one call.
struct HostQuestions::Asker {
  frontend::Call call;
  policy::Request request;
  std::stop_source withdrawal;
  sandbox::AccessRequests::Answerer::Decide decide;
};

HostQuestions::HostQuestions(const agent::AgentContext& context, const agent::Turn& turn)
    : context_(context),
      approvals_(context, turn),
      answerer_(context.runtime.sandbox().access_requests(),
                std::bind_front(&HostQuestions::decide, this)) {}

void HostQuestions::follow(const std::vector<OpenCall>& calls) {
  const std::lock_guard lock(mutex_);
  const auto is_asked_for = [this](const OpenCall& open) {
    return open.call.id == asker_->call.id;
  };
  if (asker_ && std::ranges::any_of(calls, is_asked_for)) return;
  if (asker_) std::exchange(asker_, nullptr)->withdrawal.request_stop();
  const auto found = std::ranges::find_if(calls, [](const OpenCall& open) {
    const bool connects =
        open.kind() == acp::ToolKind::execute || open.kind() == acp::ToolKind::fetch;
    return connects && (open.is_shown || !open.known.input.empty());
  });
  if (found == calls.end()) return;
  asker_ = std::make_shared<Asker>();
  asker_->call = found->call;
  asker_->request = {policy::Act::execute, found->call.card.title};
  asker_->decide = agent::questions_of_command(context_, approvals_, asker_->call, asker_->request);
  changed_.notify_all();
}

RequestState HostQuestions::decide(const sandbox::AccessRequest& request,
                                   const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, stop, call_update_delay, [this] { return asker_ != nullptr; }))
    return RequestState::unasked;
  const std::shared_ptr<Asker> asker = asker_;
  lock.unlock();
  const RequestState state = asker->decide(request, asker->withdrawal.get_token());
  if (approvals_.was_stopped()) was_stopped_ = true;
  return state == RequestState::waiting ? RequestState::unasked : state;
}

}  // namespace galley::guest
