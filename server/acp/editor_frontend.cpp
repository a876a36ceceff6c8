#include "acp/editor_frontend.hpp"

#include <fmt/core.h>

#include "acp/cards.hpp"
#include "acp/change_views.hpp"
#include "acp/replay.hpp"
#include "base/text.hpp"
#include "session/trust.hpp"

namespace galley::acp {
namespace {

using extension::ChoiceId;
using extension::QuestionKind;

constexpr size_t card_patch_limit = size_t{8} * 1024;
constexpr size_t question_patch_limit = size_t{512} * 1024;

session::Choice to_session_choice(ChoiceId id) {
  using session::Choice;
  constexpr std::array choices = {Choice::once,         Choice::session, Choice::project,
                                  Choice::all_commands, Choice::refuse,  Choice::stop};
  return choices.at(static_cast<size_t>(id));
}

std::vector<extension::Choice> choices_for(const session::Question& question) {
  std::vector<extension::Choice> choices = {{ChoiceId::once, "Allow once"}};
  if (!question.allowance.empty()) {
    const std::string allowance = visible_line(question.allowance);
    choices.push_back({ChoiceId::session, fmt::format("Allow {} for this session", allowance)});
    choices.push_back({ChoiceId::project, fmt::format("Allow {} in this project", allowance)});
  }
  if (question.offers_all_commands)
    choices.push_back({ChoiceId::all, "Allow all sandboxed commands for this session"});
  choices.push_back({ChoiceId::refuse, "Refuse"});
  choices.push_back({ChoiceId::stop, "Stop"});
  return choices;
}

}  // namespace

void EditorFrontend::on_notice(std::string_view text) {
  send(MessageChunk{make_visible(trim(text)), Voice::notice});
}

void EditorFrontend::on_listing(std::string_view text) {
  send(MessageChunk{make_visible(without_ending(text)), Voice::listing});
}

void EditorFrontend::on_call_finished(const session::Call& call, const tools::Result& result) {
  ClientFrontend::on_call_finished(call, result);
  draft_.publish();
}

void EditorFrontend::on_subagent_call(const session::Call& call, const tools::Result& result) {
  ClientFrontend::on_subagent_call(call, result);
  draft_.publish_soon();
}

void EditorFrontend::on_usage(const session::Fill& fill) {
  ClientFrontend::on_usage(fill);
  draft_.publish();
}

void EditorFrontend::on_rewound(const conversation::EventLog& log) {
  connection().extended_client().send_reset(session().id());
  replay(log, *this);
}

ToolCall EditorFrontend::card_of(const session::Call& call) const {
  ToolCall card = card_for(call);
  card.raw_input.clear();
  if (card.kind == ToolKind::execute) card.title = make_visible(call.card.title);
  return card;
}

std::vector<ToolContent> EditorFrontend::content_of(const session::Call& call,
                                                    const tools::Result& result) const {
  if (result.edit) return {TextBlock{patch_of(*result.edit, card_patch_limit)}};
  if (result.finding) return {output_block(format_finding(*result.finding))};
  if (!shows_text(call, result)) return {};
  return {output_block(result.text)};
}

TextBlock EditorFrontend::output_block(const std::string& output) const {
  return {make_visible(output)};
}

extension::Answer EditorFrontend::ask(const extension::Question& question,
                                      const std::stop_token& stop) {
  draft_.publish();
  return connection().extended_client().ask(session().id(), question, stop);
}

session::Approval EditorFrontend::approve(const session::Call& call,
                                          const session::Question& question,
                                          const std::stop_token& stop) {
  const bool is_command = call.card.kind == tools::Kind::execute;
  extension::Question asked{.kind = QuestionKind::call,
                            .title = is_command ? "Run this command?" : "Allow this?",
                            .tool_call_id = call.id,
                            .subject = make_visible(call.card.title),
                            .folder = is_command ? visible_line(call.card.path) : "",
                            .detail = make_visible(question.reason),
                            .choices = choices_for(question),
                            .takes_note = true};
  if (!call.agent.empty()) {
    asked.title = fmt::format("Sub-agent {} asks: {}", call.agent, asked.title);
    asked.tool_call_id.clear();
    asked.task_id = "@" + call.agent;
  }
  if (question.edit)
    asked.patches = {{call.card.path, patch_of(*question.edit, question_patch_limit)}};
  const extension::Answer answer = ask(asked, stop);
  return {to_session_choice(answer.choice), std::string(trim(answer.note))};
}

session::Choice EditorFrontend::offer_host(const std::string& host, const std::stop_token& stop) {
  const extension::Question question{
      .kind = QuestionKind::host,
      .title = "Allow this host?",
      .subject = visible_line(host),
      .detail = "The command failed, and the sandbox had refused it this host.",
      .choices = {{ChoiceId::session, "Allow for this session"},
                  {ChoiceId::project, "Allow in this project"},
                  {ChoiceId::refuse, "Refuse"},
                  {ChoiceId::stop, "Stop"}}};
  return to_session_choice(ask(question, stop).choice);
}

bool EditorFrontend::approve_trust(const std::string& path, const std::string& text,
                                   const std::stop_token& stop) {
  std::string shown(without_bom(text));
  std::erase(shown, '\r');
  const extension::Question question{.kind = QuestionKind::trust,
                                     .title = fmt::format("Trust {}?", visible_line(path)),
                                     .subject = make_visible(shown),
                                     .detail = session::trust_warning,
                                     .choices = {{ChoiceId::project, "Trust it, as it is now"},
                                                 {ChoiceId::refuse, "Do not trust it"}}};
  return ask(question, stop).choice == ChoiceId::project;
}

bool EditorFrontend::approve_rewind(const session::RewindQuestion& question,
                                    const std::stop_token& stop) {
  extension::Question asked{
      .kind = QuestionKind::rewind,
      .title = question.title + "?",
      .detail = question.summary,
      .choices = {{ChoiceId::once, "Rewind"}, {ChoiceId::refuse, "Keep it all"}}};
  for (const auto& [path, edit] : question.edits) {
    asked.patches.push_back({path, patch_of(edit, card_patch_limit)});
  }
  return ask(asked, stop).choice == ChoiceId::once;
}

session::PlanAnswer EditorFrontend::approve_plan(const std::string& /*plan*/,
                                                 const std::string& path,
                                                 const std::stop_token& stop) {
  const extension::Question question{
      .kind = QuestionKind::plan,
      .title = "Carry out this plan?",
      .detail = "You can edit the plan first, or say what to change in it.",
      .document = path,
      .choices = {{ChoiceId::once, "Yes, and let me review the changes"},
                  {ChoiceId::all, "Yes, and land changes at once"},
                  {ChoiceId::refuse, "Keep planning"}},
      .takes_note = true};
  const extension::Answer answer = ask(question, stop);
  if (answer.choice == ChoiceId::refuse) return {.note = std::string(trim(answer.note))};
  return {answer.choice == ChoiceId::all ? policy::Mode::bypass : policy::Mode::ask};
}

void EditorFrontend::review(session::Review& review, const std::stop_token& stop) {
  if (!review.holds_up_work) return;
  const extension::Question question{
      .kind = QuestionKind::review,
      .title = "Review the changes that wait",
      .detail = "What comes next acts on your real files. Accept or reject these changes first.",
      .choices = {{ChoiceId::once, "Go on"}}};
  ask(question, stop);
}

}  // namespace galley::acp
