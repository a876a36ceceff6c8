#include "guest/turn/usage_meter.hpp"

#include <algorithm>

namespace galley::guest {

void UsageMeter::add(const acp::UsageUpdate& update) {
  last_.used = update.used;
  last_.size = update.size;
  if (update.cost) last_.cost = update.cost;
}

/// A guest gives the cost of its whole session, but may count from zero after a restart.
model::Usage UsageMeter::unstored(const acp::client::PromptResult& result) const {
  model::Usage usage{.input = result.input, .cached = result.cached, .output = result.output};
  if (!last_.cost) return usage;
  const double before = conversation_.read(&conversation::History::guest_link).cost;
  usage.cost = *last_.cost >= before ? *last_.cost - before : *last_.cost;
  // A cost counts as known only if it covers some tokens, which not every guest tells.
  usage.priced_tokens = std::max<std::int64_t>(usage.input + usage.output, 1);
  return usage;
}

void UsageMeter::end_prompt(const acp::client::PromptResult& result) {
  const model::Usage usage = unstored(result);
  if (usage.input + usage.output > 0 || usage.cost > 0)
    conversation_.add(conversation::Spent{usage});
  if (!last_.cost) return;
  conversation::GuestLinked link = conversation_.read(&conversation::History::guest_link);
  link.cost = *last_.cost;
  last_.cost.reset();
  conversation_.add(std::move(link));
}

frontend::ContextUsage UsageMeter::usage(const std::string& model) const {
  model::Usage spent = conversation_.read(&conversation::History::spent);
  spent.add(unstored({}));
  return {model, last_.used, last_.size, spent};
}

}  // namespace galley::guest
