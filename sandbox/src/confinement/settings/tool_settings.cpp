#include "galley/sandbox/tool_settings.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "ascii.hpp"
#include "confinement/settings/credentials.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t settings_size_limit = size_t{1} << 20;

/// The names are without punctuation, in which tools differ.
constexpr std::array<std::string_view, 13> proxy_setting_names = {
    "proxy",          "httpproxy",      "httpsproxy",      "allproxy",      "noproxy",
    "proxyhost",      "proxyport",      "proxyuser",       "proxypassword", "nonproxyhosts",
    "socksproxyhost", "socksproxyport", "usesystemproxies"};

bool is_proxy_name(std::string_view name) {
  std::string letters = ascii_lower(name.substr(name.rfind('.') + 1));
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return std::ranges::count(proxy_setting_names, letters) > 0;
}

/// Removes the words such as `-Dhttp.proxyHost=...` from a JVM's options.
std::string without_proxy_options(std::string text) {
  for (size_t at = text.find("-D"); at != std::string::npos; at = text.find("-D", at)) {
    const std::string word = text.substr(at, text.find_first_of(" \t\n", at) - at);
    const size_t equals = word.find('=');
    if (equals != std::string::npos && is_proxy_name(word.substr(2, equals - 2))) {
      text.erase(at, word.size());
    } else {
      at += word.size();
    }
  }
  return text;
}

std::string group_of(const SettingKey& key) {
  return key.size() >= 2 ? ascii_lower(key[key.size() - 2]) : "";
}

/// npm and Yarn write `//host/path`, git a URL, Composer a bare host, and Bundler `BUNDLE_A__B`.
std::vector<std::string> hosts_in_key(const SettingKey& key) {
  for (const std::string& name : key) {
    auto hosts = hosts_of_urls(name.starts_with("//") ? ":" + name : name);
    if (!hosts.empty()) return hosts;
  }
  std::string host = ascii_lower(key.back());
  if (host.starts_with("bundle_") && host.find("__") != std::string::npos) {
    host.erase(0, host.find('_') + 1);
    for (size_t at = host.find("__"); at != std::string::npos; at = host.find("__")) {
      const bool is_dash = host.compare(at, 3, "___") == 0;
      host.replace(at, is_dash ? 3 : 2, is_dash ? "-" : ".");
    }
    return {host};
  }
  for (const std::string& name : key | std::views::drop(1)) {
    if (name.find('.') != std::string::npos && !is_secret_name(name)) return {ascii_lower(name)};
  }
  return {};
}

std::string with_home_expanded(std::string_view path, const std::string& home) {
  for (const std::string_view mark :
       {"~/", "$HOME/", "${HOME}/", "${env.HOME}/", "${user.home}/"}) {
    if (path.starts_with(mark)) return join(home, path.substr(mark.size()));
  }
  return std::string(path);
}

/// A file of certificates may have a key too, which no name gives away.
bool holds_private_key(const std::string& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return false;
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const std::string start = file ? file.read(settings_size_limit) : "";
  // A program may only mention keys.
  return start.find('\0') == std::string::npos &&
         start.find("PRIVATE KEY-----") != std::string::npos;
}

template <typename Item>
void append_new(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

}  // namespace

void ToolSettings::add(const ToolSettings& more) {
  append_new(stand_ins, more.stand_ins);
  append_new(secrets, more.secrets);
  append_new(readable, more.readable);
  append_new(problems, more.problems);
  std::ranges::copy(more.credential_files, std::back_inserter(credential_files));
}

void ToolSettings::apply_to(Rules& rules) const {
  append_new(rules.stand_ins, stand_ins);
  append_new(rules.reach.readable, readable);
}

