#include "workspace/runtime.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/machine.hpp"
#include "galley/sandbox/paths.hpp"
#include "secrets/shapes.hpp"
#include "workspace/machine_choice.hpp"
#include "workspace/tool_settings/stand_ins.hpp"
#include "workspace/trust.hpp"

namespace galley::workspace {
namespace {

constexpr auto machine_stop_retry = std::chrono::seconds(5);
constexpr auto machine_watch_interval = std::chrono::seconds(60);

secrets::Secrets secrets_of_tools(sandbox::ToolSettings settings) {
  secrets::Secrets all;
  for (std::string& value : settings.secrets) {
    all.push_back({.name = "TOOL_CREDENTIAL", .value = std::move(value)});
  }
  return all;
}

}  // namespace

Runtime::Runtime(Workspace& workspace, RuntimeOptions options)
    : options_(std::move(options)),
      roots_(workspace.jail().roots()),
      rules_({std::make_shared<config::Config>(options_.config)}),
      sandbox_(workspace.backend(), choose_policy(workspace)),
      limit_notices_(workspace,
                     options_.launcher != nullptr ? *options_.launcher : sandbox_launcher_),
      launcher_(workspace, limit_notices_),
      environment_(*workspace.secrets().known(), launcher_),
      masking_launcher_(workspace.secrets(), environment_),
      servers_({launcher_, sandbox_, roots_.front(), user_.home}, options_.config.mcp_servers),
      language_project_(workspace, launcher_, sandbox_) {
  workspace.lock().draft().watch([this] { return sandbox_.held_paths(); },
                                 [this] { return sandbox_.writing_since(); });
  load_tool_settings();
  start_finding_git_secrets(*workspace.secrets().known());
  if (sandbox_.machine() != nullptr)
    activity_.update([this](Activity& activity) { watch_stopped_machine(activity); });
}

/// Also sets `setup_`.
sandbox::Policy Runtime::choose_policy(Workspace& workspace) {
  using config::SandboxMode;
  const config::Config& config = options_.config;
  sandbox::Tree(workspace.draft_folder()).make_folders("temp");
  sandbox::Policy policy{.user = user_,
                         .roots = roots_,
                         .hidden = workspace.jail().hidden(),
                         .temp = sandbox::join(workspace.draft_folder(), "temp"),
                         .home = options_.home,
                         .environment = sandbox::current_environment(),
                         .rules = config.sandbox.rules,
                         .machine = choose_machine(config, workspace.draft_folder())};
  for (const auto& [variable, key] : config.secret_variables) {
    policy.environment.erase(variable);
  }
  if (options_.home) options_.home->set_store_limit(config.sandbox.cache_bytes);
  const SandboxMode mode = is_temporary() ? SandboxMode::required : config.sandbox.mode;
  setup_ = choose_setup(workspace.backend(), workspace.why_a_mirror(), mode, policy,
                        sandbox::join(user_.galley_state, "probe"));
  if (mode != SandboxMode::required || setup_.choice.confiner) return policy;
  throw Error("{} needs a sandbox, and there is {}. Nothing was run. galley doctor names the fix.",
              is_temporary() ? "--temp"
                             : fmt::format("sandbox.mode is \"required\" ({}), so Galley",
                                           config.origins.at("sandbox.mode")),
              setup_.describe_sandbox());
}

void Runtime::reload_config() {
  const auto loaded = std::make_shared<config::Config>(load_config(roots_, options_.overrides));
  // A container keeps the image that it was given, and so the variables that go with that.
  loaded->sandbox.image = options_.config.sandbox.image;
  loaded->devcontainer = options_.config.devcontainer;
  update_rules([&](Rules& rules) { rules.config = loaded; });
  load_tool_settings();
  servers_.configure(loaded->mcp_servers);
  languages_.configure(loaded->lsp);
  withhold_credentials();
}

void Runtime::add_editor_servers(const std::vector<config::McpServer>& servers) {
  servers_.add_editor_servers(servers);
  withhold_credentials();
}

void Runtime::grant(const sandbox::Reach& reach) {
  update_rules([&](Rules& rules) { rules.granted.add(reach); });
}

void Runtime::update_rules(const std::function<void(Rules&)>& change) {
  rules_.update([&](Rules& rules) {
    change(rules);
    sandbox::Rules combined = rules.config->sandbox.rules;
    combined.reach.add(rules.granted);
    rules.tools.apply_to(combined);
    sandbox_.set_rules(combined);
  });
}

void Runtime::load_tool_settings() {
  update_rules([this](Rules& rules) {
    sandbox::SettingsContext context = sandbox_.settings_context();
    context.is_below_real_home = !sandbox_.is_in_place();
    rules.tools = read_tool_settings(context);
  });
}

/// This runs git once for each of its files, which would take a fifth of a session's start.
void Runtime::start_finding_git_secrets(secrets::KnownSecrets& known) {
  std::packaged_task find([this] { return secrets_of_tools(sandbox_.git_settings()); });
  known.add_when_found(find.get_future());
  git_secrets_finder_ = std::jthread(std::move(find));
}

sandbox::ToolSettings Runtime::tool_settings() const {
  sandbox::ToolSettings all = rules_.read(&Rules::tools);
  all.add(sandbox_.git_settings());
  return all;
}

/// Variables are matched by value too, since an editor passes credentials under names of its own.
void Runtime::withhold_credentials() {
  const secrets::Secrets credentials = servers_.credentials();
  for (const auto& [variable, value] : sandbox::current_environment()) {
    const auto holds = [&text = value](const secrets::Secret& key) {
      return secrets::holds_key(text, key.value);
    };
    if (config()->secret_variables.contains(variable) || std::ranges::any_of(credentials, holds))
      sandbox_.withhold(variable);
  }
}

secrets::Secrets Runtime::secrets() const {
  secrets::Secrets all = secrets_besides_git();
  std::ranges::move(secrets_of_tools(sandbox_.git_settings()), std::back_inserter(all));
  return all;
}

secrets::Secrets Runtime::secrets_besides_git() const {
  secrets::Secrets all = secrets_of(*config());
  std::ranges::move(servers_.credentials(), std::back_inserter(all));
  std::ranges::move(environment_.secrets(), std::back_inserter(all));
  std::ranges::move(secrets_of_tools(rules_.read(&Rules::tools)), std::back_inserter(all));
  return all;
}

/// A prompt that begins meanwhile waits for this, so that it learns that its commands are gone.
void Runtime::stop_if_idle() {
  activity_.update([this](Activity& activity) {
    if (activity.prompts > 0) return;
    if (activity.is_machine_stopped) return watch_stopped_machine(activity);
    // The user may be working with the server, and with the commands that rebuild what it serves.
    if (ports_.has_server()) return idle_timer_.start(config()->sandbox.idle_timeout);
    if (jobs_.stop_all(sandbox::Access::read_only) > 0) activity.has_stopped_idle_jobs = true;
    languages_.stop_all();
    if (sandbox_.machine() != nullptr) stop_machine(activity);
    sandbox_.stop_idle_proxy();
  });
}

void Runtime::stop_machine(Activity& activity) {
  servers_.reset_sandboxed();
  // A guest has an idle timer of its own, which may be just behind this one.
  if (!sandbox_.machine()->stop_if_idle()) return idle_timer_.start(machine_stop_retry);
  watch_stopped_machine(activity);
}

/// An MCP or language server can start the machine without a prompt, whose end would set the timer.
void Runtime::watch_stopped_machine(Activity& activity) {
  const std::chrono::seconds timeout = config()->sandbox.idle_timeout;
  activity.is_machine_stopped = !sandbox_.machine()->usage();
  idle_timer_.start(activity.is_machine_stopped ? std::min(timeout, machine_watch_interval)
                                                : timeout);
}

ActivePrompt::ActivePrompt(Runtime& runtime, const std::string& session_id, bool can_write)
    : runtime_(runtime), can_write_(can_write) {
  runtime.activity_.update([&](Runtime::Activity& activity) {
    if (can_write && activity.writer_prompts > 0 && activity.writer != session_id) {
      throw Error("Session {} shares this draft, and is at work. Wait for it, or open a side chat.",
                  activity.writer);
    }
    ++activity.prompts;
    activity.is_machine_stopped = false;
    if (!can_write) return;
    ++activity.writer_prompts;
    follows_another_writer = std::exchange(activity.writer, session_id) != session_id;
    lost_jobs_while_idle = std::exchange(activity.has_stopped_idle_jobs, false);
  });
}

ActivePrompt::~ActivePrompt() {
  runtime_.activity_.update([this](Runtime::Activity& activity) {
    --activity.prompts;
    if (can_write_) --activity.writer_prompts;
  });
  runtime_.idle_timer_.start(runtime_.config()->sandbox.idle_timeout);
}

}  // namespace galley::workspace
