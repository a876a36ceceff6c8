#include "acp/plain_frontend.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "acp/cards.hpp"
#include "acp/file_review.hpp"
#include "base/markdown.hpp"
#include "base/text.hpp"
#include "session/trust.hpp"
#include "session/wording.hpp"

namespace galley::acp {

void PlainFrontend::on_notice(std::string_view text) {
  on_text(fmt::format("\n\n{}\n\n", escape_markdown(make_visible(text))));
}

void PlainFrontend::on_listing(std::string_view text) {
  on_text(fmt::format("\n\n{}\n\n", code_block(make_visible(text))));
}

void PlainFrontend::on_usage(const session::Fill& fill) {
  if (fill.size > 0) ClientFrontend::on_usage(fill);
}

ToolCall PlainFrontend::card_of(const session::Call& call) const {
  return card_for(call);
}

std::vector<ToolContent> PlainFrontend::content_of(const session::Call& call,
                                                   const tools::Result& result) const {
  return {content_for(call, result)};
}

TextBlock PlainFrontend::output_block(const std::string& output) const {
  return {code_block(output)};
}

session::Approval PlainFrontend::approve(const session::Call& call,
                                         const session::Question& question,
                                         const std::stop_token& stop) {
  // The client has not been shown a sub-agent's call yet.
  const bool is_shown = call.agent.empty();
  ToolCall card =
      card_for({is_shown ? call.id : random_id(), call.tool, call.arguments, call.labelled_card()});
  card.content = content_for(call, question);
  const auto answer =
      is_shown ? connection().request_permission(session().id(), card, options_for(question), stop)
               : ask(card, options_for(question), stop);
  if (answer == OptionKind::allow_once) return {session::Choice::once};
  if (answer == OptionKind::allow_always)
    return {question.allowance.empty() ? session::Choice::all_commands : session::Choice::session};
  return {answer == OptionKind::reject_always ? session::Choice::stop : session::Choice::refuse};
}

session::Choice PlainFrontend::offer_host(const std::string& host,
                                          const std::stop_token& /*stop*/) {
  on_notice(fmt::format("/allow {} allows it for this session.", host));
  return session::Choice::unattended;
}

bool PlainFrontend::approve_trust(const std::string& path, const std::string& text,
                                  const std::stop_token& stop) {
  std::string shown(without_bom(text));
  std::erase(shown, '\r');
  const ToolCall card{.id = random_id(),
                      .title = fmt::format("Trust {}?", visible_line(path)),
                      .content = {TextBlock{fmt::format("{}\n{}", code_block(make_visible(shown)),
                                                        session::trust_warning)}},
                      .locations = {path}};
  const std::vector<PermissionOption> options = {
      {OptionKind::allow_always, "Trust it, as it is now"},
      {OptionKind::reject_once, "Do not trust it"}};
  return ask(card, options, stop) == OptionKind::allow_always;
}

/// For a card that is no tool call of the model's.
std::optional<OptionKind> PlainFrontend::ask(const ToolCall& card,
                                             const std::vector<PermissionOption>& options,
                                             const std::stop_token& stop) {
  send(card);
  const auto answer = connection().request_permission(session().id(), card, options, stop);
  const bool is_yes = answer == OptionKind::allow_once || answer == OptionKind::allow_always;
  send(
      ToolCallUpdate{.id = card.id, .status = is_yes ? ToolStatus::completed : ToolStatus::failed});
  return answer;
}

bool PlainFrontend::approve_rewind(const session::RewindQuestion& question,
                                   const std::stop_token& stop) {
  const ToolCall card{.id = random_id(), .title = question.title, .content = content_for(question)};
  return ask(card, {{OptionKind::allow_once, "Rewind"}, {OptionKind::reject_once, "Keep it all"}},
             stop) == OptionKind::allow_once;
}

session::PlanAnswer PlainFrontend::approve_plan(const std::string& plan, const std::string& path,
                                                const std::stop_token& stop) {
  const ToolCall card{
      .id = random_id(),
      .title = "Carry out this plan?",
      .kind = ToolKind::switch_mode,
      .content = {TextBlock{fmt::format("{}\n\nTo change the plan first, edit and save {}", plan,
                                        escape_markdown(path))}},
      .locations = {path}};
  const auto answer = ask(card,
                          {{OptionKind::allow_once, "Yes, and let me review the changes"},
                           {OptionKind::allow_always, "Yes, and land changes at once"},
                           {OptionKind::reject_once, "No, keep planning"}},
                          stop);
  session::PlanAnswer result;
  if (answer == OptionKind::allow_once) result.mode = policy::Mode::ask;
  if (answer == OptionKind::allow_always) result.mode = policy::Mode::bypass;
  return result;
}

void PlainFrontend::review(session::Review& review, const std::stop_token& stop) {
  review_file_by_file(connection(), session().id(), review, stop);
  const std::string summary = session::summary_of(review.outcomes(), review.jail());
  if (!summary.empty()) on_notice(summary);
  const auto waiting = std::ranges::count_if(review.changes(), &changes::Change::needs_review);
  if (waiting > 0) {
    on_notice(fmt::format("Still in the draft: {}. /changes reviews the draft again.",
                          count_of(static_cast<size_t>(waiting), "change")));
  }
}

void PlainFrontend::on_prompt_end() {
  std::vector<std::string> folders;
  for (const changes::Change& change : session().changes()) {
    std::string name = session().jail().display(change.place);
    if (!change.needs_review() && mentioned_output_.insert(name).second)
      folders.push_back(std::move(name));
  }
  if (folders.empty()) return;
  on_notice(fmt::format("Ignored output stays in the draft, unless you /land its folder: {}",
                        shorten(fmt::format("{}", fmt::join(folders, ", ")), 300)));
}

}  // namespace galley::acp
