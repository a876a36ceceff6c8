#pragma once

#include <set>
#include <span>

#include "galley/sandbox/command.hpp"

/// What the makers of stand-ins share: the sandbox's for git, and the server's for other tools.
namespace galley::sandbox {

/// One of the user's files that has a credential, which commands lack until the file is opened.
struct CredentialFile {
  std::string path;
  /// Names the tool that reads the file. It is empty if many do, as for `~/.netrc`.
  std::string tool;
  /// The credentials are for these hosts, as far as the settings tell. Each may have a port.
  std::set<std::string> hosts;
  /// The file takes credentials from these variables, which commands do not get.
  std::set<std::string> variables;
};

/// The user's tool settings, as commands get them.
struct ToolSettings {
  std::vector<StandIn> stand_ins;
  /// These values were removed.
  std::vector<std::string> secrets;
  /// The settings name these paths, and the tools need them. None is a private key.
  std::vector<std::string> readable;
  std::vector<CredentialFile> credential_files;
  /// Each tells the user of a file that commands go without, and why. None quotes the file.
  std::vector<std::string> problems;

  void add(const ToolSettings& more);
  /// Gives commands the stand-ins and the readable paths.
  void apply_to(Rules& rules) const;
};

struct SettingsContext {
  std::string home;
  std::vector<std::string> roots;
  /// These are the variables that commands get, before any path in them is translated.
  Environment environment;
  /// Commands reach the network directly, so the user's own proxies work for them.
  bool keeps_proxies = false;
  /// Without a home folder of their own, commands get only the system's settings.
  bool has_home = true;
  /// Commands run in a mirror, above which they find the real home folder's files by name.
  bool is_below_real_home = false;

  static SettingsContext of(const Policy& policy);
  /// Returns the value of a variable if that is an absolute path, and otherwise "".
  std::string path_in(const std::string& variable) const;
  std::string config_folder() const;
  bool operator==(const SettingsContext&) const = default;
};

enum class SettingRole : std::uint8_t {
  /// The setting is kept, less any credential within its value.
  plain,
  secret,
  /// The setting names a private key, or a program that gives credentials.
  credential_source,
  proxy,
  /// The setting names a file or folder that the tool reads.
  needed_path,
  /// The setting moves a folder that the tool writes. It is dropped, since commands can write the
  /// usual folder and not this one.
  moved_cache,
};

/// Gives a role to the settings whose dotted names match a lower-case glob.
struct SettingRule {
  const char* pattern;
  SettingRole role;
};

/// The names that lead to a setting, from the outermost.
using SettingKey = std::vector<std::string>;

/// Decides, setting by setting, what goes into the stand-in for one file, and records the rest. The
/// first rule that matches gives a setting its role. With none, its name does.
class SettingsFilter {
 public:
  /// The context and the rules must outlive the filter.
  SettingsFilter(const SettingsContext& context, std::string path, std::string tool,
                 std::span<const SettingRule> rules);

  SettingRole role_of(const SettingKey& key) const;
  /// Returns the value for the stand-in, or nothing if the setting is left out.
  std::optional<std::string> filter(const SettingKey& key, std::string_view value);
  /// Removes the credentials in URLs and the like, from text that may be a name or a command.
  std::string without_credentials(std::string_view text);
  void add_secret(std::string_view value, const std::string& host = "");

  /// Whether the real file would show commands a secret, or send them to a proxy.
  bool needs_stand_in() const { return !found_.secrets.empty() || has_dropped_proxy_; }
  /// Returns all but the stand-in. One file may name the registry that another has the token for,
  /// so `related` are the filters of all of the tool's files.
  ToolSettings findings(std::span<const SettingsFilter> related) const;

 private:
  std::string filter_plain(const SettingKey& key, std::string_view value);
  std::optional<std::string> filter_secret(const SettingKey& key, std::string_view value);
  std::optional<std::string> filter_proxy(const SettingKey& key, std::string_view value);
  std::string filter_path(std::string_view value);
  void note_credential(const SettingKey& key);

  const SettingsContext& context_;
  std::span<const SettingRule> rules_;
  CredentialFile file_;
  ToolSettings found_;
  bool has_credentials_ = false;
  bool has_dropped_proxy_ = false;
  /// A setting's _group_ is the name just above it, such as a registry's or a server's.
  std::set<std::string> groups_with_credentials_;
  std::multimap<std::string, std::string> hosts_by_group_;
};

/// Whether a setting or a variable of this name holds a secret, as `nexusPass` or `_authToken` do.
bool is_secret_name(std::string_view name);

/// Reads a file of settings through any links. Returns nothing if there is no regular file, or none
/// that this user may read. Throws if it is too large to be one.
std::optional<std::string> read_settings_file(const std::string& path);

/// Words the problem of a file whose stand-in is empty.
std::string unusable_settings_problem(const std::string& path, std::string_view cause);

}  // namespace galley::sandbox
