#include "conversation/conversation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "changes/blobs.hpp"

namespace galley::conversation {
namespace {

using model::Role;

void spend(Digest& digest, const model::Usage& usage) {
  digest.spent.input += usage.input;
  digest.spent.cached += usage.cached;
  digest.spent.output += usage.output;
}

/// What providers have signed, and counted, no longer holds once the start of a request changes.
void start_afresh(Digest& digest) {
  for (model::Message& message : digest.messages) {
    message.echo = {};
  }
  digest.reported_tokens = 0;
  digest.reported_messages = 0;
}

struct Applier {
  Digest& digest;
  std::int64_t id;

  void operator()(Prompted& event) const { digest.requests.push_back({id, std::move(event)}); }
  void operator()(Said& event) const {
    if (event.message.role != Role::assistant) {
      digest.asides.clear();
      digest.unsent_notes = 0;
    }
    digest.messages.push_back(std::move(event.message));
    spend(digest, event.usage);
    if (event.usage.input == 0) return;
    digest.reported_tokens = event.usage.input + event.usage.output;
    digest.reported_messages = digest.messages.size();
  }
  void operator()(Called& event) const {
    if (event.result.todos) digest.todos = *std::move(event.result.todos);
    if (event.result.finding) digest.findings.push_back(*std::move(event.result.finding));
    if (!event.seen.empty()) digest.seen[event.card.path] = std::move(event.seen);
  }
  void operator()(Aside& event) const {
    digest.asides.push_back(std::move(event.text));
    digest.unsent_notes += event.notes;
  }
  void operator()(Memo& event) const {
    std::erase_if(digest.memos,
                  [&](const Memo& memo) { return !memo.key.empty() && memo.key == event.key; });
    digest.memos.push_back(std::move(event));
  }
  void operator()(Compacted& event) const {
    digest.messages.resize(1);
    std::ranges::move(event.messages, std::back_inserter(digest.messages));
    digest.compacted_messages = digest.messages.size();
    spend(digest, event.usage);
    start_afresh(digest);
  }
  void operator()(Briefed& event) const {
    digest.briefing = std::move(event.hash);
    start_afresh(digest);
  }
  void operator()(Spent& event) const { spend(digest, event.usage); }
  void operator()(ReviewBegan& /*event*/) const { digest.findings.clear(); }
  void operator()(Noticed& /*event*/) const {}
  void operator()(NetworkRefused& /*event*/) const {}
};

}  // namespace

void Digest::apply(std::int64_t id, Event event) {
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
  Digest loaded;
  log_.read([&](std::int64_t id, Event event) { loaded.apply(id, std::move(event)); });
  loaded.messages.front() = digest_.messages.front();
  digest_ = std::move(loaded);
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
  digest_.apply(id, std::move(event));
}

void Conversation::rewind(const Request& request) {
  ++revision_;
  log_.erase_from(request.id);
  read_log();
}

void Conversation::brief(const std::string& system_prompt, const std::string& tools) {
  digest_.messages.front().text = system_prompt;
  std::string hash = changes::hash_of(system_prompt + tools);
  if (hash != digest_.briefing) add(Briefed{std::move(hash)});
}

std::string Conversation::asides() const {
  return digest_.asides.empty() ? "" : as_aside(fmt::format("{}", fmt::join(digest_.asides, "\n")));
}

// Secrets and broken characters go here too, so that a resumed history has the same bytes.
void Conversation::say(const std::string& text, std::vector<model::Image> images) {
  const std::string whole = to_utf8(trim(fmt::format("{}\n\n{}", asides(), text)));
  add(Said{{.role = Role::user, .text = log_.without_secrets(whole), .images = std::move(images)}});
}

void Conversation::answer(const std::string& call_id, const std::string& text) {
  const std::string whole =
      to_utf8(digest_.asides.empty() ? text : fmt::format("{}\n{}", text, asides()));
  add(Said{{.role = Role::tool, .text = log_.without_secrets(whole), .call_id = call_id}});
}

void Conversation::close_open_calls(const std::string& text) {
  std::set<std::string> answered;
  auto message = digest_.messages.rbegin();
  for (; message->role == Role::tool; ++message) {
    answered.insert(message->call_id);
  }
  for (const model::ToolCall& call : std::vector(message->calls)) {
    if (!answered.contains(call.id)) answer(call.id, text);
  }
}

void Conversation::tell_once(std::string text) {
  if (std::ranges::count(digest_.asides, text) == 0) tell(std::move(text));
}

void Conversation::tell_for_good(const std::string& key, const std::string& text) {
  const auto is_it = [&](const Memo& memo) { return memo.key == key && memo.text == text; };
  if (std::ranges::any_of(digest_.memos, is_it)) return;
  tell(text);
  add(Memo{key, text});
}

std::string as_aside(std::string_view text) {
  return fmt::format("<galley>\n{}\n</galley>", trim(text));
}

}  // namespace galley::conversation
