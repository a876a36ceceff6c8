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

/// A summary is for the model alone.
class OnlyNotices final : public model::Listener {
 public:
  explicit OnlyNotices(model::Listener& listener) : listener_(listener) {}

  void on_text(std::string_view /*text*/) override {}
  void on_thought(std::string_view /*text*/) override {}
  void on_notice(std::string_view text) override { listener_.on_notice(text); }
  void on_waiting(std::string_view text) override { listener_.on_waiting(text); }

 private:
  model::Listener& listener_;
};

bool is_withheld(const model::Reply& reply) {
  return reply.finish == model::Finish::refused && reply.text.empty();
}

}  // namespace

void ModelConnection::connect(const std::string& choice, const Turn& turn) {
  // The last failure has probably told the user what to put in their configuration.
  if (std::exchange(has_failed_to_connect_, true)) context_.reload_config();
  model_ = connector_(*context_.runtime.config(), choice, turn.frontend, turn.stop);
  has_failed_to_connect_ = false;
  choice_ = choice;
  overflowed_at_ = 0;
  compaction_put_off_until_ = 0;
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
    return needs_compaction(history, tools_, size) &&
           tokens_in(history, tools_) >= compaction_put_off_until_;
  };
  try {
    if (context_.conversation.read(is_full)) compact(size, "", IfRefused::fail, {frontend, stop});
  } catch (const model::Refused&) {
    // The request may still fit, and a later summary may be answered. Each try takes several large
    // requests, so the next waits until a further tenth of the context is in use.
    compaction_put_off_until_ = tokens_used() + size / 10;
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
  } else {
    count(reply.usage);
  }
  return reply;
}

/// Every request passes here, since a service also charges for the replies that fail.
model::Reply ModelConnection::send(const std::vector<model::Message>& messages,
                                   const std::vector<model::ToolSpec>& tools,
                                   model::Listener& listener, const std::stop_token& stop) {
  model::Reply reply;
  try {
    reply = model_->complete(messages, tools, listener, stop);
  } catch (const std::exception&) {
    count(model_->take_failed_usage());
    throw;
  }
  count(model_->take_failed_usage());
  return reply;
}

/// Records the usage of a reply that does not join the conversation.
void ModelConnection::count(const model::Usage& usage) {
  if (usage.input + usage.output > 0) context_.conversation.add(conversation::Spent{usage});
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
    compact(context_size(stop), "", IfRefused::cut_transcript, {frontend, stop});
  }
}

model::Reply ModelConnection::complete_once(frontend::Frontend& frontend,
                                            const std::stop_token& stop) {
  const auto messages = context_.conversation.read(&History::messages);
  model::Reply reply;
  try {
    reply = send(messages, tools_, frontend, stop);
  } catch (const model::Refused& refusal) {
    auto other = complete_without_cause(refusal.reason(), refusal.said(), {frontend, stop});
    if (!other) throw;
    return *std::move(other);
  }
  // A provider that has withheld one reply withholds each, for as long as the cause is sent.
  if (!is_withheld(reply) || messages.back().role != model::Role::user) return reply;
  auto other = complete_without_cause(model::Refused::Reason::unknown, reply.finish_reason,
                                      {frontend, stop});
  if (other) count(reply.usage);
  return other.value_or(reply);
}

std::optional<model::Reply> ModelConnection::complete_without_cause(model::Refused::Reason reason,
                                                                    const std::string& said,
                                                                    const Turn& turn) {
  model::Reply reply;
  const auto is_answered = [&](const History& history) {
    reply = send(history.messages, tools_, turn.frontend, turn.stop);
    if (is_withheld(reply)) count(reply.usage);
    return !is_withheld(reply);
  };
  if (!leave_out_cause(reason, said, is_answered, turn)) return std::nullopt;
  return reply;
}

