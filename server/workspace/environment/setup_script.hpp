#pragma once

#include <set>

#include "process/program.hpp"
#include "workspace/runtime.hpp"

namespace galley::workspace {

std::vector<sandbox::Place> ignored_output_in(const changes::Draft& draft);

/// The set-up script of an environment or a devcontainer, for one draft.
///
/// That a script has run is marked by a file in the root of a container or a VM, or else in the
/// home folder of commands. So the mark lasts exactly as long as what the script has installed.
class SetupScript {
 public:
  /// Returns a devcontainer's script and then the environment's, where they have one. The draft
  /// must be prepared before they are used.
  static std::vector<SetupScript> all_of(Workspace& workspace, Runtime& runtime,
                                         const config::Environment& environment,
                                         sandbox::Access access);

  /// Says whose script it is, such as "the environment dev".
  const std::string& owner() const { return owner_; }
  const std::string& text() const { return environment_.setup; }
  const std::string& folder() const { return environment_.folder; }

  /// Changes whenever the script has to run again.
  std::string digest() const;
  /// Changes whenever a saved container or VM may no longer suit this draft.
  std::string digest_for_copy() const;
  /// Changes whenever what the script has written to `outputs` may no longer suit this draft.
  std::string digest_for_output(const std::vector<sandbox::Place>& outputs) const;
  /// Without any, the project's lock files take their place.
  bool has_inputs() const { return !environment_.inputs.empty(); }
  /// Whether the script, or one that it names, seems to do more than install packages.
  bool seems_to_read_sources() const;
  bool is_done(const std::stop_token& stop) const;
  /// Whether the script is done but for what it writes to the project.
  bool is_installed(const std::stop_token& stop) const;
  /// Marks the script as done for this draft, which has been given what it writes to the project.
  void adopt_output(const std::vector<sandbox::Place>& outputs, const std::stop_token& stop) const;
  /// Runs the script in the sandbox, and syncs the draft. The output is masked. Returns how it has
  /// failed, such as "exit status 2", or an empty string. Throws `process::Stopped` on `stop`.
  std::string run(const sandbox::OutputSink& output, const std::stop_token& stop) const;

 private:
  enum class Side : bool { real, draft };

  SetupScript(Workspace& workspace, Runtime& runtime, config::Environment environment,
              sandbox::Access access, std::string slot, std::string owner);

  std::string input_digest(const std::string& path, bool enters_folders) const;
  std::set<sandbox::Place> named_places() const;
  std::set<sandbox::Place> places_near(Side side, bool (*test)(std::string_view)) const;
  const sandbox::ReadOnlyTree& tree_of(Side side, const sandbox::Place& place) const;
  std::string lock_files_digest(Side side) const;
  std::string users_inputs_digest() const;
  process::ProgramResult with_marks(const char* script, const std::vector<std::string>& names,
                                    std::string_view input, const std::stop_token& stop) const;
  std::string mark_for_draft(const std::string& digest) const;
  void leave_mark(const std::stop_token& stop) const;
  void write_marks(const std::vector<std::string>& names, const std::vector<sandbox::Place>& needed,
                   const std::stop_token& stop) const;

  Workspace& workspace_;
  Runtime& runtime_;
  config::Environment environment_;
  sandbox::Access access_;
  /// All environments have one slot, since each may overwrite what another has installed.
  std::string slot_;
  std::string owner_;
};

}  // namespace galley::workspace
