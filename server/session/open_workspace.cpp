#include "session/open_workspace.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "changes/draft_lock.hpp"
#include "galley/sandbox/paths.hpp"
#include "workspace/draft_home.hpp"
#include "workspace/environment/environment_choice.hpp"
#include "workspace/trust.hpp"

namespace galley::session {
namespace {

std::mutex& open_workspaces_mutex() {
  static std::mutex mutex;
  return mutex;
}

/// By draft id. The caller holds `open_workspaces_mutex`.
std::map<std::string, std::weak_ptr<OpenWorkspace>>& open_workspaces() {
  static std::map<std::string, std::weak_ptr<OpenWorkspace>> workspaces;
  std::erase_if(workspaces, [](const auto& workspace) { return workspace.second.expired(); });
  return workspaces;
}

std::shared_ptr<OpenWorkspace> find_open_workspace(const std::string& draft_id) {
  const std::lock_guard lock(open_workspaces_mutex());
  return open_workspaces()[draft_id].lock();
}

}  // namespace

std::vector<std::string> checked_roots(const std::vector<std::string>& paths) {
  const auto user = sandbox::UserFolders::from_environment();
  std::vector<std::string> roots;
  for (const std::string& path : paths) {
    std::string root = sandbox::check_root(path, user);
    if (std::ranges::count(roots, root) == 0) roots.push_back(std::move(root));
  }
  return roots;
}

changes::DraftSettings draft_settings_for(const config::Sandbox& configured,
                                          const sandbox::UserFolders& user) {
  std::vector<std::string> hidden = user.secrets();
  hidden.insert(hidden.end(), configured.hide.begin(), configured.hide.end());
  std::ranges::sort(hidden);
  return {.hidden = std::move(hidden), .omitted = configured.omit, .kind = configured.draft_kind()};
}

bool OpenWorkspace::is_open(const std::string& draft_id) {
  const std::lock_guard lock(open_workspaces_mutex());
  return open_workspaces().contains(draft_id);
}

std::shared_ptr<OpenWorkspace> OpenWorkspace::open(const Options& options,
                                                   const std::string& draft_id) {
  std::shared_ptr<OpenWorkspace> opened = find_open_workspace(draft_id);
  if (!opened) {
    opened = std::make_shared<OpenWorkspace>(options, draft_id);
    const std::lock_guard lock(open_workspaces_mutex());
    open_workspaces()[opened->workspace_.draft_id()] = opened;
  } else if (checked_roots(options.roots) != opened->roots_) {
    throw Error("An open session shares this one's draft, so both need its folders: {}.",
                fmt::join(opened->roots_, ", "));
  }
  if (!options.environment.empty()) {
    workspace::pick_environment(*opened->runtime_.config(), opened->workspace_.draft_id(),
                                options.environment);
  }
  opened->runtime_.add_editor_servers(options.mcp_servers);
  opened->workspace_.secrets().known()->add(opened->runtime_.secrets_besides_git());
  return opened;
}

std::shared_ptr<OpenWorkspace> OpenWorkspace::open_copy(const Options& options,
                                                        const SessionRecord& source) {
  std::shared_ptr<OpenWorkspace> copy = open(options, "");
  if (options.environment.empty()) {
    workspace::store_environment(copy->workspace_.draft_id(),
                                 workspace::picked_environment(source.draft_id));
  }
  if (const auto original = find_open_workspace(source.draft_id)) {
    copy->workspace_.copy_draft_of(original->workspace_);
    return copy;
  }
  workspace::Workspace original(source.draft_id, {source.folder},
                                draft_settings_for(copy->first_config_.sandbox, copy->user_),
                                nullptr);
  copy->workspace_.copy_draft_of(original);
  return copy;
}

OpenWorkspace::OpenWorkspace(const Options& options, const std::string& draft_id)
    : roots_(choose_roots(options)),
      first_config_(workspace::load_config(roots_, options.overrides)),
      home_(open_home(options, draft_id)),
      workspace_(draft_id, roots_, draft_settings(), options.agent.editor),
      runtime_(workspace_, {first_config_, options.overrides, home_, options.launcher}) {
  if (home_) workspace::remember_home(workspace_.draft_folder(), *home_);
}

std::vector<std::string> OpenWorkspace::choose_roots(const Options& options) {
  if (options.location == Location::temporary) return {temporary_.emplace().path()};
  if (options.location == Location::scratch)
    return checked_roots({sandbox::make_scratch_folder(user_)});
  return checked_roots(options.roots);
}

std::shared_ptr<sandbox::PrivateHome> OpenWorkspace::open_home(const Options& options,
                                                               const std::string& draft_id) const {
  if (temporary_) return nullptr;
  const bool is_copy = options.origin == Origin::fork_with_own_draft;
  workspace::UsedHomes used;
  if (is_copy || !draft_id.empty()) {
    store::Database database = store::open();
    const std::string known = is_copy ? find_session(database, options.source).draft_id : draft_id;
    used = workspace::homes_used_by(changes::folder_of_draft(database, known)).value_or(used);
  }
  auto home = workspace::open_private_home(roots_, {.number = used.first});
  if (is_copy || (options.fills_new_home && !std::filesystem::exists(home->files())))
    workspace::fill_home(*home, used.last, {});
  return home;
}

changes::DraftSettings OpenWorkspace::draft_settings() const {
  changes::DraftSettings settings = draft_settings_for(first_config_.sandbox, user_);
  settings.layers = sandbox::layers_for(roots_, user_);
  settings.home = home_;
  settings.is_temporary = temporary_.has_value();
  return settings;
}

}  // namespace galley::session
