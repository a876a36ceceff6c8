#pragma once

#include <set>

#include "changes/landing/journal.hpp"
#include "changes/landing/landing_plan.hpp"
#include "store/notices.hpp"

namespace galley::changes {

/// The only code that writes the user's files, on disk or in their editor. It owns the only
/// writable `Tree` of each layer. Callers hold the workspace's lock.
class Lander {
 public:
  using Conflicts = std::vector<std::optional<Conflict>>;
  /// Changes the store, in the transaction that makes a landing count.
  using Recorder = std::function<void(const Conflicts&)>;

  Lander(const std::vector<sandbox::Layer>& layers, const Blobs& blobs, Journal& journal,
         store::Notices& notices);

  /// Lands each unit that merges cleanly, and returns the conflict of each that does not. If it
  /// throws, every file is as it was, or will be after the next `recover`.
  Conflicts land(const std::vector<Unit>& units, const std::string& batch,
                 const Recorder& record = {}, bool is_undo = false);

  /// Returns what `land` would do, without writing the user's files.
  LandingPlan plan(const std::vector<Unit>& units) const;

  Buffers& buffers() { return buffers_; }
  const Buffers& buffers() const { return buffers_; }

  /// Rolls back the landings that a crash interrupted. Returns the notices that it has added
  /// for the user.
  std::vector<std::string> recover();

 private:
  void write_buffers(LandingPlan& plan);
  void restore_buffers(const Steps& steps);
  void write_disk(Steps steps, const std::string& batch, const std::function<void()>& record,
                  bool is_undo);
  void require_present(const std::set<size_t>& layers) const;
  std::string roll_back(std::int64_t landing, const Steps& steps);

  const std::vector<sandbox::Layer>& layers_;
  std::vector<Tree> real_;
  const Blobs& blobs_;
  Journal& journal_;
  store::Notices& notices_;
  Buffers buffers_;
};

}  // namespace galley::changes
