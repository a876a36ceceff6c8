#pragma once

#include "galley/sandbox/temporary_folder.hpp"
#include "review/remote.hpp"
#include "session/options.hpp"
#include "session/stored/session_store.hpp"

namespace galley::session {

/// Returns the settings that say what a draft shows, without its layers and home.
changes::DraftSettings draft_settings_for(const config::Sandbox& configured,
                                          const sandbox::UserFolders& user);

/// Owns all that a session shares with its forks, and lives as long as the last of them.
class OpenWorkspace {
 public:
  /// Returns the one that this process has open on a stored draft, or else opens one, on a new
  /// draft if the id is empty. Throws, naming the fix, if a root is refused, the draft cannot be
  /// had, or a sandbox is required and missing. Any thread may call these three.
  static std::shared_ptr<OpenWorkspace> open(const Options& options, const std::string& draft_id);
  /// Opens one on a new draft, which starts as a copy of a stored session's. Throws if another
  /// process has that open.
  static std::shared_ptr<OpenWorkspace> open_copy(const Options& options,
                                                  const SessionRecord& source);
  static bool is_open(const std::string& draft_id);

  OpenWorkspace(const Options& options, const std::string& draft_id);

  workspace::Workspace& workspace() { return workspace_; }
  workspace::Runtime& runtime() { return runtime_; }
  review::ReviewServer& review_server() { return review_server_; }

 private:
  std::vector<std::string> choose_roots(const Options& options);
  std::shared_ptr<sandbox::PrivateHome> open_home(const Options& options,
                                                  const std::string& draft_id) const;
  changes::DraftSettings draft_settings() const;

  const sandbox::UserFolders user_ = sandbox::UserFolders::from_environment();
  std::optional<sandbox::TemporaryFolder> temporary_;
  const std::vector<std::string> roots_;
  const config::Config first_config_;
  const std::shared_ptr<sandbox::PrivateHome> home_;
  workspace::Workspace workspace_;
  workspace::Runtime runtime_;
  review::ReviewServer review_server_{workspace_, runtime_};
};

/// The roots with their links resolved, each once. Throws the reason why one cannot be a root.
std::vector<std::string> checked_roots(const std::vector<std::string>& paths);

}  // namespace galley::session