SettingsContext SettingsContext::of(const Policy& policy) {
  if (!policy.home) {
    SettingsContext context{.home = "/nonexistent", .roots = policy.roots, .has_home = false};
    if (policy.environment.contains("PATH"))
      context.environment["PATH"] = policy.environment.at("PATH");
    return context;
  }
  return {.home = policy.user.home,
          .roots = policy.roots,
          .environment = without_secrets(policy.environment, policy.rules.env_pass),
          .keeps_proxies = policy.rules.network == Openness::open && !policy.machine};
}

std::string SettingsContext::path_in(const std::string& variable) const {
  const auto found = environment.find(variable);
  if (found == environment.end()) return "";
  std::string path = with_home_expanded(found->second, home);
  if (!path.starts_with('/')) return "";
  path = std::filesystem::path(path).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  // HOME may lead to the home folder through a link.
  const auto spelled = environment.find("HOME");
  if (spelled != environment.end() && spelled->second.size() > 1 &&
      is_within(path, spelled->second))
    return join(home, relative_to(path, spelled->second));
  return path;
}

std::string SettingsContext::config_folder() const {
  const std::string folder = path_in("XDG_CONFIG_HOME");
  return folder.empty() ? join(home, ".config") : folder;
}

SettingsFilter::SettingsFilter(const SettingsContext& context, std::string path, std::string tool,
                               std::span<const SettingRule> rules)
    : context_(context), rules_(rules), file_{.path = std::move(path), .tool = std::move(tool)} {}

SettingRole SettingsFilter::role_of(const SettingKey& key) const {
  const std::string dotted = ascii_lower(fmt::format("{}", fmt::join(key, ".")));
  for (const SettingRule& rule : rules_) {
    if (::fnmatch(rule.pattern, dotted.c_str(), 0) == 0) return rule.role;
  }
  if (key.empty()) return SettingRole::plain;
  // npm puts a registry or a scope before the name.
  const std::string_view name = std::string_view(key.back()).substr(key.back().rfind(':') + 1);
  if (is_proxy_name(name)) return SettingRole::proxy;
  return is_secret_name(name) ? SettingRole::secret : SettingRole::plain;
}

std::optional<std::string> SettingsFilter::filter(const SettingKey& key, std::string_view value) {
  switch (role_of(key)) {
    case SettingRole::plain:
      return filter_plain(key, value);
    case SettingRole::secret:
      return filter_secret(key, value);
    case SettingRole::credential_source:
      if (value.empty()) return "";
      without_credentials(value);
      note_credential(key);
      return std::nullopt;
    case SettingRole::proxy:
      return filter_proxy(key, value);
    case SettingRole::needed_path:
      return filter_path(filter_plain(key, value));
    case SettingRole::moved_cache:
      break;
  }
  return std::nullopt;
}

std::string SettingsFilter::without_credentials(std::string_view text) {
  CleanedText cleaned = remove_credentials(text, context_.environment);
  for (const std::string& secret : cleaned.secrets) {
    add_secret(secret);
  }
  has_credentials_ = has_credentials_ || cleaned.text != text;
  file_.hosts.merge(cleaned.hosts);
  file_.variables.merge(cleaned.variables);
  return std::move(cleaned.text);
}

void SettingsFilter::add_secret(std::string_view value, const std::string& host) {
  if (value.empty()) return;
  has_credentials_ = true;
  append_new(found_.secrets, {std::string(value)});
  if (!host.empty()) file_.hosts.insert(ascii_lower(host));
}

std::string SettingsFilter::filter_plain(const SettingKey& key, std::string_view value) {
  std::string text = without_credentials(value);
  for (const std::string& host : hosts_of_urls(text)) {
    hosts_by_group_.emplace(group_of(key), host);
  }
  return context_.keeps_proxies ? text : without_proxy_options(std::move(text));
}

