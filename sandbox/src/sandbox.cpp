#include "galley/sandbox/sandbox.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>

#include "confinement/home/command_home.hpp"
#include "confinement/launch.hpp"
#include "confinement/relocation.hpp"
#include "confinement/settings/git_lfs.hpp"
#include "confinement/settings/git_settings.hpp"
#include "confinement/short_path.hpp"
#include "confinement/stream_relay.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/listening_ports.hpp"
#include "galley/sandbox/paths.hpp"
#include "job_control.hpp"
#include "limits/watchdog.hpp"
#include "machine/machine_host.hpp"
#include "machine/machine_request.hpp"
#include "mirror/translation/git_objects.hpp"
#include "network/java_proxy.hpp"
#include "network/network.hpp"
#include "process.hpp"
#include "ssh/command_ssh.hpp"

namespace galley::sandbox {
namespace {

/// Whether the user has listed this machine, which only the proxy can then reach.
bool lists_localhost(const std::vector<HostPattern>& hosts) {
  return std::ranges::any_of(
      hosts, [](const HostPattern& pattern) { return pattern.base.is_localhost(); });
}

std::string random_proxy_login() {
  std::random_device source;
  return fmt::format("galley:{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

Policy with_confiner_of_machine(Policy policy) {
  if (!policy.machine) return policy;
  policy.isolation = Isolation::workspace;
  policy.confiner = policy.machine->driver->kind();
  return policy;
}

/// A container or a VM has no other way out, even if the network is open.
bool needs_proxy(const Policy& policy) {
  if (policy.machine) return true;
  return policy.isolation != Isolation::none && policy.rules.network != Openness::open;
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

std::vector<std::string> neighbours_in(const HostView& view) {
  std::vector<std::string> paths = view.readable;
  std::ranges::copy(std::views::keys(view.links), std::back_inserter(paths));
  return paths;
}

constexpr std::string_view refused_git_objects_message =
    "galley: Git's new data cannot land, since a file or message in it holds the path of the "
    "draft's copy, where this command ran. The user has to drop it in their review. Then use a "
    "relative path, or write the file in one command and commit it in the next.\n";

}  // namespace

/// Lists a command as running while it lives, which keeps the command's hosts and ports open.
class Sandbox::Registration {
 public:
  Registration(Sandbox& sandbox, const Command& command, const std::stop_token& stop)
      : sandbox_(sandbox) {
    const std::lock_guard lock(sandbox_.mutex_);
    entry_ = sandbox_.running_.insert(sandbox_.running_.end(), {.reach = command.reach});
    entry_->exclusive_hosts = command.exclusive.hosts;
    entry_->ssh_servers = std::make_shared<ssh::ServerAccess>(command.ssh_servers, stop);
    if (!command.exclusive.hosts.empty() || !command.ssh_servers.empty())
      entry_->proxy_login = random_proxy_login();
    if (command.access != Access::read_only && (command.channel < 0 || command.acts_unasked))
      entry_->writing_since = std::chrono::system_clock::now();
  }
  ~Registration() {
    const std::lock_guard lock(sandbox_.mutex_);
    sandbox_.running_.erase(entry_);
    try {
      sandbox_.update_network();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next command reports it.
    }
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  /// The proxy variables have the login only if more than SSH needs it.
  std::string proxy_login() const {
    return entry_->exclusive_hosts.empty() ? "" : entry_->proxy_login;
  }
  ssh::GrantedServers ssh_servers() const { return {entry_->ssh_servers, entry_->proxy_login}; }

  void started(int pid, std::vector<std::string> mounted) const {
    const std::lock_guard lock(sandbox_.mutex_);
    entry_->pid = pid;
    entry_->mounted = std::move(mounted);
  }

 private:
  Sandbox& sandbox_;
  std::list<Running>::iterator entry_;
};

Sandbox::Sandbox(const DraftBackend& draft, Policy policy)
    : draft_(draft),
      policy_(with_confiner_of_machine(std::move(policy))),
      relocation_(std::make_unique<Relocation>(relocation_for(draft, policy_))),
      git_settings_(std::make_unique<GitSettings>(relocation_->prefix(), policy_.environment)),
      git_lfs_(std::make_unique<GitLfs>(relocation_->prefix(), policy_.environment)),
      loopback_(std::make_unique<SharedLoopback>()),
      machine_(policy_.machine ? std::make_unique<MachineHost>(draft, policy_) : nullptr),
      watchdog_(std::make_unique<Watchdog>(draft, policy_)) {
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

Outcome Sandbox::run(const Command& command, const OutputSink& output,
                     const std::stop_token& stop) {
  if (command.arguments.empty()) throw Error("there is no command to run");
  if (!draft_.is_prepared()) throw Error("the draft has not been prepared");
  const Registration registration(*this, command, stop);
  const ssh::GrantedServers servers = registration.ssh_servers();
  const WatchedCommand watched(*watchdog_, servers.access->stop_token());
  if (machine_) watched.runs_in_machine();
  const auto on_start = [&](int pid, std::vector<std::string> mounted) {
    watched.started(pid);
    registration.started(pid, std::move(mounted));
    if (command.on_start) command.on_start(pid);
    if (command.watch_ports) command.watch_ports([pid] { return listening_ports_of(pid); });
  };
  Policy policy = policy_for(command, registration.proxy_login());
  const auto ssh =
      ssh::CommandSsh::offer(current_policy(), policy.environment, access_requests_, servers);
  Command prepared = command;
  if (ssh) prepared.variables.insert(ssh->variables().begin(), ssh->variables().end());
  prepared.uncounted_time = [this, before = access_requests_.time_spent_asking()] {
    return access_requests_.time_spent_asking() - before;
  };
  const Outcome outcome =
      is_in_place()
          ? start(prepared, std::move(policy), on_start, output, watched.stop_token())
          : run_relocated(prepared, std::move(policy), on_start, output, watched.stop_token());
  return watched.finish(outcome, command, output);
}

Outcome Sandbox::run_relocated(const Command& command, Policy policy, const StartListener& on_start,
                               const OutputSink& output, const std::stop_token& stop) {
  // No sandbox hides a file's time, so Make would find its targets newer than the real sources.
  if (draft_.has_untranslated_makefile()) policy.environment["MAKEFLAGS"] += " -B";

  const Time started = std::chrono::system_clock::now();
  Outcome outcome = start(command, std::move(policy), on_start, output, stop);
  if (command.access != Access::read_write || !has_refused_git_objects(draft_, started))
    return outcome;
  if (command.inherits_stdio) {
    fmt::print(stderr, "{}", refused_git_objects_message);
  } else {
    output(refused_git_objects_message);
  }
  outcome.status = std::max(outcome.status, 1);
  return outcome;
}

void Sandbox::probe() {
  Policy policy = policy_;
  // Under Landlock a change of mode needs the supervisor, and so shows that it works.
  const char* script =
      policy.confiner == Confiner::landlock ? R"(command -p chmod u+w "$TMPDIR")" : ":";
  const Command command{.arguments = {"/bin/sh", "-c", script}, .folder = policy.roots.front()};
  policy.environment = environment_for(command, policy);
  std::string output;
  const auto collect = [&](std::string_view chunk) { output += chunk; };
  if (start(command, policy, [](int, const auto&) {}, collect, {}).status != 0)
    throw Error("a trial command failed: {}", output);
}

Outcome Sandbox::start(const Command& command, Policy policy, const StartListener& on_start,
                       const OutputSink& output, const std::stop_token& stop) {
  HostView view = view_for(policy, command.access);
  const auto lease = home_ ? home_->prepare(view) : nullptr;
  if (home_) policy.environment = home_->with_home(policy.environment, view, policy);
  if (!is_in_place() && draft_.is_prepared())
    draft_.link_outside(is_confined() ? neighbours_in(view) : std::vector<std::string>{"/"});
  const bool reads_real_files =
      command.prefers_real_files && command.has_raw_channel && command.access == Access::read_only;
  const LaunchContext context{draft_,         std::move(policy), std::move(view), *loopback_,
                              !is_in_place(), on_start,          reads_real_files};
  if (machine_) return machine_->run(context, command, output, stop);
  if (is_in_place()) return launch(context, with_job_control(command), output, stop);
  RealPathFilter filter(*relocation_, output);
  const auto pass_on = [&](std::string_view chunk) { filter.write(chunk); };
  const StreamRelay relay(*relocation_, relocation_->into_mirror(command), context.policy.temp,
                          stop);
  const Outcome outcome = launch(context, with_job_control(relay.command()), pass_on, stop);
  filter.finish();
  return outcome;
}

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

/// The caller holds the mutex, as for `update_network` and `collect_refusals`.
Network& Sandbox::network() {
  if (network_) return *network_;
  network_ = start_network({draft_.namespaces(), machine_.get()}, policy_.environment,
                           policy_.rules, access_requests_);
  for (const auto& [outside, port] : std::exchange(forwards_, {})) {
    forwards_.emplace(network_->forward(outside, port), port);
  }
  return *network_;
}

/// Returns the ports of this machine whose numbers are in use in the sandbox.
std::vector<Port> Sandbox::update_network() {
  if (!network_) return {};
  Reach reach = policy_.rules.reach;
  HostsByLogin exclusive_hosts;
  for (const Running& running : running_) {
    reach.add(running.reach);
    Reach own{.hosts = running.exclusive_hosts};
    own.add({.hosts = running.ssh_servers->hosts()});
    if (!running.proxy_login.empty()) exclusive_hosts[to_base64(running.proxy_login)] = own.hosts;
  }
  // A port that is both local and forwarded would connect to itself.
  std::erase_if(reach.ports, [&](Port port) { return forwards_.contains(port); });
  std::vector<Port> open_ports = reach.ports;
  open_ports.push_back(network_->proxy_port());
  loopback_->set_open_ports(std::move(open_ports));
  return network_->set_policy(policy_.rules.network, reach, exclusive_hosts);
}

void Sandbox::collect_refusals() {
  if (!network_) return;
  for (Refusal& refusal : network_->take_refusals()) {
    if (std::ranges::count(refusals_, refusal) == 0) refusals_.push_back(std::move(refusal));
  }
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

Port Sandbox::forward(Port port) {
  const std::lock_guard lock(mutex_);
  if (!needs_proxy(policy_) || !has_own_loopback()) return port;
  if (std::ranges::count(policy_.rules.reach.ports, port) > 0) {
    throw Error("Port {} is one of this machine's own, by local_ports, so it cannot be forwarded.",
                port);
  }
  Network& started = network();
  for (const auto& [outside, inside] : forwards_) {
    if (inside == port) return outside;
  }
  return forwards_.emplace(started.forward(port, port), port).first->first;
}

std::optional<Port> Sandbox::forwarded(Port port) const {
  const std::lock_guard lock(mutex_);
  if (!needs_proxy(policy_) || !has_own_loopback()) return port;
  for (const auto& [outside, inside] : forwards_) {
    if (inside == port) return outside;
  }
  return std::nullopt;
}

Fd Sandbox::connect_to_proxy(const std::vector<HostPattern>& granted) {
  const std::lock_guard lock(mutex_);
  Network& started = network();
  update_network();
  return started.connect_to_proxy(granted);
}

bool Sandbox::has_refusals() {
  return !refusals().empty();
}

std::vector<Refusal> Sandbox::refusals() {
  const std::lock_guard lock(mutex_);
  collect_refusals();
  return refusals_;
}

std::vector<Refusal> Sandbox::take_refusals() {
  const std::lock_guard lock(mutex_);
  collect_refusals();
  return std::exchange(refusals_, {});
}

void Sandbox::stop_idle_proxy() {
  const std::lock_guard lock(mutex_);
  if (!running_.empty()) return;
  collect_refusals();
  network_.reset();
  loopback_->forget_listeners();
}

Outcome run_outside(const Command& command, const Environment& environment,
                    const OutputSink& output, const std::stop_token& stop, KillOnCrash kill) {
  const Pipe tether = Pipe::open();
  Launch launch = kill == KillOnCrash::process_group ? tethered_launch(command, environment, tether)
                                                     : plain_launch(command, environment);
  launch.prepare = [&](SetupStep& step) {
    return step.begin("enter ", command.folder.c_str()) && ::chdir(command.folder.c_str()) == 0;
  };
  return run_process(launch, output, stop);
}

}  // namespace galley::sandbox
