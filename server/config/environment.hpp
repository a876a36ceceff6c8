#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace galley::config {

/// A session has the environment of this name until the user picks another.
inline constexpr const char* default_environment = "default";
/// This choice stands for no environment, so none can have the name.
inline constexpr const char* no_environment = "none";

struct EnvironmentVariable {
  std::string name;
  /// This is one quoted shell word, in which nothing but other variables is expanded.
  std::string word;

  bool operator==(const EnvironmentVariable&) const = default;
};

/// Says where a secret's value comes from. Exactly one of the two is set.
struct SecretSource {
  std::string command;
  std::string variable;

  bool operator==(const SecretSource&) const = default;
};

/// One `[environments.NAME]`.
struct Environment {
  std::string name;
  std::string description;
  std::string setup;
  /// This is the folder of the project whose file has the script. It is empty for the user's own.
  std::string folder;
  /// The script runs again when one of these files changes. Relative paths start at its folder.
  std::vector<std::string> inputs;
  std::chrono::seconds timeout = std::chrono::minutes(30);
  /// The variables are set in this order, so each can use the earlier ones.
  std::vector<EnvironmentVariable> variables;
  std::map<std::string, SecretSource> secrets;
};

/// How to build an image from a project's Dockerfile.
struct ImageBuild {
  /// This is the text that the user has trusted.
  std::string dockerfile;
  /// This folder is absolute, and lies in the project.
  std::string context;
  std::string target;
  std::map<std::string, std::string> arguments;
};

/// What Galley takes from a project's devcontainer.json.
struct Devcontainer {
  /// If this is set, it says why the file cannot be used, and the rest is empty.
  std::string fault;
  std::optional<ImageBuild> build;
  /// This has the file's variables, and its commands as one script.
  Environment environment;
};

/// Quotes a value for the shell, but leaves `$NAME` and `${NAME}` to be expanded. `$$` is a dollar
/// sign, and a leading `~/` is the home folder.
std::string to_expanding_word(std::string_view value);
/// Whether a shell can export a variable of this name.
bool is_variable_name(std::string_view name);

}  // namespace galley::config
