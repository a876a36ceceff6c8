#pragma once

#include "workspace/environment/setup_script.hpp"

namespace galley::workspace {

/// A copy of what a project's set-up scripts have written to its ignored paths, such as
/// `node_modules`. A later draft gets it as its own output, in place of running the scripts.
class SavedOutput {
 public:
  /// `lock` keeps other processes from replacing the copy in `folder` for as long as this lives.
  SavedOutput(Workspace& workspace, Runtime& runtime, std::vector<SetupScript> scripts,
              const std::string& folder, sandbox::Fd lock, std::stop_token stop);

  /// Whether the scripts would write the same in this draft.
  bool fits() const;
  /// Returns the paths of the saved outputs, each relative to its layer.
  std::vector<std::string> names() const;
  /// Writes the copy into the draft, and marks the scripts as done. It has to fit, and the
  /// rest of their result has to be installed. If this is cut short, the copy still fits, since an
  /// installer would take half of a package for the whole.
  void restore() const;
  /// Call it before the scripts run, after which no copy may be written over their output.
  static void abandon_restoring(const Workspace& workspace);
  /// Replaces the copy with the draft's changes, which must all be the scripts' own. Returns false
  /// if those could not serve another draft, or hold a secret.
  bool save() const;

 private:
  using Places = std::vector<sandbox::Place>;

  std::vector<std::string> read_list(const std::string& name) const;
  std::optional<Places> saved_places() const;
  std::string key_for(const Places& places) const;
  std::string users_copy_digest(const Places& places) const;
  bool conflicts_with_draft(const Places& places) const;
  bool has_landed(const Places& places) const;
  bool is_reusable(const changes::Draft& draft) const;
  bool may_follow_from_sources(const sandbox::Place& output) const;
  bool may_store(const sandbox::ReadOnlyTree& view, const std::vector<std::string>& paths) const;
  void end_if_stopped() const;

  Workspace& workspace_;
  Runtime& runtime_;
  std::vector<SetupScript> scripts_;
  sandbox::Tree folder_;
  sandbox::Fd lock_;
  std::stop_token stop_;
};

}  // namespace galley::workspace
