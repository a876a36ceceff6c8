#include <algorithm>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// A project's check replaces the user's of the same name, but not that of another project.
Check& check_for(Config& config, const std::string& name, const Assignment& assignment) {
  for (Check& check : config.checks) {
    if (check.name != name) continue;
    if (check.folder.empty()) check.folder = assignment.folder;
    if (assignment.folder.empty() || check.folder == assignment.folder) return check;
  }
  config.checks.push_back({.name = name, .folder = assignment.folder, .origin = assignment.origin});
  return config.checks.back();
}

}  // namespace

bool assign_to_check(Config& config, std::string_view key, const Assignment& assignment) {
  if (!assignment.may_loosen) return false;
  const size_t dot = key.find('.');
  const std::string name(key.substr(0, dot));
  check_name(name);
  const std::string_view setting = dot == std::string_view::npos ? "command" : key.substr(dot + 1);
  Check& check = check_for(config, name, assignment);
  if (setting == "command") {
    check.command = trim(text_of(assignment));
    check.has_command = true;
    if (check.command.find('\0') != std::string::npos) throw Error("has a NUL character");
  } else if (setting == "timeout_s") {
    check.timeout = seconds_of(assignment);
  } else {
    throw Error("is not a setting. A check has command and timeout_s.");
  }
  return true;
}

void finish_checks(Config& config) {
  for (const Check& check : config.checks) {
    if (!check.has_command) throw Error("{}: checks.{} needs a command", check.origin, check.name);
  }
  std::erase_if(config.checks, [](const Check& check) { return check.command.empty(); });
}

}  // namespace galley::config
