#include "conversation/conversation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "changes/diff/blobs.hpp"

namespace galley::conversation {
namespace {

using model::Role;

void spend(History& history, const model::Usage& usage) {
  history.spent.input += usage.input;
  history.spent.cached += usage.cached;
  history.spent.output += usage.output;
}

/// What providers have signed, and counted, no longer holds once the start of a request changes.
void start_afresh(History& history) {
  for (model::Message& message : history.messages) {
    message.provider_state = {};
  }
  history.reported_tokens = 0;
  history.reported_messages = 0;
}

struct Applier {
  History& history;
  std::int64_t id;

  void operator()(Prompted& event) const { history.requests.push_back({id, std::move(event)}); }
  void operator()(Said& event) const {
    if (event.message.role != Role::assistant) {
      history.asides.clear();
      history.unsent_notes = 0;
    }
    history.messages.push_back(std::move(event.message));
    spend(history, event.usage);
    if (event.usage.input == 0) return;
    history.reported_tokens = event.usage.input + event.usage.output;
    history.reported_messages = history.messages.size();
  }
  void operator()(Called& event) const {
    if (event.result.todos) history.todos = *std::move(event.result.todos);
    if (event.result.finding) history.findings.push_back(*std::move(event.result.finding));
    if (!event.seen.empty()) history.seen[event.card.path] = std::move(event.seen);
  }
  void operator()(Aside& event) const {
    history.asides.push_back(std::move(event.text));
    history.unsent_notes += event.notes;
  }
  void operator()(Memo& event) const {
    std::erase_if(history.memos,
                  [&](const Memo& memo) { return !memo.key.empty() && memo.key == event.key; });
    history.memos.push_back(std::move(event));
  }
  void operator()(Compacted& event) const {
    history.messages.resize(1);
    std::ranges::move(event.messages, std::back_inserter(history.messages));
    history.compacted_messages = history.messages.size();
    spend(history, event.usage);
    start_afresh(history);
  }
  void operator()(Briefed& event) const {
    history.briefing = std::move(event.hash);
    start_afresh(history);
  }
  void operator()(Spent& event) const { spend(history, event.usage); }
  void operator()(ReviewBegan& /*event*/) const { history.findings.clear(); }
  void operator()(Noticed& /*event*/) const {}
  void operator()(NetworkRefused& /*event*/) const {}
};

}  // namespace

void History::apply(std::int64_t id, Event event) {
  std::visit(Applier{*this, id}, event);
}

Conversation Conversation::load(EventLog log) {
  Conversation conversation(std::move(log));
  conversation.read_log();
  return conversation;
}

Conversation Conversation::for_adding(EventLog log) {
  Conversation conversation(std::move(log));
  conversation.keep();
  return conversation;
}

Conversation Conversation::in_memory(EventLog log) {
  Conversation conversation(std::move(log));
  conversation.storage_ = Storage::never;
  return conversation;
}

void Conversation::read_log() {
  History loaded;
  log_.read([&](std::int64_t id, Event event) { loaded.apply(id, std::move(event)); });
  loaded.messages.front() = history_.messages.front();
  history_ = std::move(loaded);
}

void Conversation::keep() {
  while (!unstored_.empty()) {
    log_.append(unstored_.front());
    unstored_.erase(unstored_.begin());
  }
  storage_ = Storage::now;
}

void Conversation::add(Event event) {
  ++revision_;
  if (storage_ == Storage::later) unstored_.push_back(event);
  const std::int64_t id = storage_ == Storage::now ? log_.append(event) : 0;
  history_.apply(id, std::move(event));
}

void Conversation::rewind(const Request& request) {
  ++revision_;
  log_.erase_from(request.id);
  read_log();
}

void Conversation::brief(const std::string& system_prompt, const std::string& tools) {
  history_.messages.front().text = system_prompt;
  std::string hash = changes::hash_of(system_prompt + tools);
  if (hash != history_.briefing) add(Briefed{std::move(hash)});
}

std::string Conversation::asides() const {
  return history_.asides.empty() ? ""
                                 : as_aside(fmt::format("{}", fmt::join(history_.asides, "\n")));
}

// Secrets and broken characters go here too, so that a resumed history has the same bytes.
void Conversation::say(const std::string& text, std::vector<model::Image> images) {
  const std::string whole = to_utf8(trim(fmt::format("{}\n\n{}", asides(), text)));
  add(Said{{.role = Role::user, .text = log_.without_secrets(whole), .images = std::move(images)}});
}

void Conversation::answer(const std::string& call_id, const std::string& text) {
  const std::string whole =
      to_utf8(history_.asides.empty() ? text : fmt::format("{}\n{}", text, asides()));
  add(Said{{.role = Role::tool, .text = log_.without_secrets(whole), .call_id = call_id}});
}

void Conversation::close_open_calls(const std::string& text) {
  std::set<std::string> answered;
  auto message = history_.messages.rbegin();
  for (; message->role == Role::tool; ++message) {
    answered.insert(message->call_id);
  }
  for (const model::ToolCall& call : std::vector(message->calls)) {
    if (!answered.contains(call.id)) answer(call.id, text);
  }
}

void Conversation::tell_once(std::string text) {
  if (std::ranges::count(history_.asides, text) == 0) tell(std::move(text));
}

void Conversation::tell_for_good(const std::string& key, const std::string& text) {
  const auto is_it = [&](const Memo& memo) { return memo.key == key && memo.text == text; };
  if (std::ranges::any_of(history_.memos, is_it)) return;
  tell(text);
  add(Memo{key, text});
}

std::string as_aside(std::string_view text) {
  return fmt::format("<galley>\n{}\n</galley>", trim(text));
}

}  // namespace galley::conversation
