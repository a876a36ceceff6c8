#include "session/gate.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"

namespace galley::session {
namespace {

std::optional<std::string> refusal_in(const Approval& approval) {
  if (approval.choice == Choice::stop) return "Not run: the user stopped the turn.";
  if (approval.choice == Choice::unattended) {
    return "Not run: it needs the user's approval, and nobody is there to ask. Go on without it.";
  }
  if (approval.choice != Choice::refuse) return std::nullopt;
  return approval.note.empty() ? "The user refused this call. Do not try it another way."
                               : "The user refused this call, and says: " + approval.note;
}

}  // namespace

Gate::Gate(State& state, Frontend& frontend, std::stop_token stop)
    : state_(state), frontend_(frontend), stop_(std::move(stop)) {}

policy::Situation situation_of(State& state, policy::Mode mode) {
  Workspace& workspace = state.workspace;
  std::vector<policy::Rule> rules = workspace.config().rules;
  rules.insert(rules.end(), state.shared->rules.begin(), state.shared->rules.end());
  policy::Categories categories = state.shared->categories;
  // Those that a fork's `/trust` has brought, along with their servers.
  const auto& configured = workspace.config().categories.named;
  categories.named.insert(configured.begin(), configured.end());
  return {.mode = state.fixed_mode.value_or(mode),
          .categories = std::move(categories),
          .rules = std::move(rules),
          .anchors = {workspace.jail().roots(), workspace.user().home},
          .protection = workspace.protection(),
          .approves_edits = state.shared->approves_edits,
          .is_side_chat = state.record.is_side_chat,
          .changes_wait = state.record.is_side_chat || state.bench.jobs.any_writes() ||
                          workspace.servers().any_writes() ||
                          workspace.draft().has_changes_to_review()};
}

std::optional<std::string> Gate::pass(const Call& call, const tools::Action& action,
                                      const policy::Decision& decision) {
  if (decision.verdict == policy::Verdict::allow) return std::nullopt;
  if (decision.verdict == policy::Verdict::refuse) return decision.reason;
  if (auto refusal = ask(call, action, decision)) return refusal;
  const policy::Decision afresh = policy::decide(action.request, situation(state_.shared->mode));
  if (afresh.verdict == policy::Verdict::refuse || afresh.access < decision.access) {
    return "Not run: the user has switched to a stricter mode or permission meanwhile.";
  }
  return std::nullopt;
}

std::optional<std::string> Gate::pass_step(const tools::Card& card,
                                           const policy::Request& request) {
  const policy::Decision decision = policy::decide(request, situation(state_.shared->mode));
  const Call call{.id = random_id(), .card = card};
  if (decision.verdict == policy::Verdict::ask) frontend_.on_call(call);
  auto refusal = pass(call, {card, request}, decision);
  if (decision.verdict == policy::Verdict::ask)
    frontend_.on_call_finished(
        call, {.text = refusal.value_or("Allowed."), .failed = refusal.has_value()});
  return refusal;
}

std::optional<std::string> Gate::ask(const Call& call, const tools::Action& action,
                                     const policy::Decision& decision) {
  const Allowance allowance = Allowance::of(action.request, decision);
  Question question{.reason = decision.reason,
                    .allowance = allowance.text(),
                    .offers_all_commands = decision.yields_to_auto};
  if (action.preview) question.edit = action.preview();
  Approval approval =
      wait_for_user(state_, [&] { return frontend_.approve(call, question, stop_); });
  if (stop_.stop_requested()) approval = {Choice::stop};
  was_stopped_ = approval.choice == Choice::stop;
  remember(approval.choice, allowance);
  if (approval.choice == Choice::refuse) {
    const conversation::Memo memo{.text =
                                      fmt::format("The user refused this call: {}. {}",
                                                  shorten(call.card.title, 200), approval.note)};
    state_.conversation.add(memo);
    if (state_.parent != nullptr) {
      state_.parent->conversation.add(memo);
      state_.parent->conversation.tell(memo.text);
    }
  }
  return refusal_in(approval);
}

void Gate::remember(Choice choice, const Allowance& allowance) {
  if (choice == Choice::session) allow_for_session(state_, allowance);
  if (choice == Choice::project) frontend_.on_notice(allow_for_project(state_, allowance));
  if (choice != Choice::all_commands ||
      state_.shared->categories.load().shell != policy::Permission::ask)
    return;
  state_.shared->categories.set("shell", policy::Permission::automatic);
  frontend_.on_options();
}

void Gate::report_refusals(bool may_offer) {
  for (const auto& [destination, detail] : state_.workspace.sandbox().take_refusals()) {
    const std::string host = destination.short_text();
    const bool is_new = state_.shared->refused_hosts.insert(host).second;
    (state_.parent != nullptr ? *state_.parent : state_)
        .conversation.add(conversation::NetworkRefused{destination.text()});
    frontend_.on_notice(
        fmt::format("network: {} refused{}{}", host, detail.empty() ? "" : ": ", detail));
    std::string advice = detail.empty() ? "If you need it, call again with allow_host." : detail;
    if (may_offer && is_new && detail.empty() && !stop_.stop_requested())
      advice = offer(host).value_or(advice);
    state_.conversation.tell(fmt::format("The sandbox's proxy refused {}. {}", host, advice));
  }
}

/// Returns what to tell the model, if the user answered.
std::optional<std::string> Gate::offer(const std::string& host) {
  const Allowance allowance{.need = {{policy::Need::Kind::host, host}}};
  const policy::Request request{.act = policy::Act::execute, .need = allowance.need};
  if (policy::decide(request, situation(state_.shared->mode)).verdict == policy::Verdict::refuse)
    return std::nullopt;
  const Choice choice = wait_for_user(state_, [&] { return frontend_.offer_host(host, stop_); });
  if (choice == Choice::unattended) return std::nullopt;
  was_stopped_ = choice == Choice::stop;
  if (was_stopped_ || choice == Choice::refuse) return "The user was asked, and does not allow it.";
  remember(choice, allowance);
  return "The user has now allowed it, so try again.";
}

}  // namespace galley::session
