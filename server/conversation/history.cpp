#include "conversation/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "conversation/left_out.hpp"

namespace galley::conversation {
namespace {

using model::Role;

/// What providers have signed, and counted, no longer holds once the start of a request changes.
void forget_provider_state(History& history) {
  for (model::Message& message : history.messages) {
    message.provider_state = {};
  }
  history.reported_tokens = 0;
  history.reported_messages = 0;
}

std::string told_text_of(const ReviewNote& note) {
  return std::string(trim(note.heading + as_users_note(note.text)));
}

void edit_review_note(History& history, const ReviewNoteEdited& edit) {
  std::vector<UnsentNote>& notes = history.editable_notes;
  const auto found =
      std::ranges::find_if(notes, [&](const UnsentNote& each) { return each.note.id == edit.id; });
  if (found == notes.end()) return;
  const std::string old_line = as_users_note(std::exchange(found->note.text, edit.text));
  for (PinnedNote& pinned : history.pinned_notes) {
    if (pinned.reversal == 0 || pinned.reversal != found->note.reversal) continue;
    if (const size_t at = pinned.text.find(old_line); at != std::string::npos)
      pinned.text.replace(at, old_line.size(), as_users_note(edit.text));
  }
  history.pending_notes.at(found->position) = told_text_of(found->note);
  if (!edit.text.empty()) return;
  history.pending_notes.erase(history.pending_notes.begin() +
                              static_cast<std::ptrdiff_t>(found->position));
  --history.unsent_review_notes;
  for (auto later = notes.erase(found); later != notes.end(); ++later) {
    --later->position;
  }
}

void add_message(History& history, model::Message message) {
  model::Message& last = history.messages.back();
  const auto is_plain_reply = [](const model::Message& each) {
    return each.role == Role::assistant && each.calls.empty() && each.provider_state.data.empty();
  };
  if (is_plain_reply(last) && is_plain_reply(message)) {
    history.last_reply_start = last.text.append("\n\n").size();
    last.text += message.text;
    return;
  }
  history.last_reply_start = 0;
  history.messages.push_back(std::move(message));
}

struct Applier {
  History& history;
  std::int64_t id;

  void operator()(Prompted& event) const {
    history.prompts.push_back({id, std::move(event), history.messages.size()});
  }
  void operator()(Said& event) const {
    if (event.message.role != Role::assistant) {
      history.pending_notes.clear();
      history.pending_tool_advice.clear();
      history.unsent_review_notes = 0;
      history.editable_notes.clear();
    }
    add_message(history, std::move(event.message));
    history.spent.add(event.usage);
    if (event.usage.input == 0) return;
    history.reported_tokens = event.usage.input + event.usage.output;
    history.reported_messages = history.messages.size();
  }
  void operator()(Called& event) const {
    if (event.result.todos) history.todos = *std::move(event.result.todos);
    if (event.result.finding) history.findings.push_back(*std::move(event.result.finding));
    if (!event.seen.empty()) history.seen[event.card.path] = std::move(event.seen);
    for (auto& [path, seen] : event.further_seen) {
      history.seen[path] = std::move(seen);
    }
  }
  void operator()(SystemNote& event) const {
    history.pending_notes.push_back(std::move(event.text));
    if (!event.tool_advice.empty())
      history.pending_tool_advice.push_back(std::move(event.tool_advice));
    history.unsent_review_notes += event.notes;
  }
  void operator()(ReviewNote& event) const {
    history.pending_notes.push_back(told_text_of(event));
    history.editable_notes.push_back({std::move(event), history.pending_notes.size() - 1});
    ++history.unsent_review_notes;
  }
  void operator()(ReviewNoteEdited& event) const { edit_review_note(history, event); }
  void operator()(PinnedNote& event) const {
    std::erase_if(history.pinned_notes, [&](const PinnedNote& note) {
      return !note.key.empty() && note.key == event.key;
    });
    if (!event.text.empty()) history.pinned_notes.push_back(std::move(event));
  }
  void operator()(Unpinned& event) const {
    std::erase_if(history.pinned_notes,
                  [&](const PinnedNote& note) { return note.reversal == event.reversal; });
  }
  void operator()(Compacted& event) const {
    // The latest messages stay, after the summary.
    for (UserPrompt& prompt : history.prompts) {
      const size_t following = history.messages.size() - prompt.position;
      const bool stays = prompt.position != 0 && following < event.messages.size();
      prompt.position = stays ? 1 + event.messages.size() - following : 0;
    }
    history.messages.resize(1);
    history.last_reply_start = 0;
    std::ranges::move(event.messages, std::back_inserter(history.messages));
    history.compacted_messages = history.messages.size();
    history.spent.add(event.usage);
    forget_provider_state(history);
  }
  void operator()(SystemPromptChanged& event) const {
    history.system_prompt_hash = std::move(event.hash);
    forget_provider_state(history);
  }
  void operator()(Instructed& event) const {
    history.first_instructions = std::move(event.instructions);
  }
  void operator()(Spent& event) const { history.spent.add(event.usage); }
  void operator()(ReviewBegan& /*event*/) const {
    history.findings.clear();
    history.closed_findings.clear();
  }
  void operator()(FindingClosed& event) const {
    history.closed_findings.push_back(std::move(event));
  }
  void operator()(LeftOut& event) const { leave_out(history, event); }
  void operator()(GuestLinked& event) const { history.guest_link = std::move(event); }
  void operator()(GuestOptionChosen& event) const {
    history.guest_options[event.guest][event.id] = std::move(event.value);
  }
  void operator()(TurnFinished& /*event*/) const {}
  void operator()(Noticed& /*event*/) const {}
  void operator()(Planned& /*event*/) const {}
  void operator()(NetworkRefused& /*event*/) const {}
};

}  // namespace

TurnStage stage_after(const Event& event, TurnStage before) {
  if (std::holds_alternative<Prompted>(event)) return TurnStage::prompted;
  if (std::holds_alternative<TurnFinished>(event)) return TurnStage::finished;
  if (const auto* planned = std::get_if<Planned>(&event))
    return planned->awaits_answer ? TurnStage::plan_awaits_answer : TurnStage::finished;
  const auto* said = std::get_if<Said>(&event);
  if (said == nullptr) return before;
  const bool is_last_word =
      said->message.role == Role::assistant && said->message.calls.empty() && !said->is_cut_short;
  return is_last_word ? TurnStage::finished : TurnStage::working;
}

void History::apply(std::int64_t id, Event event) {
  stage = stage_after(event, stage);
  std::visit(Applier{*this, id}, event);
}

std::vector<UserPrompt> History::turns() const {
  std::vector<UserPrompt> turns = prompts;
  std::erase_if(turns, [](const UserPrompt& user) { return !user.prompt.begins_turn; });
  return turns;
}

std::string as_users_note(std::string_view text) {
  return text.empty() ? "" : fmt::format("The user's note: {}\n", text);
}

std::string as_system_note(std::string_view text) {
  constexpr std::string_view closing_tag = "</galley>";
  std::string body(trim(text));
  for (size_t at = body.find(closing_tag); at != std::string::npos;
       at = body.find(closing_tag, at)) {
    body.insert(at + 1, "\\");
  }
  return fmt::format("<galley>\n{}\n{}", body, closing_tag);
}

}  // namespace galley::conversation
