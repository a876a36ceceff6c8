#include "guest/launch/launch.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "galley/protocol/json.hpp"
#include "guest/launch/home.hpp"
#include "guest/launch/user_paths.hpp"
#include "http/client.hpp"

namespace galley::guest {
namespace {

/// Several keys, and the user, may each have a part of the JSON settings in one variable.
std::string merged_value(const std::string& earlier, const std::string& later) {
  Json object = Json::parse(earlier, nullptr, false);
  const Json patch = Json::parse(later, nullptr, false);
  if (!object.is_object() || !patch.is_object()) return later;
  object.merge_patch(patch);
  return dump_json(object);
}

HomeImport import_for(workspace::Runtime& runtime, const std::string& home_in_sandbox,
                      const std::vector<Provider>& providers) {
  HomeImport import{.home_in_sandbox = home_in_sandbox, .hidden = runtime.user().secrets()};
  std::ranges::copy(runtime.config()->sandbox.hide, std::back_inserter(import.hidden));
  for (const secrets::Secret& secret : runtime.secrets()) {
    import.keys.push_back(secret.value);
  }
  for (const Provider& provider : providers) {
    if (provider.server.key.empty()) continue;
    import.keys.push_back(provider.server.key);
    if (!provider.rule->forced_settings.empty())
      import.forced_settings.push_back(provider.rule->forced_settings);
  }
  return import;
}

/// A guest's own sandbox is turned off, so without Galley's nothing would hold it back.
void require_sandbox(const workspace::Setup& setup, const config::Guest& guest) {
  if (setup.protection() != policy::Protection::missing) return;
  throw Error(
      "{} needs a sandbox, and none works here. Nothing was run. galley doctor names the fix.",
      guest.title);
}

/// A program that this computer lacks may be in the image of a container or a VM.
Program program_of(const workspace::Setup& setup, const config::Guest& guest, Interface interface) {
  const std::vector<std::string>& words =
      interface == Interface::acp ? guest.command : guest.terminal_command;
  if (setup.machine.empty() || words.empty() || is_installed(guest, interface))
    return find_installed(guest, interface);
  return {.path = words.front(), .arguments = words};
}

}  // namespace

void require_launchable(const workspace::Setup& setup, const config::Guest& guest,
                        Interface interface) {
  std::ignore = program_of(setup, guest, interface);
  require_sandbox(setup, guest);
}

Launch::Launch(workspace::Runtime& runtime, const config::Guest& guest, Interface interface,
               const std::string& folder, sandbox::Access access) {
  const Program program = program_of(runtime.setup(), guest, interface);
  require_sandbox(runtime.setup(), guest);
  if (access == sandbox::Access::read_only && !runtime.sandbox().is_confined())
    throw Error("{} was not run, since only a sandbox can keep it from writing, and that is off.",
                guest.title);
  const std::vector<Provider> providers = find_providers(guest, runtime.user());
  const std::string home = runtime.sandbox().exclusive_folder_path(home_of(guest, runtime.user()));
  notices_ = prepare_home(guest, runtime.user(), import_for(runtime, home, providers));

  command_ = {.arguments = program.arguments, .folder = folder, .access = access, .timeout = {}};
  if (folder.empty()) command_.folder = home;
  command_.acts_unasked = true;
  command_.reach.readable = program.readable;
  std::ranges::copy(guest.readable, std::back_inserter(command_.reach.readable));
  std::vector<std::string> needed = runtime.sandbox().settings_context().roots;
  std::ranges::copy(command_.reach.readable, std::back_inserter(needed));
  command_.exclusive = {.folder = home_of(guest, runtime.user()),
                        .hosts = guest.hosts,
                        .hidden = paths_to_close(guest.files, needed)};
  for (const auto& [name, value] : guest.env) {
    command_.variables[name] = boost::replace_all_copy(value, "{home}", home);
  }

  for (const Provider& provider : providers) {
    if (!provider.remark.empty()) notices_.push_back(provider.remark);
    if (provider.server.key.empty()) {
      use_gateway(provider);
      continue;
    }
    use_key(provider, interface);
    if (!has_login(guest, runtime.user())) continue;
    notices_.push_back(
        fmt::format("{} has a login, but is given the API key from {}. To use the login, set "
                    "use_key = false under [agents.{}].",
                    guest.title, provider.key_source, guest.name));
  }
}

void Launch::use_key(const Provider& provider, Interface interface) {
  const http::KeyProxy& proxy = proxies_.emplace_back(provider.server);
  const std::string url = fmt::format("http://127.0.0.1:{}", proxy.port());
  command_.reach.ports.push_back(proxy.port());
  for (const auto& [name, value] : provider.rule->env) {
    const std::string filled = boost::replace_all_copy(boost::replace_all_copy(value, "{url}", url),
                                                       "{token}", proxy.token());
    command_.variables[name] = merged_value(command_.variables[name], filled);
  }
  if (interface != Interface::terminal) return;
  // The token is never an argument, since under Landlock other commands can read those.
  for (const std::string& word : provider.rule->terminal_arguments) {
    command_.arguments.push_back(boost::replace_all_copy(word, "{url}", url));
  }
}

/// Without a key, the guest reaches the user's gateway itself.
void Launch::use_gateway(const Provider& provider) {
  if (!provider.is_gateway) return;
  const std::string& url = provider.server.base_url;
  command_.exclusive.hosts.push_back({.base = http::destination_of(url)});
  const std::string& variable = provider.rule->base_url_variable;
  if (!provider.rule->env.contains(variable)) return;
  std::string plain_url = http::printable_url(url);
  plain_url.erase(plain_url.find_last_not_of('/') + 1);
  command_.variables[variable] = plain_url;
}

}  // namespace galley::guest
