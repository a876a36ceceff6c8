#include "config/settings/model_settings.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// An untrusted file may set none of these: each could redirect a key, run a program or cost money.
/// It may only repeat what is set already.
template <typename Change>
Setting model_change(std::string_view key, Change change) {
  return {key, [change](Config& config, const Assignment& assignment) {
            const std::string& name = assignment.profile;
            const bool is_new = !name.empty() && !config.profiles.contains(name);
            Model model{.section = "models." + name};
            if (!is_new) model = name.empty() ? config.model : config.profiles.at(name);
            const Model before = model;
            change(model, assignment);
            if (!assignment.may_loosen) return !is_new && model == before;
            (name.empty() ? config.model : config.profiles[name]) = std::move(model);
            return true;
          }};
}

template <typename T, typename Parse>
Setting model_setting(std::string_view key, T Model::* field, Parse parse) {
  return model_change(key, [field, parse](Model& model, const Assignment& assignment) {
    model.*field = parse(assignment);
  });
}

Setting header_table(std::string_view key, Headers Model::* field) {
  return model_change(key, [field](Model& model, const Assignment& assignment) {
    if (assignment.entry.empty()) throw Error("must be a table of strings");
    if (!is_custom_header_name(assignment.entry)) throw Error("is no header that can be set");
    (model.*field)[lower_case(assignment.entry)] = text_of(assignment);
  });
}

Api api_of(const Assignment& assignment) {
  const auto is = [&](const char* name) { return assignment.value == Value(std::string(name)); };
  if (is("chat")) return Api::chat;
  if (is("responses")) return Api::responses;
  if (is("anthropic")) return Api::anthropic;
  throw Error(R"(must be "chat" or "responses" or "anthropic")");
}

void assign_address(Model& model, const Assignment& assignment) {
  const std::string& url = text_of(assignment);
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw Error("must start with http:// or https://");
  set_address(model, url);
}

std::string header_name_of(const Assignment& assignment) {
  if (!is_custom_header_name(text_of(assignment))) throw Error("must be the name of a header");
  return lower_case(text_of(assignment));
}

