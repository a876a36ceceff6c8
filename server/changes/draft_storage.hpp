#pragma once

#include "changes/landing/lander.hpp"
#include "changes/reversal/reversals.hpp"
#include "store/notices.hpp"

namespace galley::changes {

/// Records a new draft, which gets its layers when it is first opened, and returns its id.
std::string create_draft(store::Database& database);

/// Returns the folder in which mirrors keep their copies between sessions.
std::string copy_cache_folder(const store::Database& database);

/// Owns what is stored for one draft: the file lock that keeps other processes out, the blobs, the
/// journal and the lander. Callers hold the workspace's lock.
class DraftStorage {
 public:
  /// Throws if the draft is in use, and rolls back a landing that a crash interrupted. If `wanted`
  /// is not empty, its layers are added to the draft and all others become detached.
  DraftStorage(store::Database& database, const std::string& id,
               const std::vector<sandbox::Layer>& wanted = {});

  const std::string& folder() const { return folder_; }
  const std::vector<sandbox::Layer>& layers() const { return layers_; }
  const Blobs& blobs() const { return blobs_; }
  Lander& lander() { return lander_; }
  const Lander& lander() const { return lander_; }
  Journal& journal() { return journal_; }
  store::Notices& notices() { return notices_; }
  Reversals& reversals() { return reversals_; }
  /// What the user is told of the landings that opening the draft has rolled back.
  const std::vector<std::string>& recoveries() const { return recoveries_; }

  /// Runs the bookkeeping that follows a change to the user's files. A failure becomes a notice,
  /// since an error would say that the change has not happened.
  void after_landing(const std::function<void()>& work);
  /// Applies the age and size limits. Returns whether that has dropped anything.
  bool prune();

  /// Deletes old landings, unused blobs and the folders that only a running session needs.
  void tidy();

 private:
  store::Database& database_;
  std::string id_;
  std::string folder_;
  sandbox::Fd lock_;
  std::vector<sandbox::Layer> layers_;
  Blobs blobs_;
  Journal journal_;
  store::Notices notices_;
  Reversals reversals_;
  Lander lander_;
  std::vector<std::string> recoveries_;
};

/// Deletes a draft and its journal, unless a session has it. The draft must not be open.
void delete_draft_if_unused(store::Database& database, const std::string& id);

/// Rolls back a landing that a crash interrupted, if there is one. Throws if that fails.
void finish_landings(store::Database& database, const std::string& id);

/// Recovers and tidies the drafts that a killed process left, or whose journal has aged.
void clean_up_drafts(store::Database& database);

}  // namespace galley::changes
