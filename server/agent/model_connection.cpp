#include "agent/model_connection.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "conversation/compaction.hpp"
#include "conversation/left_out.hpp"

namespace galley::agent {
namespace {

using conversation::History;

constexpr int overflow_retries = 3;

}  // namespace

void ModelConnection::connect(const std::string& choice, const Turn& turn) {
  // The last failure has probably told the user what to put in their configuration.
  if (std::exchange(has_failed_to_connect_, true)) context_.reload_config();
  model_ = connector_(*context_.runtime.config(), choice, turn.frontend, turn.stop);
  has_failed_to_connect_ = false;
  choice_ = choice;
  overflowed_at_ = 0;
}

void ModelConnection::set_system_prompt(const std::string& text,
                                        std::vector<model::ToolSpec> tools) {
  std::string description;
  for (const auto& [name, purpose, parameters] : tools) {
    description += fmt::format("{}{}{}", name, purpose, parameters);
  }
  context_.conversation.set_system_prompt(text, description);
  tools_ = std::move(tools);
}

std::int64_t ModelConnection::tokens_used() const {
  return context_.conversation.read(
      [&](const History& history) { return tokens_in(history, tools_); });
}

std::int64_t ModelConnection::context_size(const std::stop_token& stop) const {
  const std::int64_t stated = model_->context_size(stop);
  if (stated == 0 || overflowed_at_ == 0) return std::max(stated, overflowed_at_);
  return std::min(stated, overflowed_at_);
}

frontend::ContextUsage ModelConnection::usage(const std::stop_token& stop) const {
  return {model_->name(), tokens_used(), context_size(stop),
          context_.conversation.read(&History::spent)};
}

model::Reply ModelConnection::ask(frontend::Frontend& frontend, const std::stop_token& stop) {
  const std::int64_t size = context_size(stop);
  const auto is_full = [&](const History& history) {
    return needs_compaction(history, tools_, size);
  };
  try {
    if (context_.conversation.read(is_full)) compact(size, "", {frontend, stop});
  } catch (const model::Refused&) {
    // The summary may be refused for a new message, and only a plain request can find out which.
    frontend.on_notice("The model's server refused to summarize, so the compaction is put off.");
  }
  model::Reply reply = complete(frontend, stop);
  if (!reply.text.empty() || !reply.calls.empty()) {
    const model::Message message{.role = model::Role::assistant,
                                 .text = reply.text,
                                 .calls = reply.calls,
                                 .provider_state = reply.provider_state};
    const bool is_cut_short = reply.finish == model::Finish::stopped ||
                              reply.finish == model::Finish::unknown || reply.has_cut_call;
    context_.conversation.add(conversation::Said{message, reply.usage, is_cut_short});
  } else if (reply.usage.input > 0) {
    context_.conversation.add(conversation::Spent{reply.usage});
  }
  return reply;
}

/// Compacts and tries again if the server says that the request is too long.
model::Reply ModelConnection::complete(frontend::Frontend& frontend, const std::stop_token& stop) {
  NoBlockingScope::check();
  const std::int64_t earlier_overflow = overflowed_at_;
  for (int retries = 0;; ++retries) {
    try {
      return complete_once(frontend, stop);
    } catch (const model::Refused& refusal) {
      const bool may_fit_compacted =
          refusal.reason() == model::Refused::Reason::size &&
          !context_.conversation.read(conversation::is_mostly_last_prompt);
      if (!may_fit_compacted || retries == overflow_retries) {
        overflowed_at_ = earlier_overflow;
        throw;
      }
    } catch (const model::Overflow& overflow) {
      if (retries == overflow_retries) {
        overflowed_at_ = earlier_overflow;
        throw Error(
            "The request does not fit in the model's context, even compacted. Give the model a "
            "larger one, or shorten the prompt or AGENTS.md. {}",
            overflow.what());
      }
    }
    // Whatever size the server claims, this many tokens by our own count were too many.
    overflowed_at_ = tokens_used();
    compact(context_size(stop), "", {frontend, stop});
  }
}

model::Reply ModelConnection::complete_once(frontend::Frontend& frontend,
                                            const std::stop_token& stop) {
  const auto messages = context_.conversation.read(&History::messages);
  model::Reply reply;
  try {
    reply = model_->complete(messages, tools_, frontend, stop);
  } catch (const model::Refused& refusal) {
    auto other = complete_without_cause(refusal.reason(), refusal.said(), {frontend, stop});
    if (!other) throw;
    return *std::move(other);
  }
  // A provider that has withheld one reply withholds each, for as long as the cause is sent.
  const bool is_withheld = reply.finish == model::Finish::refused && reply.text.empty();
  if (!is_withheld || messages.back().role != model::Role::user) return reply;
  auto other = complete_without_cause(model::Refused::Reason::unknown, reply.finish_reason,
                                      {frontend, stop});
  if (other) context_.conversation.add(conversation::Spent{reply.usage});
  return other.value_or(reply);
}

/// A server seldom says which message it objects to, or whether it objects to a message at all. So
/// a part is left out for good only once a request without it has been answered.
std::optional<model::Reply> ModelConnection::complete_without_cause(model::Refused::Reason reason,
                                                                    const std::string& said,
                                                                    const Turn& turn) {
  const History history = context_.conversation.read(std::identity());
  const std::string masked = context_.conversation.without_secrets(said);
  const std::vector<conversation::LeftOut> ways = ways_around(history, reason, masked);
  // A gateway may pick another provider for each request, and a filter may judge it anew. A refusal
  // that does not come again would otherwise be blamed on the first part that is left out.
  if (!ways.empty() && reason == model::Refused::Reason::unknown) {
    if (auto reply = try_messages(history.messages, turn)) return reply;
  }
  for (const conversation::LeftOut& way : ways) {
    History without = history;
    leave_out(without, way);
    std::optional<model::Reply> reply = try_messages(without.messages, turn);
    if (!reply) continue;
    if (reply->finish == model::Finish::stopped && reply->text.empty()) return reply;
    const std::string notice =
        fmt::format("The model's server refused {}, which the conversation goes on without: \"{}\"",
                    describe(history, way), masked);
    context_.conversation.add(way);
    context_.conversation.add(conversation::Noticed{notice});
    turn.frontend.on_notice(notice);
    return reply;
  }
  return std::nullopt;
}

/// Returns nothing if the server refuses these too.
std::optional<model::Reply> ModelConnection::try_messages(
    const std::vector<model::Message>& messages, const Turn& turn) {
  try {
    model::Reply reply = model_->complete(messages, tools_, turn.frontend, turn.stop);
    if (reply.finish != model::Finish::refused || !reply.text.empty()) return reply;
    context_.conversation.add(conversation::Spent{reply.usage});
    return std::nullopt;
  } catch (const model::Refused&) {
    return std::nullopt;
  }
}

void ModelConnection::compact(std::int64_t context_size, const std::string& focus,
                              const Turn& turn) {
  const std::int64_t before = tokens_used();
  auto compacted = conversation::compact(
      context_.conversation.read(std::identity()),
      {*model_, tools_, context_size, context_.conversation.without_secrets(focus),
       context_.runtime.jobs().running()},
      turn.frontend, turn.stop);
  if (!compacted) return;
  context_.conversation.add(*std::move(compacted));
  turn.frontend.on_notice(fmt::format("Compacted the conversation, from about {} to {} tokens.",
                                      short_count(before), short_count(tokens_used())));
}

void ModelConnection::compact_now(const std::string& focus, const Turn& turn) {
  const std::int64_t size = context_size(turn.stop);
  compact(size != 0 ? size : 2 * tokens_used(), focus, turn);
  turn.frontend.emit(usage(turn.stop));
}

}  // namespace galley::agent