std::chrono::seconds key_lifetime_of(const Assignment& assignment) {
  return std::chrono::seconds(whole_number_of(assignment, 0, 86'400));
}

double price_of(const Assignment& assignment) {
  double price = -1;
  if (const auto* whole = std::get_if<std::int64_t>(&assignment.value))
    price = static_cast<double>(*whole);
  if (const auto* fraction = std::get_if<double>(&assignment.value)) price = *fraction;
  // `--set` passes a fraction as text, since a model's name can look like one.
  if (const auto* text = std::get_if<std::string>(&assignment.value)) {
    char* end = nullptr;
    price = std::strtod(text->c_str(), &end);
    if (text->empty() || *end != '\0') price = -1;
  }
  if (price >= 0 && price <= 1e6) return price;
  throw Error("must be a number: US dollars for a million tokens");
}

std::string gguf_of(const Assignment& assignment) {
  const std::string& text = text_of(assignment);
  return text.starts_with("hf:") ? text : path_from(text, assignment);
}

/// The NAME of `models.NAME.key`.
std::string profile_in(const std::string& key) {
  const size_t end = key.rfind('.');
  if (end <= profiles_section.size()) throw Error("is not a setting. A profile is [models.NAME].");
  std::string name = key.substr(profiles_section.size(), end - profiles_section.size());
  if (name == "default") throw Error("is not a setting. The default model is [model].");
  if (name.find(':') != std::string::npos) throw Error("has a colon in the name of its profile");
  return name;
}

/// Returns the scheme, host and port, or an empty string if the settings name no server.
std::string server_of(const Model& model) {
  if (model.base_url.empty() && !model.api) return "";
  if (model.base_url.empty())
    return model.api == Api::anthropic ? "https://api.anthropic.com" : "https://api.openai.com";
  const size_t host = model.base_url.find("//") + 2;
  return lower_case(model.base_url.substr(0, model.base_url.find('/', host)));
}

/// A profile that names no server has that of `[model]`, unless its own name stands for one.
std::string server_of_profile(const Config& config, const std::string& name) {
  const Model& profile = config.profiles.at(name);
  const bool has_own = !server_of(profile).empty() || !profile.gguf.empty() || name == "local" ||
                       is_known_server(name);
  return server_of(has_own ? profile : config.model);
}

/// A key that the latest source has assigned has a new origin.
bool is_from_earlier_source(const std::string& key, const Config& config, const Config& before) {
  return before.origins.contains(key) && before.origins.at(key) == config.origins.at(key);
}

void drop_earlier_prices(Model& model, const Config& config, const Config& before) {
  for (const auto& [name, field] : {std::pair{".price_input", &Model::price_input},
                                    {".price_output", &Model::price_output},
                                    {".price_cache_read", &Model::price_cache_read},
                                    {".price_cache_write", &Model::price_cache_write}}) {
    if (is_from_earlier_source(model.section + name, config, before)) (model.*field).reset();
  }
}

/// Returns whether there were any.
bool drop_earlier_credentials(Model& model, Config& config, const Config& before) {
  bool has_dropped = false;
  const auto drops = [&](const std::string& name) {
    const bool is_earlier = is_from_earlier_source(model.section + "." + name, config, before);
    has_dropped = has_dropped || is_earlier;
    return is_earlier;
  };
  if (!model.api_key_env.empty() && drops("api_key_env"))
    config.unused_key_variables.push_back(std::exchange(model.api_key_env, ""));
  if (!model.api_key_command.empty() && drops("api_key_command")) model.api_key_command.clear();
  if (!model.api_key_header.empty() && drops("api_key_header")) model.api_key_header.clear();
  std::erase_if(model.headers, [&](const auto& each) { return drops("headers." + each.first); });
  std::erase_if(model.headers_env, [&](const auto& each) {
    config.unused_key_variables.push_back(each.second);
    return drops("headers_env." + each.first);
  });
  return has_dropped;
}

void check_model(const Model& model, const Config& config) {
  if (!model.api_key_env.empty() && !model.api_key_command.empty()) {
    throw Error("{}: [{}] has both api_key_env and api_key_command. Keep one.",
                config.origins.at(model.section + ".api_key_command"), model.section);
  }
  const bool has_price =
      model.price_input || model.price_output || model.price_cache_read || model.price_cache_write;
  if (has_price && !(model.price_input && model.price_output))
    throw Error("[{}] has a price, so it needs both price_input and price_output.", model.section);
}

}  // namespace

std::vector<Setting> model_settings() {
  return {model_setting("model.api", &Model::api, api_of),
          model_change("model.base_url", assign_address),
          model_setting("model.name", &Model::name, text_of),
          model_setting("model.api_key_env", &Model::api_key_env, text_of),
          model_setting("model.api_key_command", &Model::api_key_command, text_of),
          model_setting("model.api_key_lifetime_s", &Model::api_key_lifetime, key_lifetime_of),
          model_setting("model.api_key_header", &Model::api_key_header, header_name_of),
          header_table("model.headers", &Model::headers),
          header_table("model.headers_env", &Model::headers_env),
          model_setting("model.context", &Model::context, limit_of),
          model_setting("model.max_tokens", &Model::max_tokens, limit_of),
          model_setting("model.effort", &Model::effort, text_of),
          model_setting("model.price_input", &Model::price_input, price_of),
          model_setting("model.price_output", &Model::price_output, price_of),
          model_setting("model.price_cache_read", &Model::price_cache_read, price_of),
          model_setting("model.price_cache_write", &Model::price_cache_write, price_of),
          model_setting("model.gguf", &Model::gguf, gguf_of),
          model_setting("model.server_args", &Model::server_args, list_of)};
}

bool assign_to_model(Config& config, const std::string& key, Assignment assignment) {
  const std::string parent = key.substr(0, key.rfind('.'));
  const bool is_of_profile = key.starts_with(profiles_section);
  // The first test tells a table of headers from a profile that is named "headers".
  const bool is_header = parent.rfind('.') != profiles_section.size() - 1 &&
                         (parent.ends_with(".headers") || parent.ends_with(".headers_env"));
  const std::string& setting = is_header ? parent : key;
  if (is_header) assignment.entry = key.substr(parent.size() + 1);
  if (is_of_profile) assignment.profile = profile_in(setting);
  const std::string name = is_of_profile ? "model" + setting.substr(setting.rfind('.')) : setting;
  if (!find_setting(name).assign(config, assignment)) return false;
  // A header's name has no case, so its origin is found under one spelling.
  if (is_header) config.origins[parent + "." + lower_case(assignment.entry)] = assignment.origin;
  return true;
}

bool is_known_server(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"anthropic", "openai", "ollama", "llama.cpp", "lmstudio"});
  return std::ranges::count(names, name) > 0;
}

