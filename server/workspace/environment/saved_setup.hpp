#pragma once

#include "galley/sandbox/machine.hpp"
#include "workspace/environment/saved_output.hpp"

namespace galley::workspace {

/// A copy of a container or a VM from just after its set-up scripts, from which the project's later
/// conversations and checks start. Only a machine in which no agent has worked is saved or
/// replaced, so nothing passes between conversations and nothing is lost. In the native runtime
/// the private home does this job. In every runtime, a `SavedOutput` has the project's part.
class SavedSetup {
 public:
  /// Make one before each use of the machine for an agent or a check. Only the first can act.
  SavedSetup(Workspace& workspace, Runtime& runtime, std::stop_token stop);

  /// Gives the machine what the same scripts have installed before, if that was saved.
  void restore(const std::vector<SetupScript>& scripts);
  /// Returns what the same scripts have written to the project before, if it suits this draft.
  std::optional<SavedOutput> find_output(const std::vector<SetupScript>& scripts);
  /// Has the next conversation run the scripts for itself.
  void forget(const std::vector<SetupScript>& scripts) const;
  /// Call it once all of the scripts have succeeded with leave to write. A failure is only logged.
  void save(const std::vector<SetupScript>& scripts) const;

 private:
  std::string folder_for(const std::vector<SetupScript>& scripts) const;
  std::string key_for(const std::vector<SetupScript>& scripts) const;
  std::optional<SavedOutput> open_output(const std::vector<SetupScript>& scripts, int lock) const;
  void delete_unused() const;
  void save_machine(const std::vector<SetupScript>& scripts, bool has_output) const;
  sandbox::Fd stop_machine() const;
  bool copy_from(const std::string& folder) const;
  void copy_to(const std::string& folder) const;

  Workspace& workspace_;
  Runtime& runtime_;
  std::stop_token stop_;
  sandbox::MachineOptions machine_;
  bool is_vm_ = false;
  bool is_new_ = false;
  /// Whatever the draft holds after the scripts is their own work, and is not saved yet.
  bool may_save_ = false;
};

}  // namespace galley::workspace
