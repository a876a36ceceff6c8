#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

/// The settings of `[model]` and of `[models.NAME]`.
namespace galley::config {

std::vector<Setting> model_settings();

/// Works like `Setting::assign`, for a key that starts with `model.` or `models.`.
bool assign_to_model(Config& config, const std::string& key, Assignment assignment);

/// Whether a profile of this name has a server with no settings, as `ollama` does.
bool is_known_server(std::string_view name);

/// Sets `base_url` and `query`.
void set_address(Model& model, const std::string& url);
/// Whether a request may carry a header of this name from the user.
bool is_custom_header_name(std::string_view name);

/// Keys and headers are meant for the server that they were configured with, and prices for the
/// model too. Where one source of settings has turned `before` into `config` and named another
/// server or model, this drops the earlier ones.
void drop_settings_of_replaced_models(Config& config, const Config& before);

/// Reads the variables that hold keys and headers.
void read_model_variables(Config& config, const sandbox::Environment& environment);

}  // namespace galley::config