void set_address(Model& model, const std::string& url) {
  const std::string sent = url.substr(0, url.find('#'));
  const size_t mark = sent.find('?');
  model.query = mark == std::string::npos ? "" : sent.substr(mark + 1);
  model.base_url = sent.substr(0, mark);
  model.base_url.erase(model.base_url.find_last_not_of('/') + 1);
}

bool is_custom_header_name(std::string_view name) {
  const auto is_allowed = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_';
  };
  // These say where a request ends, and which server of a shared address gets it.
  constexpr auto reserved =
      std::to_array<std::string_view>({"content-length", "transfer-encoding", "host"});
  return !name.empty() && std::ranges::all_of(name, is_allowed) &&
         std::ranges::count(reserved, lower_case(name)) == 0;
}

void drop_settings_of_replaced_models(Config& config, const Config& before) {
  const auto drop = [&](Model& model, const Model& earlier, const std::string& server,
                        const std::string& earlier_server) {
    const bool has_moved = !earlier_server.empty() && earlier_server != server;
    if (has_moved || (!earlier.name.empty() && earlier.name != model.name))
      drop_earlier_prices(model, config, before);
    if (!has_moved || !drop_earlier_credentials(model, config, before)) return;
    config.warnings.push_back(fmt::format(
        "[{}] has been given another server, so the key and headers of the earlier one are not "
        "sent. Set them where you set the new server.",
        model.section));
  };
  drop(config.model, before.model, server_of(config.model), server_of(before.model));
  for (const auto& [name, earlier] : before.profiles) {
    drop(config.profiles.at(name), earlier, server_of_profile(config, name),
         server_of_profile(before, name));
  }
}

void read_model_variables(Config& config, const sandbox::Environment& environment) {
  const auto secret_in = [&](const std::string& name) {
    const auto found = environment.find(name);
    std::string value(found != environment.end() ? trim(found->second) : "");
    if (!value.empty()) config.secret_variables[name] = value;
    return value;
  };
  const auto finish = [&](Model& model) {
    check_model(model, config);
    model.api_key = secret_in(model.api_key_env);
    model.api_key_source =
        model.api_key_command.empty() ? model.api_key_env : model.section + ".api_key_command";
    for (const auto& [header, variable] : model.headers_env) {
      model.headers[header] = secret_in(variable);
    }
  };
  // A session can switch to either vendor at any time.
  for (const char* name : {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
                           "OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS"}) {
    secret_in(name);
  }
  std::ranges::for_each(config.unused_key_variables, secret_in);
  finish(config.model);
  if (std::string key = secret_in("GALLEY_API_KEY"); !key.empty()) {
    config.model.api_key = std::move(key);
    config.model.api_key_source = "GALLEY_API_KEY";
    config.model.api_key_command.clear();
  }
  for (auto& [name, profile] : config.profiles) {
    finish(profile);
  }
}

}  // namespace galley::config
