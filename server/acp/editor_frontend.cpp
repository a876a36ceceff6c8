#include "acp/editor_frontend.hpp"

#include "acp/cards.hpp"
#include "acp/extension/change_views.hpp"
#include "base/text.hpp"
#include "workspace/trust.hpp"

namespace galley::acp {
namespace {

using extension::ChoiceId;
using extension::QuestionKind;

constexpr size_t card_patch_limit = size_t{8} * 1024;
constexpr size_t question_patch_limit = size_t{512} * 1024;

frontend::Choice choice_of(ChoiceId id) {
  switch (id) {
    case ChoiceId::once:
      return frontend::Choice::once;
    case ChoiceId::session:
      return frontend::Choice::session;
    case ChoiceId::project:
      return frontend::Choice::project;
    case ChoiceId::all:
      return frontend::Choice::all;
    case ChoiceId::draft:
      return frontend::Choice::draft;
    case ChoiceId::stop:
      return frontend::Choice::stop;
    case ChoiceId::refuse:
      break;
  }
  return frontend::Choice::refuse;
}

std::vector<extension::Choice> choices_for(const frontend::CallQuestion& question) {
  std::vector<extension::Choice> choices = {{ChoiceId::once, "Allow once"}};
  if (!question.rememberable.empty()) {
    const std::string what = visible_line(question.rememberable);
    choices.push_back({ChoiceId::session, fmt::format("Allow {} for this session", what)});
    choices.push_back({ChoiceId::project, fmt::format("Allow {} in this project", what)});
  }
  if (question.all_commands != policy::AllCommands::not_offered)
    choices.push_back({ChoiceId::all, label_of(question.all_commands)});
  choices.push_back({ChoiceId::refuse, "Refuse"});
  choices.push_back({ChoiceId::stop, "Stop"});
  return choices;
}

extension::Question to_wire(const frontend::CallQuestion& question) {
  const frontend::Call& call = question.call;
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
    asked.title = fmt::format("{} asks: {}", call.asker(), asked.title);
    asked.tool_call_id.clear();
    if (!call.is_of_attempt) asked.task_id = "@" + call.agent;
  }
  for (tools::Edit edit : question.edits) {
    // An editor shows the path above each patch, which leaves only a move or a deletion to be said.
    if (!edit.is_removal && !edit.heading.starts_with("Move ")) edit.heading.clear();
    asked.patches.push_back({edit.path, patch_of(edit, question_patch_limit)});
  }
  return asked;
}

extension::Question to_wire(const frontend::AccessQuestion& question) {
  const frontend::Call& call = question.call;
  const bool is_host = question.kind == frontend::AccessQuestion::Kind::host;
  extension::Question asked{.kind = is_host ? QuestionKind::host : QuestionKind::call,
                            .title = question.title(),
                            .tool_call_id = call.id,
                            .subject = question.subject,
                            .detail = question.detail};
  for (const auto& [choice, label] : question.approvals) {
    for (const ChoiceId id : {ChoiceId::once, ChoiceId::session, ChoiceId::project}) {
      if (choice_of(id) == choice) asked.choices.push_back({id, label});
    }
  }
  asked.choices.push_back({ChoiceId::refuse, "Refuse"});
  asked.choices.push_back({ChoiceId::stop, "Stop"});
  if (!call.agent.empty()) {
    asked.title = fmt::format("{} asks: {}", call.asker(), asked.title);
    if (!call.is_of_attempt) asked.task_id = "@" + call.agent;
  }
  return asked;
}

extension::Question to_wire(const frontend::TrustQuestion& question) {
  return {.kind = QuestionKind::trust,
          .title = fmt::format("Trust {}?", visible_line(question.path)),
          .subject = shown_text(question),
          .detail = workspace::trust_warning,
          .choices = {{ChoiceId::project, "Trust it, as it is now"},
                      {ChoiceId::refuse, "Do not trust it"}}};
}

extension::Question to_wire(const frontend::RewindQuestion& question) {
  extension::Question asked{
      .kind = QuestionKind::rewind,
      .title = question.title + "?",
      .detail = question.summary,
      .choices = {{ChoiceId::once, "Rewind"}, {ChoiceId::refuse, "Keep it all"}}};
  for (const auto& [path, edit] : question.edits) {
    asked.patches.push_back({path, patch_of(edit, card_patch_limit)});
  }
  return asked;
}

extension::Question to_wire(const frontend::PlanQuestion& question) {
  return {.kind = QuestionKind::plan,
          .title = "Carry out this plan?",
          .detail = "You can edit the plan first, or say what to change in it.",
          .document = question.path,
          .choices = {{ChoiceId::once, plan_label_of(frontend::Choice::once)},
                      {ChoiceId::draft, plan_label_of(frontend::Choice::draft)},
                      {ChoiceId::all, plan_label_of(frontend::Choice::all)},
                      {ChoiceId::refuse, "Keep planning"}},
          .takes_note = true};
}

extension::Question to_wire(const frontend::ReviewQuestion& /*question*/) {
  return {
      .kind = QuestionKind::review,
      .title = "Review the changes that wait",
      .detail = "What comes next acts on your real files. Accept or reject these changes first.",
      .choices = {{ChoiceId::once, "Go on"}}};
}

extension::Question to_wire(const frontend::ModelQuestion& question) {
  return {.kind = QuestionKind::model,
          .title = "The agent asks",
          .tool_call_id = question.call.id,
          .detail = question.text,
          .choices = {{ChoiceId::once, "Answer"}, {ChoiceId::refuse, "Skip"}},
          .takes_note = true,
          .suggestions = question.choices};
}

}  // namespace

