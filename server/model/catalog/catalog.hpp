#pragma once

#include "config/config.hpp"
#include "model/api/codec.hpp"

/// Applies what `known_models.hpp` says of hosted models: their sizes and prices.
namespace galley::model {

/// Whether `name` is `plain` with the date of a snapshot after it.
bool is_dated_name(std::string_view name, std::string_view plain);

/// Fills in the sizes that the server has not given, if the model is a known one.
void add_known_sizes(ModelInfo& info, const config::Model& model);

/// Takes the cost from the `usage` object of a reply, where OpenRouter and others state it.
void take_stated_cost(Usage& usage, const Json& stated);
/// Sets the cost of one request, unless the service has stated it or the price is unknown.
void add_cost(Usage& usage, const config::Model& model);

}  // namespace galley::model
