#include "galley/sandbox/sandbox.hpp"

#include <algorithm>
#include <utility>

#include "confinement/home/command_home.hpp"
#include "confinement/launch.hpp"
#include "confinement/relocation.hpp"
#include "confinement/settings/git_lfs.hpp"
#include "confinement/settings/git_settings.hpp"
#include "confinement/short_path.hpp"
#include "galley/sandbox/paths.hpp"
#include "limits/watchdog.hpp"
#include "machine/machine_host.hpp"
#include "network/network.hpp"

namespace galley::sandbox {
namespace {

Policy with_confiner_of_machine(Policy policy) {
  if (!policy.machine) return policy;
  policy.isolation = Isolation::workspace;
  policy.confiner = policy.machine->driver->kind();
  return policy;
}

Relocation relocation_for(const DraftBackend& draft, const Policy& policy) {
  const bool can_mount = draft.namespaces().mount >= 0 || (policy.isolation != Isolation::none &&
                                                           policy.confiner == Confiner::bubblewrap);
  if (can_mount || policy.machine) return {"", {}};
  std::vector<std::string> folders;
  for (const Layer& layer : draft.layers()) {
    if (!layer.is_detached) folders.push_back(layer.path);
  }
  HomeRelocation home;
  if (policy.home) home.prefixes = {policy.home->files()};
  return {draft.mirror_folder(), folders, home};
}

Placement placement_for(const Relocation& relocation, const Policy& policy) {
  if (!relocation.is_active()) return Placement::in_place;
  const bool has_home = policy.home && policy.isolation != Isolation::none;
  return has_home ? Placement::relocated_with_home : Placement::relocated;
}

}  // namespace

Sandbox::Sandbox(const DraftBackend& draft, Policy policy)
    : draft_(draft),
      policy_(with_confiner_of_machine(std::move(policy))),
      relocation_(std::make_unique<Relocation>(relocation_for(draft, policy_))),
      git_settings_(std::make_unique<GitSettings>(relocation_->prefix(), policy_.environment)),
      git_lfs_(std::make_unique<GitLfs>(relocation_->prefix(), policy_.environment)),
      loopback_(std::make_unique<SharedLoopback>()),
      machine_(policy_.machine ? std::make_unique<MachineHost>(draft, policy_) : nullptr),
      watchdog_(std::make_unique<Watchdog>(draft, policy_)),
      launchers_(std::make_unique<LauncherPool>()) {
  draft.set_placement(placement_for(*relocation_, policy_));
  if (!is_confined() || machine_) {
    draft.expect_unheard_writes();
    return;
  }
  if (policy_.home) home_ = std::make_unique<CommandHome>(draft, policy_, !is_in_place());
  if (policy_.confiner != Confiner::bubblewrap)
    short_temp_ = std::make_unique<ShortTempPath>(policy_.temp);
}

Sandbox::~Sandbox() = default;

Machine* Sandbox::machine() const {
  return machine_.get();
}

bool Sandbox::is_in_place() const {
  return !relocation_->is_active();
}

std::string Sandbox::path_inside(const std::string& real_path) const {
  return is_within_any(real_path, relocation_->folders()) ? relocation_->prefix() + real_path
                                                          : real_path;
}

std::string Sandbox::with_real_paths(std::string_view text) const {
  return relocation_->to_real(text);
}

std::string Sandbox::exclusive_folder_path(const std::string& folder) const {
  return has_mounts() ? exclusive_folder_mount_point : folder;
}

HostView Sandbox::view_for(const Policy& policy, Access access) const {
  if (machine_) {
    // The image has the tools, so none of the user's are shown.
    Policy without_tools = policy;
    without_tools.home = nullptr;
    return view_of_host(draft_, without_tools, access);
  }
  return home_ ? home_->view_for(policy, access) : view_of_host(draft_, policy, access);
}

std::vector<std::string> Sandbox::closed_among(std::vector<std::string> paths) const {
  const std::lock_guard lock(mutex_);
  Policy policy = policy_;
  git_settings_->current(SettingsContext::of(policy)).apply_to(policy.rules);
  const HostView view = view_for(policy, Access::read_only);
  std::erase_if(paths, [&](const std::string& path) {
    // A machine has a system of its own in place of this computer's.
    if (machine_ && is_system_path(path) && !is_within_any(path, view.readable))
      return locate(draft_.layers(), path).has_value();
    return !is_confined() || view.shows(path) || locate(draft_.layers(), path);
  });
  return paths;
}

Policy Sandbox::current_policy() const {
  const std::lock_guard lock(mutex_);
  return policy_;
}

Rules Sandbox::rules() const {
  const std::lock_guard lock(mutex_);
  return policy_.rules;
}

SettingsContext Sandbox::settings_context() const {
  const std::lock_guard lock(mutex_);
  return SettingsContext::of(policy_);
}

ToolSettings Sandbox::git_settings() const {
  return git_settings_->current(settings_context());
}

Environment Sandbox::outside_environment() const {
  const std::lock_guard lock(mutex_);
  return without_secrets(policy_.environment, policy_.rules.env_pass);
}

void Sandbox::set_rules(const Rules& rules) {
  const std::lock_guard lock(mutex_);
  policy_.rules = rules;
  watchdog_->set_limits(rules.limits);
  update_network();
}

void Sandbox::withhold(const std::string& variable) {
  const std::lock_guard lock(mutex_);
  policy_.environment.erase(variable);
}

Usage Sandbox::usage() const {
  Usage usage = watchdog_->usage();
  if (const auto inside = machine_ ? machine_->usage() : std::nullopt) {
    usage.memory_bytes = inside->memory_bytes;
    usage.processes = inside->processes;
  }
  return usage;
}

OpenPaths Sandbox::held_paths() const {
  if (machine_) return machine_->open_paths();
  const std::lock_guard lock(mutex_);
  OpenPaths seen;
  for (const Running& running : running_) {
    seen.open.insert(running.mounted.begin(), running.mounted.end());
    if (running.pid != 0) add_paths_open_below(running.pid, seen);
  }
  const auto to_real = [this](const std::set<std::string>& paths) {
    std::set<std::string> real;
    for (const std::string& path : paths) {
      real.insert(relocation_->to_real(path));
    }
    return real;
  };
  return {to_real(seen.open), to_real(seen.written), std::move(seen.watched_inodes)};
}

std::optional<Time> Sandbox::writing_since() const {
  const std::lock_guard lock(mutex_);
  for (const Running& running : running_) {
    if (running.writing_since) return running.writing_since;
  }
  return std::nullopt;
}

}  // namespace galley::sandbox
