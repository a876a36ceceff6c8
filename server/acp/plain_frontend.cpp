#include "acp/plain_frontend.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "acp/cards.hpp"
#include "acp/file_review.hpp"
#include "base/markdown.hpp"
#include "base/text.hpp"
#include "review/outcome_text.hpp"
#include "workspace/trust.hpp"

namespace galley::acp {

void PlainFrontend::show(const frontend::Notice& notice) {
  const std::string text = make_visible(notice.text);
  send(MessageChunk{
      fmt::format("\n\n{}\n\n", notice.is_listing ? code_block(text) : escape_markdown(text))});
}

void PlainFrontend::show(const frontend::ContextUsage& usage) {
  // ACP has no way to say that a size is unknown, so a zero is sent only for the sake of a cost.
  if (usage.size > 0 || usage.spent.has_cost()) ClientFrontend::show(usage);
}

ToolCall PlainFrontend::card_of(const frontend::Call& call) const {
  return card_for(call);
}

std::vector<ToolContent> PlainFrontend::content_of(const frontend::Call& call,
                                                   const tools::Result& result) const {
  return content_for(call, result);
}

TextBlock PlainFrontend::output_block(const std::string& output) const {
  return {code_block(output)};
}

frontend::Answer PlainFrontend::answer(const frontend::Question& question,
                                       const std::stop_token& stop) {
  return std::visit([&](const auto& asked) { return frontend::Answer{choose(asked, stop)}; },
                    question);
}

std::optional<OptionKind> PlainFrontend::ask_on_new_card(
    const ToolCall& card, const std::vector<PermissionOption>& options,
    const std::stop_token& stop) {
  send(card);
  const auto answer = connection().request_permission(session().id(), card, options, stop);
  const bool is_yes = answer == OptionKind::allow_once || answer == OptionKind::allow_always ||
                      answer == OptionKind::draft;
  send(
      ToolCallUpdate{.id = card.id, .status = is_yes ? ToolStatus::completed : ToolStatus::failed});
  return answer;
}

frontend::Choice PlainFrontend::choose(const frontend::CallQuestion& question,
                                       const std::stop_token& stop) {
  const frontend::Call& call = question.call;
  // The client has not been shown a sub-agent's call yet.
  const bool is_shown = call.agent.empty();
  ToolCall card =
      card_for({is_shown ? call.id : random_id(), call.tool, call.arguments, call.labelled_card()});
  card.content = content_for(question);
  const auto answer =
      is_shown ? connection().request_permission(session().id(), card, options_for(question), stop)
               : ask_on_new_card(card, options_for(question), stop);
  if (answer == OptionKind::allow_once) return Choice::once;
  if (answer == OptionKind::draft) return Choice::all;
  if (answer == OptionKind::allow_always)
    return question.rememberable.empty() ? Choice::all : Choice::session;
  return answer == OptionKind::reject_always ? Choice::stop : Choice::refuse;
}

frontend::Choice PlainFrontend::choose(const frontend::AccessQuestion& question,
                                       const std::stop_token& stop) {
  const auto answer = ask_on_new_card(card_for(question), options_for(question), stop);
  if (answer == OptionKind::allow_once) return Choice::once;
  if (answer == OptionKind::allow_always) return Choice::session;
  return answer == OptionKind::reject_always ? Choice::stop : Choice::refuse;
}

frontend::Choice PlainFrontend::choose(const frontend::TrustQuestion& question,
                                       const std::stop_token& stop) {
  const std::string text =
      fmt::format("{}\n{}", code_block(shown_text(question)), workspace::trust_warning);
  const ToolCall card{.id = random_id(),
                      .title = fmt::format("Trust {}?", visible_line(question.path)),
                      .content = {TextBlock{text}},
                      .locations = {question.path}};
  const std::vector<PermissionOption> options = {
      {OptionKind::allow_always, "Trust it, as it is now"},
      {OptionKind::reject_once, "Do not trust it"}};
  return ask_on_new_card(card, options, stop) == OptionKind::allow_always ? Choice::project
                                                                          : Choice::refuse;
}

frontend::Choice PlainFrontend::choose(const frontend::RewindQuestion& question,
                                       const std::stop_token& stop) {
  const ToolCall card{.id = random_id(), .title = question.title, .content = content_for(question)};
  const std::vector<PermissionOption> options = {{OptionKind::allow_once, "Rewind"},
                                                 {OptionKind::reject_once, "Keep it all"}};
  return ask_on_new_card(card, options, stop) == OptionKind::allow_once ? Choice::once
                                                                        : Choice::refuse;
}

frontend::Choice PlainFrontend::choose(const frontend::PlanQuestion& question,
                                       const std::stop_token& stop) {
  const std::string text = fmt::format("{}\n\nTo change the plan first, edit and save {}",
                                       question.plan, escape_markdown(question.path));
  const ToolCall card{.id = random_id(),
                      .title = "Carry out this plan?",
                      .kind = ToolKind::switch_mode,
                      .content = {TextBlock{text}},
                      .locations = {question.path}};
  const auto answer = ask_on_new_card(card, options_for(question), stop);
  if (answer == OptionKind::draft) return Choice::draft;
  if (answer == OptionKind::allow_always) return Choice::all;
  return answer == OptionKind::allow_once ? Choice::once : Choice::refuse;
}

frontend::Choice PlainFrontend::choose(const frontend::ReviewQuestion& question,
                                       const std::stop_token& stop) {
  review::Review& review = question.review;
  const auto outcomes = review_file_by_file(connection(), session().id(), review, stop);
  if (const std::string summary = review::summary_of(outcomes, review.paths()); !summary.empty())
    on_notice(summary);
  const auto waiting = std::ranges::count_if(review.changes(), &changes::Change::needs_review);
  if (waiting > 0) {
    on_notice(fmt::format("Still in the draft: {}. /changes reviews the draft again.",
                          count_of(static_cast<size_t>(waiting), "change")));
  }
  return Choice::once;
}

/// A permission request is no way to ask: some clients grant each unseen, or keep one option of
/// each kind. Without forms, the model is told to end its turn with the question.
frontend::Answer PlainFrontend::choose(const frontend::ModelQuestion& question,
                                       const std::stop_token& stop) {
  if (!connection().shows_forms()) return {Choice::unattended};
  const FormQuestion form{question.call.id, question.text, question.choices};
  return {Choice::once, connection().elicit(session().id(), form, stop)};
}

void PlainFrontend::on_prompt_end() {
  ClientFrontend::on_prompt_end();
  std::vector<std::string> folders;
  for (const changes::Change& change : session().review().listed_changes()) {
    std::string name = session().jail().display(change.place);
    if (!change.needs_review() && mentioned_output_.insert(name).second)
      folders.push_back(std::move(name));
  }
  if (folders.empty()) return;
  on_notice(fmt::format("Ignored output stays in the draft, unless you /land its folder: {}",
                        shorten(fmt::format("{}", fmt::join(folders, ", ")), 300)));
}

}  // namespace galley::acp
