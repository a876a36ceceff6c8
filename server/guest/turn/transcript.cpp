#include "guest/turn/transcript.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "conversation/event_masking.hpp"
#include "guest/turn/call_cards.hpp"
#include "secrets/files.hpp"

namespace galley::guest {
namespace {

constexpr size_t open_call_limit = 64;
constexpr size_t finished_call_limit = 256;
constexpr size_t call_id_limit = 256;

bool may_write(const OpenCall& open) {
  using enum acp::ToolKind;
  return open.kind() != read && open.kind() != search && open.kind() != fetch;
}

auto find_call(std::vector<OpenCall>& calls, const std::string& id) {
  return std::ranges::find_if(calls, [&](const OpenCall& open) { return open.known.id == id; });
}

std::string summary_of(const OpenCall& open) {
  if (open.kind() == acp::ToolKind::read) return "read";
  return open.call.card.kind == tools::Kind::edit ? "edited" : "";
}

}  // namespace

void Transcript::add_text(const acp::client::Text& text) {
  text_size_ += text.text.size();
  if (text.text.empty()) return;
  if (!text.is_thought) text_ += text.text;
  frontend_.emit(frontend::ModelText{text.text, text.is_thought});
}

/// The text is masked here, since a conversation keeps a model's own words as they are, and a guest
/// has seen the real values.
void Transcript::store_text(bool is_last) {
  const std::string text = std::exchange(text_, {});
  if (trim(text).empty()) {
    if (is_last) context_.conversation.add(conversation::TurnFinished{});
    return;
  }
  model::Message message{model::Role::assistant, context_.conversation.without_secrets(text)};
  context_.conversation.add(conversation::Said{std::move(message), {}, !is_last});
}

void Transcript::add_plan(const acp::PlanUpdate& plan) {
  acp::PlanUpdate masked = plan;
  for (acp::PlanEntry& entry : masked.entries) {
    entry.content = context_.conversation.without_secrets(entry.content);
  }
  const tools::Result result = result_of(masked);
  const auto before = context_.conversation.read(&conversation::History::todos);
  if (result.todos && tools::format_todos(*result.todos) == tools::format_todos(before)) return;
  store_text(false);
  const frontend::Call call{.id = random_id(), .tool = "plan", .card = {.title = "To do"}};
  frontend_.emit(frontend::CallProposed{call});
  context_.conversation.add_call({call.tool, call.card, result});
  frontend_.emit(frontend::CallFinished{call, result});
}

OpenCall& Transcript::merge(acp::client::CallUpdate update) {
  auto found = find_call(open_, update.id);
  if (found == open_.end()) {
    if (open_.size() == open_call_limit)
      finish_call(open_.front().known.id, "The agent has not said how it ended.", false);
    found = open_.emplace(open_.end());
    found->known.id = update.id;
    found->call.id = random_id();
  }
  add_output(*found, update);
  merge_update(found->known, std::move(update));
  found->call.tool = tool_name_of(found->known);
  found->call.arguments = found->known.input;
  found->call.card = card_of(found->known, context_.workspace.jail().roots().front());
  return *found;
}

void Transcript::add_output(OpenCall& open, const acp::client::CallUpdate& update) {
  std::string_view added = update.more_output;
  // Before a command runs, its content only describes it.
  const bool is_description =
      update.status.value_or(open.known.status.value_or(acp::ToolStatus::pending)) ==
          acp::ToolStatus::pending &&
      update.kind.value_or(open.kind()) == acp::ToolKind::execute;
  if (update.text && !is_description) {
    const std::hash<std::string_view> hash;
    const std::string_view text = without_fence(*update.text);
    const bool goes_on =
        open.text_size > 0 && hash(text.substr(0, open.text_size)) == open.text_hash;
    added = goes_on ? text.substr(open.text_size) : text;
    if (!goes_on) {
      open.output = process::BoundedOutput();
      open.masker = secrets::StreamMasker();
    }
    open.text_size = text.size();
    open.text_hash = hash(text);
  }
  if (added.empty()) return;
  // The text is masked before it is cut, since half of a secret would not be recognised.
  secrets::KnownSecrets& known = context_.conversation.secrets();
  context_.workspace.secrets().check_files();
  known.add(secrets::secrets_in_diff(added));
  const std::string masked = open.masker.append(*known.masker(), added);
  open.output.append(masked);
  const bool is_repeat =
      update.text && open.shown_output_size > 0 && added.size() == open.text_size;
  if (!open.is_shown || open.kind() != acp::ToolKind::execute || is_repeat) return;
  open.shown_output_size += masked.size();
  frontend_.emit(frontend::CallOutput{open.call, masked});
}

bool Transcript::add_update(acp::client::CallUpdate update) {
  update.id = shorten(update.id, call_id_limit);
  // A guest may use an id again, but a new call has a title and has yet to finish.
  const bool is_new = !update.title.empty() && update.status != acp::ToolStatus::completed &&
                      update.status != acp::ToolStatus::failed && update.status;
  if (is_new) std::erase(finished_, update.id);
  if (std::ranges::count(finished_, update.id) > 0) return false;
  OpenCall& open = merge(std::move(update));
  const acp::ToolStatus status = open.known.status.value_or(acp::ToolStatus::pending);
  if (status == acp::ToolStatus::completed || status == acp::ToolStatus::failed) {
    finish_call(open.known.id, "", false);
    return true;
  }
  const bool is_alone = std::ranges::none_of(open_, &OpenCall::is_shown);
  if (status == acp::ToolStatus::in_progress && (open.is_shown || is_alone)) show(open);
  return false;
}

const OpenCall& Transcript::show_asked(acp::client::CallUpdate update) {
  update.id = shorten(update.id, call_id_limit);
  update.status = acp::ToolStatus::pending;
  std::erase(finished_, update.id);
  OpenCall& open = merge(std::move(update));
  show(open);
  return open;
}

void Transcript::refuse(const std::string& id, const std::string& reason) {
  finish_call(id, reason, false);
}

void Transcript::show_next_call() {
  if (open_.empty() || std::ranges::any_of(open_, &OpenCall::is_shown)) return;
  OpenCall& next = open_.front();
  const bool is_known = !next.known.input.empty() || !next.known.paths.empty();
  if (is_known || next.known.status == acp::ToolStatus::in_progress) show(next);
}

void Transcript::show(OpenCall& open) {
  const bool was_shown = std::exchange(open.is_shown, true);
  if (!was_shown) {
    store_text(false);
    frontend_.emit(frontend::CallProposed{open.call});
  }
  if (open.known.status == acp::ToolStatus::in_progress && !std::exchange(open.is_started, true))
    frontend_.emit(frontend::CallStarted{open.call});
  if (was_shown || open.kind() != acp::ToolKind::execute || open.output.empty()) return;
  const std::string earlier = open.output.text();
  open.shown_output_size = earlier.size();
  frontend_.emit(frontend::CallOutput{open.call, earlier});
}

void Transcript::finish_call(const std::string& id, const std::string& failure, bool was_stopped) {
  const auto found = find_call(open_, id);
  OpenCall open = std::move(*found);
  open_.erase(found);
  if (finished_.size() == finished_call_limit) finished_.erase(finished_.begin());
  finished_.push_back(open.known.id);

  show(open);
  const bool was_refused = !failure.empty() && !open.is_started;
  if (may_write(open) && !was_refused && !context_.settings.is_side_chat()) {
    const bool is_done = open.known.status == acp::ToolStatus::completed;
    recorder_.end_call(open.call,
                       is_done ? edits_of(open.known, context_.workspace.jail().roots().front())
                               : std::vector<tools::Edit>());
  }
  if (may_write(open)) record_changes(was_stopped);
  const auto masker = context_.conversation.secrets().masker();
  const std::string rest = open.masker.finish(*masker);
  open.output.append(rest);
  if (!rest.empty() && open.kind() == acp::ToolKind::execute)
    frontend_.emit(frontend::CallOutput{open.call, rest});
  tools::Result result{.text = failure.empty() ? open.output.text() : failure,
                       .failed = !failure.empty() || open.known.status == acp::ToolStatus::failed};
  // A terminal would otherwise repeat the first line of what the command has printed.
  if (result.failed && failure.empty() && open.shown_output_size > 0) result.summary = "failed";
  if (!result.failed) {
    result.summary = summary_of(open);
    result.edits = edits_of(open.known, context_.workspace.jail().roots().front());
  }
  conversation::mask_result(result, *masker);
  context_.conversation.add_call({open.call.tool, open.call.card, result});
  frontend_.emit(frontend::CallFinished{open.call, result});
}

void Transcript::record_changes(bool was_stopped) {
  if (context_.settings.is_side_chat()) return;
  if (was_stopped) context_.settings.stop_automatic_landing();
  if (std::ranges::any_of(open_, may_write)) {
    context_.workspace.refresh();
  } else {
    context_.workspace.read_buffers();
    recorder_.record_and_land({.was_stopped = was_stopped}, frontend_);
  }
  context_.workspace.secrets().refresh();
}

void Transcript::finish(bool is_complete, bool was_stopped) {
  // The last words come after the calls that were left open, since they may be a plan.
  std::string last_words = std::exchange(text_, {});
  while (!open_.empty()) {
    finish_call(open_.front().known.id, "It had not finished when the agent stopped.", was_stopped);
  }
  finished_.clear();
  record_changes(was_stopped);
  if (!was_stopped) recorder_.adopt_redone_changes();
  text_ = std::move(last_words);
  store_text(is_complete);
}

}  // namespace galley::guest
