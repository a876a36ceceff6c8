#pragma once

#include <functional>
#include <variant>

#include "config/types.hpp"

namespace galley::config {

/// A value of one of the types that settings have. Anything else is `monostate`.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                           std::vector<std::string>, std::vector<std::int64_t>>;

/// One value on its way into the configuration.
struct Assignment {
  Value value;
  /// Relative paths start from this folder. If it is empty, they are refused.
  std::string folder;
  /// This is false for an untrusted project file, which can only make settings stricter.
  bool may_loosen = true;
  /// Says where the value came from, such as a file and line.
  std::string origin;
  /// For a list, this has the origin of each item.
  std::vector<std::string> item_origins;
  const Sources* sources = nullptr;
  /// A model's setting is for this profile, or for `[model]` if it is empty.
  std::string profile;
  /// In a model's table of headers, this is the header's name.
  std::string entry;
};

/// A fault in one item of a list, which may be on a later line than its key.
class ItemError : public std::runtime_error {
 public:
  ItemError(std::string origin, const std::string& message)
      : std::runtime_error(message), origin_(std::move(origin)) {}
  const std::string& origin() const { return origin_; }

 private:
  std::string origin_;
};

struct Setting {
  /// The key has the form `section.name`.
  std::string_view key;
  /// Returns false, changing nothing, if the value would loosen the setting without `may_loosen`.
  /// Throws for an invalid value.
  std::function<bool(Config&, const Assignment&)> assign;
};

/// These four return the value as one type, or throw an error that says what was expected.
const std::string& text_of(const Assignment& assignment);
const std::vector<std::string>& list_of(const Assignment& assignment);
bool flag_of(const Assignment& assignment);
policy::Permission permission_of(const Assignment& assignment);

/// Returns an absolute path, with its links resolved.
std::string path_from(const std::string& text, const Assignment& assignment);
/// Reads a program and its arguments, in which a leading `~/` is the home folder.
std::vector<std::string> command_of(const Assignment& assignment);
/// Reads a time limit that cannot be turned off.
std::chrono::seconds seconds_of(const Assignment& assignment);
/// Reads a list of rules, and names the one that is wrong.
std::vector<policy::Rule> rules_of(const Assignment& assignment, policy::Verdict verdict);
/// Throws unless the user may give this name to a server, a category or a hook.
void check_name(const std::string& name);

size_t edit_distance(std::string_view left, std::string_view right);

/// Throws for an unknown key, naming the nearest known one.
const Setting& find_setting(std::string_view key);

/// The keys in these sections hold a name of the user's choosing.
inline constexpr std::string_view profiles_section = "models.";
inline constexpr std::string_view mcp_section = "mcp.";
inline constexpr std::string_view categories_section = "categories.";
inline constexpr std::string_view environments_section = "environments.";
inline constexpr std::string_view hooks_section = "hooks.";
inline constexpr std::string_view checks_section = "checks.";
inline constexpr std::string_view guests_section = "agents.";
inline constexpr std::string_view lsp_section = "lsp.";

/// These work like `Setting::assign`, and take the key without its section.
bool assign_to_server(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_guest(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_lsp(Config& config, std::string_view key, const Assignment& assignment);
bool assign_category(Config& config, const std::string& name, const Assignment& assignment);
bool assign_to_environment(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_hook(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_check(Config& config, std::string_view key, const Assignment& assignment);

/// Throws for a check without a command, and drops those that are turned off.
void finish_checks(Config& config);
/// Records the variables that environments take secrets from, so that no command inherits them.
void finish_environments(Config& config, const sandbox::Environment& variables);
/// Throws for a hook whose keys are missing or do not fit together.
void check_hooks(const Config& config);
/// Throws for a language server that lacks a command or extensions.
void check_language_servers(const Config& config);
/// Throws for an agent whose settings do not fit together, and records its key as a secret.
void finish_guests(Config& config, const sandbox::Environment& environment);
/// Checks what only the whole configuration shows, and reads the servers' variables.
void finish_servers(Config& config, const sandbox::Environment& environment);

}  // namespace galley::config
