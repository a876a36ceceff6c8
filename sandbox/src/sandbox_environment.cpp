// The methods of `Sandbox` that work out one command's policy and variables.
#include <algorithm>

#include "confinement/relocation.hpp"
#include "confinement/settings/git_lfs.hpp"
#include "confinement/settings/git_settings.hpp"
#include "confinement/short_path.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "machine/machine_request.hpp"
#include "network/java_proxy.hpp"
#include "network/network.hpp"

namespace galley::sandbox {
namespace {

/// Whether the user has listed this machine, which only the proxy can then reach.
bool lists_localhost(const std::vector<HostPattern>& hosts) {
  return std::ranges::any_of(
      hosts, [](const HostPattern& pattern) { return pattern.base.is_localhost(); });
}

}  // namespace

Environment Sandbox::environment_for(const Command& command, const Policy& policy) const {
  Environment environment =
      relocation_->into_mirror(without_secrets(policy.environment, policy.rules.env_pass));
  if (machine_) environment = variables_for_machine(environment, policy.rules.env_pass);
  // A root is a mount of its own, and may lie below the top of its repository.
  environment["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1";
  if (!is_in_place()) {
    environment["GIT_CEILING_DIRECTORIES"] = relocation_->prefix();
    // The copy's path differs in each draft, and ccache would take that for other code.
    environment.try_emplace("CCACHE_BASEDIR", relocation_->prefix());
    // Cargo has no documented ceiling, and fails on the real ~/.cargo/config.toml above the mirror.
    environment["__CARGO_TEST_ROOT"] = relocation_->prefix();
  }
  if (!draft_.mirror_folder().empty()) {
    // A copy has another inode and ctime, for which git would read every file again.
    environment = with_git_setting(environment, "core.checkStat", "minimal");
  }
  // No object is ever removed through a draft, so packing there would only take time and room.
  environment = with_git_setting(environment, "gc.auto", "0");
  environment = with_git_setting(environment, "maintenance.auto", "false");
  if (!command.inherits_stdio) environment = unattended(environment);
  if (!is_confined()) return environment;

  // The user's key is out of reach, so a commit can only be signed once it leaves the draft.
  environment = with_git_setting(environment, "commit.gpgSign", "false");
  environment = confined(environment, policy.rules.env_pass);
  if (short_temp_) {
    environment["TMPDIR"] = short_temp_->path();
    environment["JAVA_TOOL_OPTIONS"] +=
        fmt::format(" -Djava.io.tmpdir=\"{}\"", short_temp_->path());
  }
  if (!home_) environment["HOME"] = environment["TMPDIR"];
  return environment;
}

Policy Sandbox::policy_for(const Command& command, const std::string& proxy_login) {
  const std::lock_guard lock(mutex_);
  Policy policy = policy_;
  policy.rules.reach.add(command.reach);
  policy.exclusive_folder = command.exclusive.folder;
  std::ranges::copy(command.exclusive.hidden, std::back_inserter(policy.hidden));
  const SettingsContext settings = SettingsContext::of(policy);
  if (is_confined()) git_settings_->current(settings).apply_to(policy.rules);
  policy.environment = environment_for(command, policy);
  policy.environment = git_lfs_->environment_for(policy, command.access);
  for (const auto& [name, path] :
       is_confined() ? Environment() : git_settings_->variables_without_sandbox(settings)) {
    policy.environment[name] = path;
  }
  if (needs_proxy(policy)) {
    const Port proxy = network().proxy_port();
    const bool for_localhost =
        lists_localhost(policy.rules.reach.hosts) || lists_localhost(command.exclusive.hosts);
    policy.environment = proxied(policy.environment, proxy, for_localhost, proxy_login);
    policy.environment = with_java_proxy(policy.environment, proxy, for_localhost);
    // Other commands go on without such a port, or they could not even stop what holds it.
    for (const Port port : update_network()) {
      if (std::ranges::count(command.reach.ports, port) > 0)
        throw Error("Port {} is already in use in the sandbox.", port);
    }
  }
  return policy;
}

}  // namespace galley::sandbox