std::optional<std::string> SettingsFilter::filter_secret(const SettingKey& key,
                                                         std::string_view value) {
  const std::string lower = ascii_lower(value);
  // Java's trust stores all have that password, and cannot be read without it.
  if (lower.empty() || lower == "true" || lower == "false" || lower == "changeit")
    return std::string(value);
  // A header's value ends with its secret, as in `Bearer ...`.
  const std::string_view last_word = value.substr(value.rfind(' ') + 1);
  const bool is_header = lower.starts_with("bearer ") || lower.starts_with("basic ") ||
                         value.find(": ") != std::string_view::npos;
  const std::string_view secret = is_header ? last_word : value;
  const std::string variable = referenced_variable(secret);
  if (context_.environment.contains(variable)) return std::string(value);
  if (variable.empty()) {
    add_secret(secret);
    // Bundler and Yarn write `user:password`.
    if (secret.find(':') != std::string_view::npos && secret.find('/') == std::string_view::npos)
      add_secret(secret.substr(secret.find(':') + 1));
  } else {
    file_.variables.insert(variable);
  }
  note_credential(key);
  return std::nullopt;
}

/// A proxy's password is no registry's, so opening the file for it would not help.
std::optional<std::string> SettingsFilter::filter_proxy(const SettingKey& key,
                                                        std::string_view value) {
  if (is_secret_name(key.back())) {
    if (!value.empty()) append_new(found_.secrets, {std::string(value)});
    return std::nullopt;
  }
  const std::string scheme = value.find("://") == std::string_view::npos ? "http://" : "";
  const CleanedText cleaned = remove_credentials(scheme + std::string(value), context_.environment);
  append_new(found_.secrets, cleaned.secrets);
  if (context_.keeps_proxies)
    return cleaned.text.substr(std::min(scheme.size(), cleaned.text.size()));
  has_dropped_proxy_ = true;
  return std::nullopt;
}

/// The path is spelled out, since `~` may be another folder for commands, and links may be absent.
std::string SettingsFilter::filter_path(std::string_view value) {
  std::string expanded = with_home_expanded(value, context_.home);
  if (!expanded.starts_with('/')) return expanded;
  std::string path = resolve_links(expanded);
  std::error_code missing;
  if (!std::filesystem::exists(path, missing)) {
    // Gradle lists its JDKs with commas.
    const size_t comma = value.find(',');
    if (comma == std::string_view::npos) return std::string(value);
    const std::string first = filter_path(value.substr(0, comma));
    return first + "," + filter_path(value.substr(comma + 1));
  }
  // An agent could have written a file in a root, which must not widen what it reads.
  const bool is_trusted = !is_within_any(resolve_links(file_.path), context_.roots);
  if (is_trusted && !is_within(context_.home, path) && !is_within_any(path, context_.roots) &&
      !holds_private_key(path))
    append_new(found_.readable, {path});
  return path;
}

void SettingsFilter::note_credential(const SettingKey& key) {
  has_credentials_ = true;
  const std::vector<std::string> hosts = hosts_in_key(key);
  file_.hosts.insert(hosts.begin(), hosts.end());
  groups_with_credentials_.insert(hosts.empty() || key.size() > 1 ? group_of(key) : hosts.front());
}

ToolSettings SettingsFilter::findings(std::span<const SettingsFilter> related) const {
  ToolSettings found = found_;
  if (!has_credentials_) return found;
  CredentialFile& file = found.credential_files.emplace_back(file_);
  for (const SettingsFilter& other : related) {
    for (const auto& [group, host] : other.hosts_by_group_) {
      if (groups_with_credentials_.contains(group)) file.hosts.insert(host);
    }
  }
  return found;
}

std::optional<std::string> read_settings_file(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return std::nullopt;
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text = file.read(settings_size_limit + 1);
  if (text.size() > settings_size_limit) throw Error("it is larger than 1 MiB");
  return text;
}

std::string unusable_settings_problem(const std::string& path, std::string_view cause) {
  return fmt::format(
      "Commands go without the settings in {}, since {}, so its credentials cannot be removed.",
      path, cause);
}

}  // namespace galley::sandbox
