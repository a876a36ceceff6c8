#include "acp/config_options.hpp"

#include <algorithm>
#include <set>

#include "agent/approvals/ssh_servers.hpp"
#include "galley/sandbox/error.hpp"
#include "model/offers.hpp"
#include "session/choices.hpp"

namespace galley::acp {
namespace {

constexpr const char* model_option_id = "model";
constexpr const char* environment_option_id = "environment";

ConfigOption model_option(const session::Session& session,
                          const std::vector<model::Offer>& listed) {
  ConfigOption option{model_option_id, "Model", "model", session.settings().get().model};
  const auto config = session.config();
  std::set<std::string> added;
  const auto add = [&](const model::Offer& offer) {
    if (added.insert(offer.choice).second)
      option.choices.push_back({offer.choice, offer.choice, offer.description});
  };
  std::ranges::for_each(model::configured_models(*config), add);
  std::ranges::for_each(listed, add);
  for (const session::GuestOffer& offer : session::guest_offers(*config)) {
    added.insert(offer.choice);
    const std::string name = offer.title + (offer.is_installed ? "" : " (not installed)");
    option.choices.push_back({offer.choice, name, offer.state});
  }
  if (!added.contains(option.current))
    option.choices.push_back({option.current, session::title_of_choice(*config, option.current)});
  return option;
}

ConfigOption mode_option(const session::Session& session) {
  ConfigOption option{mode_option_id, "Mode", "mode",
                      std::string(policy::info_of(session.settings().mode()).id)};
  for (const auto& [mode, id, name, description] : policy::modes) {
    if (session.is_read_only() && mode != policy::Mode::review) continue;
    option.choices.push_back({std::string(id), std::string(name), std::string(description)});
  }
  return option;
}

ConfigOption environment_option(const session::Session& session, const std::string& current) {
  // ACP leaves the categories that start with an underscore to agents.
  ConfigOption option{environment_option_id, "Environment", "_environment", current};
  option.choices.push_back({config::no_environment, "No environment"});
  const auto config = session.config();
  for (const auto& [name, environment] : config->environments) {
    option.choices.push_back({name, name, environment.description});
  }
  if (current != config::no_environment && !config->environments.contains(current))
    option.choices.push_back({current, current, "No longer configured, or not trusted"});
  return option;
}

ConfigOption category_option(const std::string& category, policy::Permission current) {
  const std::string title(policy::title_of_category(category));
  ConfigOption option{.id = category, .name = title, .current = std::string(name_of(current))};
  // Some clients show only the name of the choice.
  for (const std::string_view value : policy::permission_names) {
    option.choices.push_back({std::string(value), fmt::format("{}: {}", title, value)});
  }
  return option;
}

ConfigOption ssh_option(const std::string& name, bool is_on) {
  const std::string title = "SSH " + name;
  ConfigOption option{
      .id = std::string(ssh_option_prefix) + name, .name = title, .current = is_on ? "on" : "off"};
  option.choices = {
      {"off", title + ": off"},
      {"on", title + ": on", fmt::format("Commands can log in. {}", policy::ssh_server_warning)}};
  return option;
}

}  // namespace

std::vector<ConfigOption> options_of(const session::Session& session,
                                     const std::vector<model::Offer>& listed_models) {
  std::vector<ConfigOption> options = {mode_option(session), model_option(session, listed_models)};
  const std::string environment = session.environment();
  if (!session.config()->environments.empty() || environment != config::no_environment)
    options.push_back(environment_option(session, environment));
  const policy::Categories categories = session.settings().get().categories;
  for (const std::string& category : categories.names()) {
    options.push_back(category_option(category, categories.get(category)));
  }
  const auto config = session.config();
  for (const auto& [name, server] : config->ssh_servers) {
    options.push_back(ssh_option(name, agent::is_ssh_server_on(session.settings().get(), name)));
  }
  return options;
}

void set_option(const session::Session& session, const std::string& id, const std::string& value) {
  agent::Settings& settings = session.settings();
  if (id == model_option_id) {
    if (value.empty()) throw Error("Name a model.");
    const std::string choice = session::usable_choice(*session.config(), value);
    return settings.update([&](agent::Settings::Values& values) { values.model = choice; });
  }
  if (id == environment_option_id && !settings.get().categories.has(id))
    return session.pick_environment(value);
  if (id != mode_option_id) return settings.set_permission(id, value);
  const auto mode = policy::parse_mode(value);
  if (!mode) throw Error("There is no mode {}. Use plan, ask, draft, bypass or review.", value);
  settings.set_mode(*mode);
}

}  // namespace galley::acp