void EditorFrontend::on_prompt_end() {
  ClientFrontend::on_prompt_end();
  draft_.publish();
}

void EditorFrontend::on_waiting(std::string_view text) {
  connection().send_waiting(session().id(), visible_line(text));
}

void EditorFrontend::handle(const frontend::Event& event) {
  ClientFrontend::handle(event);
  if (const auto* finished = std::get_if<frontend::CallFinished>(&event)) {
    // A sub-agent's last event comes before it has ended, which the status should show too.
    finished->call.agent.empty() ? draft_.publish_during_turn() : draft_.publish_soon();
  } else if (const auto* listening = std::get_if<frontend::PortListening>(&event)) {
    connection().extended_client().send_listening(session().id(), {listening->port, listening->url},
                                                  listening->command);
    draft_.publish_soon();
  }
}

frontend::Answer EditorFrontend::answer(const frontend::Question& question,
                                        const std::stop_token& stop) {
  const auto* review = std::get_if<frontend::ReviewQuestion>(&question);
  if (review != nullptr && !review->blocks_work) return {};
  draft_.publish();
  const auto asked =
      std::visit([](const auto& alternative) { return to_wire(alternative); }, question);
  const extension::Answer answer = connection().extended_client().ask(session().id(), asked, stop);
  return {choice_of(answer.choice), std::string(trim(answer.note))};
}

void EditorFrontend::show(const frontend::Notice& notice) {
  if (notice.is_listing)
    return send(MessageChunk{make_visible(without_ending(notice.text)), Speaker::listing});
  send(MessageChunk{make_visible(trim(notice.text)), Speaker::notice});
}

void EditorFrontend::show(const frontend::ContextUsage& usage) {
  ClientFrontend::show(usage);
  draft_.publish_during_turn();
}

void EditorFrontend::show(const frontend::ReplyDiscarded& /*event*/) {
  send(MessageChunk{.text = frontend::ReplyDiscarded::notice,
                    .speaker = Speaker::notice,
                    .discards_reply = true});
}

void EditorFrontend::show(const frontend::Rewound& rewound) {
  connection().extended_client().send_reset(session().id());
  replay();
  ClientFrontend::show(rewound);
}

void EditorFrontend::mark_unfinished_turn(const std::string& text) {
  send(MessageChunk{.text = text, .speaker = Speaker::notice, .marks_unfinished_turn = true});
}

ToolCall EditorFrontend::card_of(const frontend::Call& call) const {
  ToolCall card = card_for(call);
  card.raw_input.clear();
  if (card.kind == ToolKind::execute) card.title = make_visible(call.card.title);
  return card;
}

std::vector<ToolContent> EditorFrontend::content_of(const frontend::Call& call,
                                                    const tools::Result& result) const {
  if (!result.edits.empty()) {
    std::string patches;
    for (const tools::Edit& edit : result.edits) {
      if (!patches.empty() && !patches.ends_with('\n')) patches += '\n';
      patches += patch_of(edit, card_patch_limit / result.edits.size());
    }
    return {TextBlock{patches}};
  }
  if (result.finding) return {output_block(format_finding(*result.finding))};
  if (!shows_text(call, result)) return {};
  return {output_block(result.text)};
}

TextBlock EditorFrontend::output_block(const std::string& output) const {
  return {make_visible(output)};
}

}  // namespace galley::acp
