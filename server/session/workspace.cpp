#include "session/workspace.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "session/trust.hpp"

namespace galley::session {
namespace {

using config::SandboxMode;

std::vector<std::string> hidden_paths(const sandbox::UserFolders& user,
                                      const config::Config& config) {
  std::vector<std::string> hidden = user.secrets();
  hidden.insert(hidden.end(), config.sandbox.hide.begin(), config.sandbox.hide.end());
  std::ranges::sort(hidden);
  return hidden;
}

std::vector<std::string> checked_roots(const std::vector<std::string>& paths,
                                       const sandbox::UserFolders& user) {
  std::vector<std::string> roots;
  for (const std::string& path : paths) {
    std::string root = sandbox::check_root(path, user);
    if (std::ranges::find(roots, root) == roots.end()) roots.push_back(std::move(root));
  }
  return roots;
}

/// By draft. Only the thread that opens sessions uses it.
std::map<std::string, std::weak_ptr<Workspace>>& open_workspaces() {
  static std::map<std::string, std::weak_ptr<Workspace>> workspaces;
  std::erase_if(workspaces, [](const auto& workspace) { return workspace.second.expired(); });
  return workspaces;
}

}  // namespace

Workspace::Visit::Visit(Workspace& workspace, const std::string& session_id, bool can_write)
    : workspace_(workspace), lock_(workspace.draft_.mutex()), can_write_(can_write) {
  if (can_write && workspace.writer_visits_ > 0 && workspace.writer_ != session_id) {
    throw Error("Session {} shares this draft, and is at work. Wait for it, or open a side chat.",
                workspace.writer_);
  }
  ++workspace.visits_;
  if (!can_write) return;
  ++workspace.writer_visits_;
  follows_another_writer = std::exchange(workspace.writer_, session_id) != session_id;
  lost_jobs_while_idle = std::exchange(workspace.has_lost_jobs_, false);
}

Workspace::Visit::~Visit() {
  if (can_write_) --workspace_.writer_visits_;
  --workspace_.visits_;
  workspace_.idle_.start(workspace_.config_.sandbox.idle_timeout);
}

Workspace::Floor::Floor(Workspace& workspace, const std::stop_token& stop) : workspace_(workspace) {
  if (!workspace.floor_freed_.wait(workspace.draft_.mutex(), stop,
                                   [&] { return !workspace.is_floor_taken_; }))
    throw Error("Not run: it was stopped while another agent's call ran.");
  workspace.is_floor_taken_ = true;
}

Workspace::Floor::~Floor() {
  workspace_.is_floor_taken_ = false;
  workspace_.floor_freed_.notify_all();
}

void Workspace::rest() {
  const std::lock_guard lock(draft_.mutex());
  if (visits_ > 0) return;
  if (jobs_.stop_all(sandbox::Access::read_only) > 0) has_lost_jobs_ = true;
  sandbox_.rest();
}

std::shared_ptr<Workspace> Workspace::find(const std::string& draft_id) {
  const auto& workspaces = open_workspaces();
  const auto found = workspaces.find(draft_id);
  return found != workspaces.end() ? found->second.lock() : nullptr;
}

std::shared_ptr<Workspace> Workspace::open(const Options& options, const std::string& draft_id) {
  std::shared_ptr<Workspace> workspace = find(draft_id);
  if (!workspace) {
    workspace = std::make_shared<Workspace>(options, draft_id);
    open_workspaces()[workspace->draft_id()] = workspace;
  } else if (checked_roots(options.roots, workspace->user_) != workspace->roots_) {
    throw Error("An open session shares this one's draft, so both need its folders: {}.",
                fmt::join(workspace->roots_, ", "));
  }
  workspace->servers_.add_editor_servers(options.mcp_servers);
  workspace->withhold_credentials();
  return workspace;
}

Workspace::Stored::Stored(store::Database& store, const std::string& draft_id) : database(store) {
  changes::care_for_drafts(database);
  id = draft_id.empty() ? changes::create_draft(database) : draft_id;
}

Workspace::Stored::~Stored() {
  try {
    changes::delete_draft_if_unused(database, id);
  } catch (const std::exception& failure) {
    spdlog::warn("cannot delete an unused draft: {}", failure.what());
  }
}

Workspace::Workspace(const Options& options, const std::string& draft_id)
    : user_(sandbox::UserFolders::from_environment()),
      overrides_(options.overrides),
      roots_(choose_roots(options)),
      database_(user_.galley_state),
      config_(load_config(database_, roots_, overrides_)),
      stored_(database_, draft_id),
      draft_(database_, stored_.id, draft_settings()),
      jail_(draft_.backend(), roots_, hidden_paths(user_, config_)),
      sandbox_(draft_.backend(), choose_policy()),
      servers_({launcher_, sandbox_, roots_.front(), user_.home}, config_.mcp_servers) {
  draft_.attach(options.editor);
  draft_.watch([this] { return sandbox_.held_paths(); },
               [this] { return sandbox_.writing_since(); });
}

std::vector<std::string> Workspace::choose_roots(const Options& options) {
  if (options.site == Site::temporary) return {temporary_.emplace().path()};
  if (options.site == Site::scratch)
    return {sandbox::check_root(sandbox::make_scratch_folder(user_), user_)};
  return checked_roots(options.roots, user_);
}

changes::DraftSettings Workspace::draft_settings() const {
  return {.layers = sandbox::layers_for(roots_, user_),
          .caches = temporary_ ? std::vector<std::string>() : user_.caches(),
          .hidden = hidden_paths(user_, config_),
          .omitted = config_.sandbox.omit,
          .kind = config_.sandbox.draft,
          .is_temporary = is_temporary()};
}

sandbox::Policy Workspace::choose_policy() {
  sandbox::Tree(draft_.folder()).make_folders("temp");
  sandbox::Policy policy{.user = user_,
                         .roots = roots_,
                         .hidden = jail_.hidden(),
                         .temp = sandbox::join(draft_.folder(), "temp"),
                         .environment = sandbox::current_environment(),
                         .rules = config_.sandbox.rules};
  for (const auto& [variable, key] : config_.secret_variables) {
    policy.environment.erase(variable);
  }
  if (temporary_) policy.isolation = sandbox::Isolation::system_only;
  const SandboxMode mode = temporary_ ? SandboxMode::required : config_.sandbox.mode;
  setup_ = choose_setup(draft_.backend(), draft_.why_a_mirror(), mode, policy,
                        sandbox::join(user_.galley_state, "probe"));
  if (mode == SandboxMode::required && !setup_.choice.confiner) {
    throw Error(
        "{} needs a sandbox, and there is {}. Nothing was run. galley doctor names the fix.",
        temporary_ ? "--temp"
                   : fmt::format("sandbox.mode is \"required\" ({}), so Galley",
                                 config_.origins.at("sandbox.mode")),
        setup_.describe_sandbox());
  }
  return policy;
}

void Workspace::reload_config() {
  config_ = load_config(database_, roots_, overrides_);
  apply_rules();
  servers_.configure(config_.mcp_servers);
  withhold_credentials();
}

/// By value too, since an editor passes the values of its variables under names of its choosing.
void Workspace::withhold_credentials() {
  const std::vector<std::string> credentials = servers_.credentials();
  for (const auto& [variable, value] : sandbox::current_environment()) {
    const auto holds = [&text = value](const std::string& key) {
      return without_key(text, key) != text;
    };
    if (config_.secret_variables.contains(variable) || std::ranges::any_of(credentials, holds))
      sandbox_.withhold(variable);
  }
}

std::vector<std::string> Workspace::secrets() const {
  std::vector<std::string> all = secrets_of(config_);
  std::ranges::move(servers_.credentials(), std::back_inserter(all));
  return all;
}

void Workspace::grant(const sandbox::Reach& reach) {
  granted_.add(reach);
  apply_rules();
}

void Workspace::apply_rules() {
  sandbox::Rules rules = config_.sandbox.rules;
  rules.reach.add(granted_);
  sandbox_.set_rules(rules);
}

std::vector<std::string> secrets_of(const config::Config& config) {
  std::vector<std::string> secrets;
  secrets.reserve(config.secret_variables.size());
  for (const auto& [variable, key] : config.secret_variables) {
    secrets.push_back(key);
  }
  return secrets;
}

std::string review_only_message(const config::Config& config) {
  return fmt::format("Galley is locked to review, by permissions.review_only ({}).",
                     config.origins.at("permissions.review_only"));
}

}  // namespace galley::session
