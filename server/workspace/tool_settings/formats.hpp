#pragma once

#include "galley/sandbox/tool_settings.hpp"

/// Each function parses one format and writes what the filter keeps of it. Comments never pass,
/// since people leave old tokens in them. On a syntax error each throws an `Error` that reads on
/// from "since", and quotes nothing of the file.
namespace galley::workspace {

using sandbox::SettingKey;
using sandbox::SettingsFilter;

using SettingsFormat = std::string (*)(const std::string& bytes, SettingsFilter& filter);

/// The INI dialect of npm, which also covers Go's `env`.
std::string filter_npmrc(const std::string& bytes, SettingsFilter& filter);
/// The INI dialect of Python's configparser.
std::string filter_python_ini(const std::string& bytes, SettingsFilter& filter);
std::string filter_yarnrc(const std::string& bytes, SettingsFilter& filter);
/// A secret is emptied rather than left out, since a build fails on a property that it lacks.
std::string filter_properties(const std::string& bytes, SettingsFilter& filter);
std::string filter_gradle_script(const std::string& bytes, SettingsFilter& filter);
std::string filter_toml(const std::string& bytes, SettingsFilter& filter);
std::string filter_yaml(const std::string& bytes, SettingsFilter& filter);
std::string filter_json(const std::string& bytes, SettingsFilter& filter);
std::string filter_xml(const std::string& bytes, SettingsFilter& filter);

/// These files hold nothing but credentials, so the result is empty.
std::string filter_netrc(const std::string& bytes, SettingsFilter& filter);
std::string filter_url_list(const std::string& bytes, SettingsFilter& filter);
std::string filter_gem_credentials(const std::string& bytes, SettingsFilter& filter);

/// Returns a file's text without UTF-16, a BOM or carriage returns. Throws if it is not text.
std::string settings_text(const std::string& bytes);

/// Returns the key of a setting one level down. Throws beyond a depth that no real file has.
SettingKey key_below(SettingKey key, std::string name);

}  // namespace galley::workspace