/// Returns whether a trial was answered or stopped. A server seldom says which message it objects
/// to, or whether it objects to a message at all. So a part is left out for good only once a
/// request without it has been answered.
bool ModelConnection::leave_out_cause(model::Refused::Reason reason, const std::string& said,
                                      const Trial& is_answered, const Turn& turn) {
  const auto passes = [&](const History& tried) {
    try {
      return is_answered(tried);
    } catch (const model::Refused&) {
      return false;
    }
  };
  const History history = context_.conversation.read(std::identity());
  const std::string masked = context_.conversation.without_secrets(said);
  const std::vector<conversation::LeftOut> ways = ways_around(history, reason, masked);
  // A gateway may pick another provider for each request, and a filter may judge it anew. A refusal
  // that does not come again would otherwise be blamed on the first part that is left out.
  if (!ways.empty() && reason == model::Refused::Reason::unknown && passes(history)) return true;
  for (const conversation::LeftOut& way : ways) {
    History without = history;
    leave_out(without, way);
    if (!passes(without)) continue;
    if (turn.stop.stop_requested()) return true;
    const std::string notice =
        fmt::format("The model's server refused {}, which the conversation goes on without: \"{}\"",
                    describe(history, way), masked);
    context_.conversation.add(way);
    context_.conversation.add(conversation::Noticed{notice});
    turn.frontend.on_notice(notice);
    return true;
  }
  return false;
}

/// Returns an empty reply if the request is too large. Throws `Refused` for a withheld one too.
model::Reply ModelConnection::summarize(const std::vector<model::Message>& messages,
                                        const Turn& turn) {
  OnlyNotices quiet(turn.frontend);
  model::Reply reply;
  try {
    reply = send(messages, {}, quiet, turn.stop);
  } catch (const model::Overflow&) {
    return {};
  } catch (const model::Refused& refusal) {
    if (refusal.reason() != model::Refused::Reason::size) throw;
    return {};
  }
  if (!is_withheld(reply)) return reply;
  count(reply.usage);
  const std::string failure = "The model's provider withheld the summary.";
  throw model::Refused({failure, failure, false}, model::Refused::Reason::unknown,
                       reply.finish_reason);
}

void ModelConnection::compact(std::int64_t context_size, const std::string& focus,
                              IfRefused if_refused, const Turn& turn) {
  const std::int64_t before = tokens_used();
  conversation::Compaction compaction{
      [&](const std::vector<model::Message>& messages) { return summarize(messages, turn); },
      tools_, context_size, context_.conversation.without_secrets(focus),
      context_.runtime.jobs().running()};
  conversation::Compacted compacted;
  const auto compact_from = [&](const History& history) {
    compacted = conversation::compact(history, compaction);
    return true;
  };
  try {
    compact_from(context_.conversation.read(std::identity()));
  } catch (const model::Refused& refusal) {
    if (!leave_out_cause(refusal.reason(), refusal.said(), compact_from, turn)) {
      if (if_refused == IfRefused::fail) throw;
      turn.frontend.on_notice(fmt::format(
          "The model's server refused to summarize, so only the start and the end of the earlier "
          "work are kept: \"{}\"",
          context_.conversation.without_secrets(refusal.said())));
      compaction.summarize = [](const std::vector<model::Message>&) { return model::Reply(); };
      compact_from(context_.conversation.read(std::identity()));
    }
  }
  if (turn.stop.stop_requested()) return count(compacted.usage);
  context_.conversation.add(std::move(compacted));
  compaction_put_off_until_ = 0;
  turn.frontend.on_notice(fmt::format("Compacted the conversation, from about {} to {} tokens.",
                                      short_count(before), short_count(tokens_used())));
}

void ModelConnection::compact_now(const std::string& focus, const Turn& turn) {
  const std::int64_t size = context_size(turn.stop);
  compact(size != 0 ? size : 2 * tokens_used(), focus, IfRefused::fail, turn);
  turn.frontend.emit(usage(turn.stop));
}

}  // namespace galley::agent
