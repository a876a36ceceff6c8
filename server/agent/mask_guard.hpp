#pragma once

#include "changes/draft.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::agent {

/// Takes back what a command has written to a file, if that has a mask which the model was shown.
/// The caller holds the workspace's lock.
class MaskGuard {
 public:
  struct TakenBack {
    sandbox::Place place;
    std::string mask;
  };

  /// Call it before each command, and after the sync that follows one.
  std::vector<TakenBack> check(changes::Draft& draft, const secrets::KnownSecrets& secrets);

 private:
  using Stats = std::map<sandbox::Place, sandbox::Stat>;

  using Checked = std::map<sandbox::Place, changes::FileChange>;

  void check_files(const changes::Draft& draft, const std::set<std::string, std::less<>>& masks,
                   const Checked& earlier, std::vector<TakenBack>& found);
  void check_output(changes::Draft& draft, const sandbox::Place& top,
                    const std::set<std::string, std::less<>>& masks, const Stats& earlier,
                    std::vector<TakenBack>& found);

  /// The ignored files that the draft had written at the last check, which found no mask in them.
  Stats checked_output_;
  /// The changed files as of the last check, which found no mask in them.
  Checked checked_;
  /// The tracker's generation when `checked_` was filled.
  std::uint64_t checked_generation_ = 0;
};

}  // namespace galley::agent
