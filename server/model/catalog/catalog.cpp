#include "model/catalog/catalog.hpp"

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "http/client.hpp"
#include "model/catalog/known_models.hpp"

namespace galley::model {
namespace {

/// Gateways and clouds put the vendor before a name, and a version after it.
std::string_view without_decoration(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  for (const std::string_view vendor : {"anthropic.", "openai."}) {
    if (const size_t at = name.find(vendor); at != std::string_view::npos)
      name.remove_prefix(at + vendor.size());
  }
  name = name.substr(0, name.find('@'));
  return name.substr(0, name.find("-v1:"));
}

const KnownModel* find_known_model(std::string_view name) {
  const std::string_view plain = without_decoration(name);
  for (const KnownModel& known : known_models) {
    if (plain == known.name || is_dated_name(plain, known.name)) return &known;
  }
  return nullptr;
}

std::optional<Rates> rates_for(const config::Model& model, std::int64_t input) {
  if (model.price_input && model.price_output) {
    return Rates{.input = *model.price_input,
                 .output = *model.price_output,
                 .cache_read = model.price_cache_read.value_or(*model.price_input),
                 .cache_write = model.price_cache_write.value_or(*model.price_input)};
  }
  // Gateways and clouds have prices of their own.
  const KnownModel* known = find_known_model(model.name);
  if (known == nullptr || known->priced_at.empty() ||
      known->priced_at != lower_case(http::host_of(model.base_url)))
    return std::nullopt;
  return known->long_above != 0 && input > known->long_above ? known->long_rates : known->rates;
}

}  // namespace

bool is_dated_name(std::string_view name, std::string_view plain) {
  if (!name.starts_with(plain)) return false;
  const std::string_view date = name.substr(plain.size());
  return date.starts_with("-20") && date.size() >= std::string_view("-20260101").size() &&
         date.find_first_not_of("0123456789-") == std::string_view::npos;
}

void add_known_sizes(ModelInfo& info, const config::Model& model) {
  const KnownModel* known = find_known_model(info.name);
  if (known == nullptr) return;
  // Beyond `long_above` every token costs more, so only the user chooses to go there.
  const bool stays_cheap = known->long_above != 0 && model.context == 0;
  if (info.context == 0) info.context = stays_cheap ? known->long_above : known->context;
  if (info.max_tokens != 0) return;
  info.max_tokens = known->max_tokens;
  if (known->needs_thinking_budget) info.thinking = Thinking::budgeted;
}

void take_stated_cost(Usage& usage, const Json& stated) {
  const auto dollars = [](const Json& amount) {
    return amount.is_number() ? std::clamp(amount.get<double>(), 0.0, 1e6) : 0;
  };
  if (!member(stated, "cost").is_number()) return;
  // With the user's own key for the vendor, OpenRouter's cost is only its fee.
  const bool is_billed_by_vendor = member(stated, "is_byok") == true;
  const double upstream = dollars(member(stated, "cost_details", "upstream_inference_cost"));
  usage.set_cost(dollars(member(stated, "cost")) + (is_billed_by_vendor ? upstream : 0));
}

void add_cost(Usage& usage, const config::Model& model) {
  if (usage.has_cost()) return;
  const std::optional<Rates> rates = rates_for(model, usage.input);
  if (!rates) return;
  const auto dollars = [](std::int64_t tokens, double rate) {
    return static_cast<double>(std::max<std::int64_t>(tokens, 0)) * rate / 1e6;
  };
  usage.set_cost(dollars(usage.input - usage.cached - usage.cache_written, rates->input) +
                 dollars(usage.cached, rates->cache_read) +
                 dollars(usage.cache_written, rates->cache_write) +
                 dollars(usage.output, rates->output));
}

}  // namespace galley::model
