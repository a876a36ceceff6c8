#include "guest/launch/keys.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "config/saved_keys.hpp"
#include "galley/sandbox/error.hpp"
#include "guest/launch/settings_file.hpp"
#include "http/client.hpp"

namespace galley::guest {
namespace {

/// Claude's subscriptions have tokens of this form, which only Claude Code itself may send.
constexpr std::string_view subscription_token_prefix = "sk-ant-oat";

class ProviderFinder {
 public:
  ProviderFinder(const config::GuestKey& rule, const Json& settings,
                 const sandbox::Environment& environment)
      : rule_(rule), settings_(settings), environment_(environment) {
    provider_name_ = setting(rule.provider_setting);
    if (provider_name_.empty()) provider_name_ = rule.default_provider;
  }

  Provider find(const config::Guest& guest) const {
    Provider provider{.rule = &rule_};
    find_address(provider);
    if (guest.uses_keys) find_key(provider);
    std::string& key = provider.server.key;
    if (key.starts_with(subscription_token_prefix)) {
      provider.remark = fmt::format(
          "{} holds a subscription's token, which Galley never passes on.", provider.key_source);
      key.clear();
    }
    if (!key.empty() && provider.server.base_url.empty()) {
      if (is_other_provider()) return {.rule = &rule_};
      throw Error("[agents.{}] needs a base_url, since {} is not set.", guest.name,
                  rule_.base_url_variable);
    }
    if (key.find_first_of("\r\n") != std::string::npos)
      throw Error("{} has more than one line.", provider.key_source);
    for (const std::string& line : split(variable(rule_.headers_variable), '\n')) {
      if (line.find(':') != std::string::npos && !is_other_provider())
        provider.server.headers.emplace_back(trim(line));
    }
    return provider;
  }

 private:
  bool is_other_provider() const { return provider_name_ != rule_.default_provider; }

  std::string setting(std::string pointer) const {
    constexpr std::string_view mark = "{provider}";
    if (const size_t at = pointer.find(mark); at != std::string::npos)
      pointer.replace(at, mark.size(), provider_name_);
    try {
      return std::string(trim(settings_.at(Json::json_pointer(pointer)).get<std::string>()));
    } catch (const Json::exception&) {
      return "";
    }
  }

  std::string variable(const std::string& name) const {
    std::string value =
        rule_.environment_setting.empty() ? "" : setting(rule_.environment_setting + "/" + name);
    const auto found = environment_.find(name);
    if (value.empty() && found != environment_.end()) value = trim(found->second);
    return value;
  }

  /// opencode writes a reference to a variable as `{env:NAME}`, and one to a file in braces too.
  std::string resolved(const std::string& text) const {
    constexpr std::string_view start = "{env:";
    if (!text.starts_with('{')) return text;
    return text.starts_with(start)
               ? variable(text.substr(start.size(), text.size() - start.size() - 1))
               : "";
  }

  void find_address(Provider& provider) const {
    std::string url = rule_.base_url;
    for (const std::string& pointer : rule_.base_url_settings) {
      if (url.empty()) url = resolved(setting(pointer));
    }
    if (url.empty() && !is_other_provider()) url = variable(rule_.base_url_variable);
    provider.is_gateway = !url.empty();
    if (url.empty() && !is_other_provider()) url = rule_.default_base_url;
    if (url.empty()) return;
    try {
      std::ignore = http::destination_of(url);
    } catch (const Error&) {
      throw Error("{}, or the setting that replaces it, is not an http or https URL.",
                  rule_.base_url_variable);
    }
    url.erase(url.find_last_not_of('/') + 1);
    if (url.ends_with(rule_.base_url_suffix)) url.resize(url.size() - rule_.base_url_suffix.size());
    provider.server.base_url = url;
  }

  void find_key(Provider& provider) const {
    http::KeyedServer& server = provider.server;
    if (const std::string value = setting(rule_.value_setting); !value.empty()) {
      server.key = resolved(value);
      provider.key_source = "its own settings";
      return;
    }
    std::vector<config::KeyVariable> variables = rule_.variables;
    // One provider's key must not go to another.
    if (is_other_provider() && !rule_.variable_setting.empty())
      variables = {config::KeyVariable{setting(rule_.variable_setting)}};
    for (const auto& [name, header] : variables) {
      if (variable(name).empty()) continue;
      server.key = variable(name);
      server.key_header = header;
      provider.key_source = visible_line(name);
      return;
    }
  }

  const config::GuestKey& rule_;
  const Json& settings_;
  const sandbox::Environment& environment_;
  std::string provider_name_;
};

}  // namespace

std::vector<Provider> find_providers(const config::Guest& guest, const sandbox::UserFolders& user) {
  const Json settings = guest.imports_files ? read_user_settings(guest.files) : Json::object();
  const sandbox::Environment environment =
      config::with_saved_keys(sandbox::current_environment(), user);
  std::vector<Provider> providers;
  providers.reserve(guest.keys.size());
  for (const config::GuestKey& rule : guest.keys) {
    providers.push_back(ProviderFinder(rule, settings, environment).find(guest));
  }
  return providers;
}

}  // namespace galley::guest
