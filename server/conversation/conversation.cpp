#include "conversation/conversation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "changes/diff/blobs.hpp"
#include "conversation/event_masking.hpp"
#include "process/bounded_output.hpp"

namespace galley::conversation {
namespace {

constexpr size_t stored_output_part = 1000;
constexpr size_t unpinned_list_limit = 2000;

constexpr const char* masks_explanation =
    "Each [secret:…] is a mask for a secret value that you are not shown. Files and programs have "
    "the real value. With the tools that edit files, copy a mask as it is, and the file keeps its "
    "value. A mask cannot go into another file or a command: use the variable there. Do not try to "
    "reveal a value.";
constexpr const char* guest_masks_explanation =
    "Each [secret:…] in these messages is a mask for a secret value. Files and programs have the "
    "real value. Never write a mask to a file or put one in a command.";

/// A replay shows only the ends of a command's output or of an error, and no diff.
tools::Result for_replay(const tools::Result& result, const tools::Card& card) {
  process::BoundedOutput ends(stored_output_part);
  if (result.failed || card.kind == tools::Kind::execute) ends.append(result.text);
  return {.text = ends.text(),
          .failed = result.failed,
          .summary = result.summary,
          .todos = result.todos,
          .finding = result.finding};
}

}  // namespace

void Conversation::start_storing(const std::string& session_id) {
  const std::lock_guard lock(mutex_);
  if (!log_) log_.emplace(session_id);
  for (; !unstored_.empty(); unstored_.erase(unstored_.begin())) {
    log_->append(kind_of(unstored_.front()), encode(unstored_.front()));
  }
}

void Conversation::load() {
  const std::lock_guard lock(mutex_);
  History loaded;
  const auto masker = secrets_->masker();
  bool has_new_masks = false;
  // An event may hold a value that was not known to be a secret when it was stored.
  const auto apply = [&](std::int64_t id, Event event) {
    has_new_masks = mask_event(event, *masker) || has_new_masks;
    loaded.apply(id, std::move(event));
  };
  if (log_) log_->read(apply);
  // What a provider has signed does not hold with other messages before it.
  if (has_new_masks) loaded.apply(0, SystemPromptChanged{loaded.system_prompt_hash});
  for (const model::Message& message : loaded.messages) {
    secrets_->note_shown(message.text);
  }
  loaded.messages.front() = history_.messages.front();
  history_ = std::move(loaded);
}

/// The model's own words stay as they are in the live history, since it knows them anyway and a
/// provider may have signed them.
void Conversation::append(Event event) {
  ++revision_;
  const auto* said = std::get_if<Said>(&event);
  std::optional<Event> reply;
  if (said != nullptr && said->message.role == model::Role::assistant) reply = event;
  mask_event(event, *secrets_->masker());
  if (!log_) unstored_.push_back(event);
  const std::int64_t id = log_ ? log_->append(kind_of(event), encode(event)) : 0;
  history_.apply(id, reply ? *std::move(reply) : std::move(event));
}

/// Adds a note if a message is about to show the model its first mask.
void Conversation::explain_masks(std::string_view text, const char* explanation) {
  if (!secrets_->note_shown(secrets_->mask(fmt::format("{}\n{}", pending_text(), text)))) return;
  const auto has_it = [&](const std::string& told) {
    return told.find(explanation) != std::string::npos;
  };
  if (std::ranges::none_of(history_.messages, has_it, &model::Message::text) &&
      std::ranges::none_of(history_.pending_notes, has_it))
    append(SystemNote{explanation});
}

void Conversation::add(Event event) {
  const std::lock_guard lock(mutex_);
  append(std::move(event));
}

/// Findings are numbered here, under the mutex, since several agents may report them at once.
tools::Result Conversation::add_call(Called call) {
  const std::lock_guard lock(mutex_);
  tools::Result result = std::move(call.result);
  if (result.finding) result = tools::with_finding_numbered(*result.finding, history_.findings);
  call.result = for_replay(result, call.card);
  append(std::move(call));
  return result;
}

void Conversation::rewind(const UserPrompt& prompt, std::int64_t reversal) {
  {
    const std::lock_guard lock(mutex_);
    ++revision_;
    if (log_) log_->hide_from(prompt.event_id, reversal);
  }
  load_after_rewind();
}

/// What the model has been paid for stays spent, whichever turns are hidden. A guest's options
/// stay too, but its own session cannot be rewound, and so is given up.
void Conversation::load_after_rewind() {
  const auto options = read(&History::guest_options);
  model::Usage difference = read(&History::spent);
  load();
  difference.add(read(&History::spent), -1);
  if (difference.input != 0 || difference.output != 0) add(Spent{difference});
  unlink_guest();
  if (options == read(&History::guest_options)) return;
  for (const auto& [guest, values] : options) {
    for (const auto& [id, value] : values) {
      add(GuestOptionChosen{guest, id, value});
    }
  }
}

bool Conversation::unlink_guest() {
  const std::lock_guard lock(mutex_);
  if (history_.guest_link.id.empty()) return false;
  append(GuestLinked{});
  return true;
}

void Conversation::redo_rewind(std::int64_t reversal) {
  // `galley redo` has not loaded the conversation, and so would not know what has been spent.
  load();
  {
    const std::lock_guard lock(mutex_);
    // What a provider has signed in later turns does not hold with other messages before it.
    append(SystemPromptChanged{});
    if (log_) log_->unhide(reversal);
  }
  was_redone_ = true;
  load_after_rewind();
}

std::string Conversation::session_id() const {
  const std::lock_guard lock(mutex_);
  return log_ ? log_->session_id() : "";
}

void Conversation::set_system_prompt(const std::string& text, const std::string& tools) {
  const std::lock_guard lock(mutex_);
  history_.messages.front().text = secrets_->mask(text);
  std::string hash = changes::hash_of(history_.messages.front().text + tools);
  if (hash != history_.system_prompt_hash) append(SystemPromptChanged{std::move(hash)});
}

std::string Conversation::pending_text() const {
  if (history_.pending_notes.empty()) return "";
  return as_system_note(fmt::to_string(fmt::join(history_.pending_notes, "\n")));
}

// Invalid UTF-8 is removed from the live history too, so that a resumed session sends the same
// bytes.
void Conversation::append_user_message(const std::string& text, std::vector<model::Image> images) {
  const std::string whole = to_utf8(trim(fmt::format("{}\n\n{}", pending_text(), text)));
  append(Said{{.role = model::Role::user, .text = whole, .images = std::move(images)}});
}

void Conversation::add_user_message(const std::string& text, std::vector<model::Image> images) {
  const std::lock_guard lock(mutex_);
  explain_masks(text, masks_explanation);
  append_user_message(text, std::move(images));
}

std::string Conversation::add_guest_message(const std::string& text,
                                            std::vector<model::Image> images) {
  const std::lock_guard lock(mutex_);
  // The message ends these notes, so a stored conversation is read back the same.
  for (std::string& note : history_.pending_notes) {
    for (const std::string& advice : history_.pending_tool_advice) {
      if (note.ends_with(advice)) note.resize(note.size() - advice.size());
    }
  }
  explain_masks(text, guest_masks_explanation);
  append_user_message(text, std::move(images));
  return history_.messages.back().text;
}

void Conversation::add_tool_result(const std::string& call_id, const std::string& text,
                                   bool is_failure, std::vector<model::Image> images) {
  const std::lock_guard lock(mutex_);
  explain_masks(text, masks_explanation);
  const std::string notes = pending_text();
  const std::string whole = to_utf8(notes.empty() ? text : fmt::format("{}\n{}", text, notes));
  append(Said{{.role = model::Role::tool,
               .text = whole,
               .call_id = call_id,
               .images = std::move(images),
               .is_failure = is_failure}});
}

void Conversation::close_open_calls(const std::string& text) {
  std::set<std::string> answered;
  const std::vector<model::ToolCall> calls = read([&](const History& history) {
    auto message = history.messages.rbegin();
    for (; message->role == model::Role::tool; ++message) {
      answered.insert(message->call_id);
    }
    return message->calls;
  });
  for (const model::ToolCall& call : calls) {
    if (!answered.contains(call.id)) add_tool_result(call.id, text, true);
  }
}

void Conversation::tell_model_once(std::string text) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(history_.pending_notes, secrets_->mask(text)) == 0)
    append(SystemNote{std::move(text)});
}

