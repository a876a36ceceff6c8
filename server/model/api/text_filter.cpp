#include "model/api/text_filter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/api/printed_calls.hpp"

namespace galley::model {
namespace {

constexpr std::string_view think_tag = "<think>";
constexpr std::string_view think_end = "</think>";

/// Whether the text starts with the tag, or may once more of it has come.
bool may_start_with(std::string_view text, std::string_view tag) {
  return text.starts_with(tag) || tag.starts_with(text);
}

/// Where the first of the tags starts or may start. The size of the text if nowhere.
size_t find_tag(std::string_view text, std::initializer_list<std::string_view> tags) {
  for (size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
    const auto is_here = [&](std::string_view tag) { return may_start_with(text.substr(at), tag); };
    if (std::ranges::any_of(tags, is_here)) return at;
  }
  return text.size();
}

/// Unset while it is too early to say.
std::optional<bool> opens_as_json_call(std::string_view text) {
  std::string start(text.substr(0, 64));
  std::erase_if(start, [](unsigned char byte) { return std::isspace(byte) != 0; });
  for (const std::string fence : {"", "```", "```json"}) {
    for (const char* opening : {"{\"name\"", "[{\"name\""}) {
      if (start.starts_with(fence + opening)) return true;
      if ((fence + opening).starts_with(start) && text.size() < 64) return std::nullopt;
    }
  }
  return false;
}

}  // namespace

void TextFilter::on_thought(std::string_view text) {
  has_thought_ = true;
  listener_.on_thought(text);
}

void TextFilter::on_text(std::string_view text) {
  pending_ += text;
  for (bool has_moved = true; has_moved;) {
    has_moved = (state_ == State::starting && start()) || (state_ == State::thinking && think()) ||
                (state_ == State::speaking && speak());
  }
}

bool TextFilter::start() {
  const size_t first = pending_.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) return false;
  if (has_thought_) pending_.erase(0, first);
  const std::string_view text = std::string_view(pending_).substr(has_thought_ ? 0 : first);
  if (reads_think_tags_ && text.starts_with(think_tag)) {
    pending_ = std::string(text.substr(think_tag.size()));
    state_ = State::thinking;
    return true;
  }
  if (think_tag.starts_with(text)) return false;
  if (opens_thinking_ && !has_thought_) {
    presumed_thought_ = "";
    state_ = State::thinking;
    return true;
  }
  const auto is_call = tools_.empty() ? false : opens_as_json_call(text);
  if (is_call) state_ = *is_call ? State::holding : State::speaking;
  return is_call.has_value();
}

bool TextFilter::think() {
  const size_t end = find_tag(pending_, {think_end});
  if (end > 0) listener_.on_thought(pending_.substr(0, end));
  if (presumed_thought_) *presumed_thought_ += pending_.substr(0, end);
  pending_.erase(0, end);
  has_thought_ = true;
  if (!pending_.starts_with(think_end)) return false;
  pending_.erase(0, think_end.size());
  presumed_thought_.reset();
  state_ = State::starting;
  return true;
}

bool TextFilter::speak() {
  show(find_tag(pending_, {hermes_tag, function_tag, think_end}));
  const bool is_call = pending_.starts_with(hermes_tag) || pending_.starts_with(function_tag);
  if (!is_call && !pending_.starts_with(think_end)) return false;
  if ((is_call ? tools_.empty() : has_thought_ || !reads_think_tags_) || ends_in_code(shown_)) {
    show(1);
  } else if (is_call) {
    state_ = State::holding;
  } else {
    // All so far was a thought. The user has seen it, but the history is spared it.
    shown_.clear();
    opens_thinking_ = true;
    state_ = State::thinking;
  }
  return true;
}

void TextFilter::show(size_t size) {
  if (size == 0) return;
  const std::string text = pending_.substr(0, size);
  pending_.erase(0, size);
  shown_ += text;
  listener_.on_text(text);
}

void TextFilter::finish(Reply& reply) {
  const bool is_complete = reply.finish == Finish::complete;
  if (presumed_thought_ && is_complete) {
    pending_.insert(0, *presumed_thought_);
    presumed_thought_.reset();
    opens_thinking_ = false;
    state_ = State::starting;
    on_text("");
  }
  // Half a printed call is dropped, as half of any other is.
  if (state_ == State::holding && reply.finish == Finish::out_of_tokens) reply.has_cut_call = true;
  if (state_ == State::holding)
    pending_ = is_complete ? recover_calls(pending_, tools_, reply.calls) : "";
  const bool is_blank = shown_.empty() && trim(pending_).empty();
  if (state_ != State::thinking && !is_blank) show(pending_.size());
  reply.text = shown_;
}

}  // namespace galley::model
