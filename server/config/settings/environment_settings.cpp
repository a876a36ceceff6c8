#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// Returns the length of the variable's name that the text starts with, which may be zero.
size_t length_of_variable_name(std::string_view text) {
  if (!text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0) return 0;
  const auto* end = std::ranges::find_if(
      text, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '_'; });
  return static_cast<size_t>(end - text.begin());
}

/// Returns the length of the `$NAME` or `${NAME}` that the text starts with, which may be zero.
size_t length_of_reference(std::string_view text) {
  if (!text.starts_with('$')) return 0;
  const bool has_braces = text.starts_with("${");
  const size_t length = length_of_variable_name(text.substr(has_braces ? 2 : 1));
  if (length == 0) return 0;
  if (!has_braces) return length + 1;
  return text.substr(length + 2).starts_with('}') ? length + 3 : 0;
}

void check_exported_name(const std::string& name) {
  if (!is_variable_name(name)) throw Error("needs a variable's name, of letters, digits and _");
}

std::string environment_text_of(const Assignment& assignment) {
  if (text_of(assignment).find('\0') != std::string::npos) throw Error("has a NUL character");
  return with_plain_endings(text_of(assignment));
}

void assign_environment_variable(Environment& environment, const std::string& name,
                                 const Assignment& assignment) {
  check_exported_name(name);
  const std::string word = to_expanding_word(environment_text_of(assignment));
  environment.secrets.erase(name);
  const auto known = std::ranges::find(environment.variables, name, &EnvironmentVariable::name);
  if (known == environment.variables.end()) return environment.variables.push_back({name, word});
  known->word = word;
}

void assign_environment_secret(Environment& environment, std::string_view key,
                               const Assignment& assignment) {
  const size_t dot = key.find('.');
  const std::string name(key.substr(0, dot));
  const std::string_view kind = dot == std::string_view::npos ? "" : key.substr(dot + 1);
  if (kind != "command" && kind != "env") {
    throw Error(
        R"(must be {{ command = "..." }} or {{ env = "VARIABLE" }}, since a secret's value does )"
        "not belong in a file");
  }
  check_exported_name(name);
  const std::string text(trim(environment_text_of(assignment)));
  if (text.empty()) throw Error("is empty");
  if (kind == "env") check_exported_name(text);
  std::erase_if(environment.variables, [&](const auto& variable) { return variable.name == name; });
  environment.secrets[name] =
      kind == "env" ? SecretSource{.variable = text} : SecretSource{.command = text};
}

void apply_environment_setting(Environment& environment, std::string_view setting,
                               const Assignment& assignment) {
  constexpr std::string_view variables = "variables.";
  constexpr std::string_view secrets = "secrets.";
  if (setting == "description") {
    environment.description = visible_line(text_of(assignment));
  } else if (setting == "setup") {
    environment.setup = trim(environment_text_of(assignment));
    environment.folder = assignment.folder;
  } else if (setting == "inputs") {
    environment.inputs = list_of(assignment);
  } else if (setting == "timeout_s") {
    environment.timeout = seconds_of(assignment);
  } else if (setting.starts_with(variables)) {
    assign_environment_variable(environment, std::string(setting.substr(variables.size())),
                                assignment);
  } else if (setting.starts_with(secrets)) {
    assign_environment_secret(environment, setting.substr(secrets.size()), assignment);
  } else {
    throw Error(
        "is not a setting. An environment is [environments.NAME], with description, setup, inputs, "
        "timeout_s and the tables variables and secrets.");
  }
}

}  // namespace

bool is_variable_name(std::string_view name) {
  return !name.empty() && length_of_variable_name(name) == name.size();
}

std::string to_expanding_word(std::string_view value) {
  std::string word = "\"";
  if (value.starts_with("~/")) {
    word += "${HOME}";
    value.remove_prefix(1);
  }
  while (!value.empty()) {
    if (const size_t length = length_of_reference(value); length > 0) {
      word += value.substr(0, length);
      value.remove_prefix(length);
      continue;
    }
    if (value.starts_with("$$")) value.remove_prefix(1);
    if (std::string_view("$`\"\\").find(value.front()) != std::string_view::npos) word += '\\';
    word += value.front();
    value.remove_prefix(1);
  }
  return word + '"';
}

bool assign_to_environment(Config& config, std::string_view key, const Assignment& assignment) {
  if (!assignment.may_loosen) return false;
  const size_t dot = key.find('.');
  const std::string name(key.substr(0, dot));
  check_name(name);
  if (name == no_environment) throw Error("needs another name, since none means no environment");
  Environment& environment = config.environments[name];
  environment.name = name;
  apply_environment_setting(environment, dot == std::string_view::npos ? "" : key.substr(dot + 1),
                            assignment);
  return true;
}

void finish_environments(Config& config, const sandbox::Environment& variables) {
  for (const auto& [name, environment] : config.environments) {
    for (const auto& [secret, source] : environment.secrets) {
      const auto found = variables.find(source.variable);
      if (found != variables.end() && !found->second.empty())
        config.secret_variables.insert(*found);
    }
  }
}

}  // namespace galley::config
