#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/hosts.hpp"

namespace galley::config {

/// One of the user's variables that may hold an API key.
struct KeyVariable {
  std::string name;
  /// The provider takes the key in this header. If it is empty, that is the one that the guest
  /// uses.
  std::string header;
};

/// An API key that Galley adds to a guest's requests, so that the guest never has it.
struct GuestKey {
  /// The first of these that has a value is used.
  std::vector<KeyVariable> variables;
  /// The key goes to the first that has a value: `base_url`, one of `base_url_settings`,
  /// `base_url_variable` or `default_base_url`.
  std::string base_url;
  /// Each is a JSON pointer into the user's own settings for the guest. `{provider}` in one stands
  /// for the value at `provider_setting`.
  std::vector<std::string> base_url_settings;
  std::string base_url_variable;
  std::string default_base_url;
  /// The guest adds this to the proxy's address, so it is taken off the end of the base URL.
  std::string base_url_suffix;
  /// The user's settings may choose another provider than `default_provider` here, whose key is in
  /// the variable that `variable_setting` names.
  std::string provider_setting;
  std::string default_provider;
  std::string variable_setting;
  /// These settings may hold the key itself, and a table of variables that replace the user's.
  std::string value_setting;
  std::string environment_setting;
  /// This variable holds more headers for the provider, one a line.
  std::string headers_variable;
  /// These three point the guest at the proxy. `{url}` stands for its address, and in `env`
  /// `{token}` for what the guest sends in place of the key. JSON objects for one variable are
  /// merged.
  std::map<std::string, std::string> env;
  std::vector<std::string> terminal_arguments;
  /// A JSON object, like `GuestFiles::forced_settings`.
  std::string forced_settings;
};

/// What comes along from the user's own folder for a guest. Paths may start with `~` or `$NAME`.
struct GuestFiles {
  /// The first that needs no unset variable is the user's folder.
  std::vector<std::string> folders;
  /// These folders hold the user's logins and history, and are hidden like the user's folder.
  std::vector<std::string> other_folders;
  /// The copies go into this folder of the guest's home.
  std::string target;
  /// These files are JSON or TOML, and are copied without their credentials.
  std::vector<std::string> settings;
  /// These files and folders hold instructions, skills and the like.
  std::vector<std::string> documents;
  /// Several agents read `skills` in this folder, which join the guest's own.
  std::string shared_folder;
  /// Lower-case globs of the dotted names of further settings that are left behind.
  std::vector<std::string> dropped_settings;
  /// A JSON object that is merged into the first of `settings` at each start.
  std::string forced_settings;
  /// This file of the guest's home exists once it has logged in.
  std::string login;
};

/// Another coding agent, which Galley runs in the sandbox: a preset, or one of `[agents.NAME]`.
struct Guest {
  std::string name;
  /// What the user is shown, such as "Claude Code".
  std::string title;
  /// Starts it as an ACP agent.
  std::vector<std::string> command;
  /// Starts it with its own terminal interface.
  std::vector<std::string> terminal_command;
  std::vector<sandbox::HostPattern> hosts;
  /// In a value, `{home}` stands for the guest's own home.
  std::map<std::string, std::string> env;
  /// The id of the guest's own ACP mode that each session starts in. It may be empty.
  std::string mode;
  /// The guest reads these paths too.
  std::vector<std::string> readable;
  std::vector<GuestKey> keys;
  bool uses_keys = true;
  GuestFiles files;
  bool imports_files = true;
  /// These shell commands install the programs of `command` and `terminal_command`.
  std::string install_command;
  std::string terminal_install_command;
  /// Says how to log in, as the end of a sentence that starts with "To log in, ".
  std::string login_advice;
  /// The oldest major version of Node that runs the guest, if that is a script for Node.
  int oldest_node = 0;
};

/// Returns the guests that need no settings, by name.
std::map<std::string, Guest> guest_presets();

/// A choice of model that names a guest, as `agent:NAME` or `agent:NAME:MODEL`.
struct GuestChoice {
  Guest guest;
  /// Empty for the guest's own default.
  std::string model;
};

inline constexpr std::string_view guest_choice_prefix = "agent:";

/// Returns nothing if the choice is one for Galley's own agent.
std::optional<GuestChoice> find_guest(const std::map<std::string, Guest>& guests,
                                      std::string_view choice);

}  // namespace galley::config
