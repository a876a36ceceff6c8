#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

HookEvent hook_event_of(const Assignment& assignment) {
  const auto* found = std::ranges::find(hook_event_names, text_of(assignment));
  if (found == hook_event_names.end())
    throw Error("must be \"{}\"", fmt::join(hook_event_names, "\" or \""));
  return static_cast<HookEvent>(found - hook_event_names.begin());
}

/// A project's hook never replaces or mixes with one of the user's that has the same name.
Hook& hook_for(Config& config, const std::string& name, const Assignment& assignment) {
  for (Hook& hook : config.hooks) {
    if (hook.name == name && hook.project == assignment.folder) return hook;
  }
  config.hooks.push_back({.name = name, .origin = assignment.origin, .project = assignment.folder});
  return config.hooks.back();
}

const char* fault_in(const Hook& hook) {
  if (!hook.event) return "needs an event: before_tool, after_tool or turn_end";
  if (trim(hook.command).empty()) return "needs a command";
  if (hook.command.find('\0') != std::string::npos) return "has a NUL character in its command";
  if (hook.event == HookEvent::turn_end && !hook.match.empty())
    return "runs at the end of a turn, so it takes no match";
  return nullptr;
}

}  // namespace

bool assign_to_hook(Config& config, std::string_view key, const Assignment& assignment) {
  if (!assignment.may_loosen) return false;
  const size_t dot = key.find('.');
  if (dot == std::string_view::npos) throw Error("is not a setting. A hook is [hooks.NAME].");
  const std::string name(key.substr(0, dot));
  check_name(name);
  Hook& hook = hook_for(config, name, assignment);
  const std::string_view setting = key.substr(dot + 1);
  if (setting == "event") {
    hook.event = hook_event_of(assignment);
  } else if (setting == "match") {
    hook.match = rules_of(assignment, policy::Verdict::ask);
  } else if (setting == "command") {
    hook.command = text_of(assignment);
  } else if (setting == "timeout_s") {
    hook.timeout = seconds_of(assignment);
  } else {
    throw Error("is not a setting. A hook has event, match, command and timeout_s.");
  }
  return true;
}

void check_hooks(const Config& config) {
  for (const Hook& hook : config.hooks) {
    if (const char* fault = fault_in(hook))
      throw Error("{}: hooks.{} {}", hook.origin, hook.name, fault);
  }
}

}  // namespace galley::config