void Conversation::pin_note(const std::string& key, const std::string& text,
                            std::int64_t reversal) {
  const std::lock_guard lock(mutex_);
  const std::string masked = secrets_->mask(text);
  const auto is_it = [&](const PinnedNote& note) { return note.key == key && note.text == masked; };
  if (std::ranges::any_of(history_.pinned_notes, is_it)) return;
  append(SystemNote{text});
  append(PinnedNote{key, text, reversal});
}

bool Conversation::is_pinned(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count(history_.pinned_notes, key, &PinnedNote::key) > 0;
}

void Conversation::unpin(const std::string& key, const std::string& correction) {
  if (!is_pinned(key)) return;
  if (!correction.empty()) tell_model(correction);
  add(PinnedNote{.key = key});
}

void Conversation::unpin_if(const std::function<bool(std::int64_t reversal)>& is_taken_back) {
  std::vector<std::string> headings;
  for (const PinnedNote& note : read(&History::pinned_notes)) {
    if (note.reversal == 0 || !is_taken_back(note.reversal)) continue;
    add(Unpinned{note.reversal});
    headings.push_back(std::string(first_line_of(note.text)));
  }
  if (headings.empty()) return;
  tell_model(
      shorten(fmt::format("The user has changed their mind, so these notes no longer hold:\n- {}",
                          fmt::join(headings, "\n- ")),
              unpinned_list_limit));
}

}  // namespace galley::conversation
