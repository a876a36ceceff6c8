#include "workspace/environment/saved_setup.hpp"

#include <spdlog/spdlog.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/vm.hpp"
#include "workspace/environment/container_image.hpp"
#include "workspace/environment/saved_folders.hpp"
#include "workspace/machine_choice.hpp"

namespace galley::workspace {
namespace {

constexpr const char* setups_folder_name = "setups";
/// The first use of a machine makes the one file in its folder, and each later use the other.
constexpr const char* first_use_file_name = "used";
constexpr const char* later_use_file_name = "used-again";
constexpr const char* output_folder_suffix = "-output";
constexpr const char* has_output_file_name = "has-output";
constexpr const char* vm_root_file_name = "root.squashfs";

bool are_installed(const std::vector<SetupScript>& scripts, const std::stop_token& stop) {
  return std::ranges::all_of(scripts,
                             [&](const auto& script) { return script.is_installed(stop); });
}

std::string image_tag_for(const std::string& folder) {
  return fmt::format("localhost/galley-setup:{}", sandbox::name_of(folder));
}

/// A VM's disk is sparse, and has to stay so.
void copy_machine_files(std::vector<std::string> arguments, const std::stop_token& stop) {
  arguments.insert(arguments.begin(), {"/bin/cp", "-aT", "--reflink=auto", "--remove-destination"});
  process::HostLauncher launcher(sandbox::current_environment());
  const sandbox::Command command{.arguments = std::move(arguments), .folder = "/", .timeout = {}};
  const process::ProgramResult result = process::run_program(launcher, command, "", stop);
  if (result.status != 0) throw Error("{}", result.error_text());
}

}  // namespace

SavedSetup::SavedSetup(Workspace& workspace, Runtime& runtime, std::stop_token stop)
    : workspace_(workspace),
      runtime_(runtime),
      stop_(std::move(stop)),
      machine_{.folder = machine_folder_of(workspace.draft_folder())} {
  delete_unused();
  const sandbox::Machine* machine = runtime.sandbox().machine();
  if (machine == nullptr || runtime.is_temporary()) return;
  is_vm_ = machine->driver().kind() == sandbox::Confiner::vm;
  const sandbox::Tree folder = sandbox::Tree::create(machine_.folder);
  is_new_ = folder.create_exclusive(first_use_file_name, "");
  if (!is_new_) folder.create_exclusive(later_use_file_name, "");
}

void SavedSetup::delete_unused() const {
  const auto remove_image = [this](const sandbox::Tree& folder) {
    if (folder.stat("image").kind == sandbox::Kind::absent) return true;
    // Only a session that uses a container has leave to run the engine.
    if (runtime_.sandbox().confiner() != sandbox::Confiner::container) return false;
    ContainerImage(*runtime_.config(), machine_.state_folder(), stop_)
        .remove(image_tag_for(folder.path()));
    return true;
  };
  delete_unused_copies(sandbox::join(runtime_.user().galley_state, setups_folder_name),
                       remove_image);
}

/// A project has one copy for each runtime and environment, which a newer one replaces.
std::string SavedSetup::folder_for(const std::vector<SetupScript>& scripts) const {
  const std::string owner =
      fmt::format("{}\n{}\n{}", workspace_.jail().roots().front(), is_vm_, scripts.back().owner());
  return fmt::format("{}/{}/{}", runtime_.user().galley_state, setups_folder_name,
                     sandbox::stable_digest(owner));
}

/// Covers the scripts, and the system that they have run on.
std::string SavedSetup::key_for(const std::vector<SetupScript>& scripts) const {
  std::string key;
  if (is_vm_) {
    const sandbox::ReadOnlyTree system(sandbox::vm_system_folder(runtime_.user()));
    key = std::to_string(system.stat(vm_root_file_name).modified.time_since_epoch().count());
  } else {
    key = ContainerImage(*runtime_.config(), machine_.state_folder(), stop_).current();
  }
  for (const SetupScript& script : scripts) {
    key += ' ' + script.digest_for_copy();
  }
  return key;
}

/// The machine cannot start while the result is open. It is invalid if the machine is busy.
sandbox::Fd SavedSetup::stop_machine() const {
  runtime_.servers().reset_sandboxed();
  if (!runtime_.sandbox().machine()->stop_if_idle()) return {};
  sandbox::Fd lock = lock_folder(machine_.state_folder(), LOCK_EX | LOCK_NB);
  // A side chat may have begun while the scripts ran.
  if (std::filesystem::exists(sandbox::join(machine_.folder, later_use_file_name))) return {};
  return lock;
}

void SavedSetup::restore(const std::vector<SetupScript>& scripts) {
  const bool is_unused = is_new_ || runtime_.sandbox().machine() == nullptr;
  // The scripts may run the agent's changes and tools, which must not reach other conversations.
  may_save_ =
      is_unused && runtime_.jobs().commands().empty() && workspace_.lock().draft().is_empty();
  if (!is_new_ || scripts.empty()) return;
  const std::string folder = folder_for(scripts);
  const sandbox::Fd reading = lock_folder(folder, LOCK_SH | LOCK_NB);
  if (!reading || config::read_file(sandbox::join(folder, "key")) != key_for(scripts)) return;
  if (std::filesystem::exists(sandbox::join(folder, has_output_file_name))) {
    // Scripts that have to run for their output get a new machine, as they had the first time.
    const std::optional<SavedOutput> output = open_output(scripts, LOCK_SH);
    if (!output || !output->fits()) return;
  }
  note_use_of_saved_copy(sandbox::Tree(folder));
  if (const sandbox::Fd stopped = stop_machine(); stopped && copy_from(folder)) is_new_ = false;
}

/// The marks of the scripts are in the machine's root, which comes last. So the scripts run after
/// a copy that was cut short.
bool SavedSetup::copy_from(const std::string& folder) const {
  const ContainerImage image(*runtime_.config(), machine_.state_folder(), stop_);
  const std::string image_id = config::read_file(sandbox::join(folder, "image")).value_or("");
  if (!is_vm_ && !image.exists(image_id)) return false;
  // The user's tool settings, which may be there already, are newer than the saved ones.
  copy_machine_files({"--update", folder + "/home", machine_.home_folder()}, stop_);
  if (!is_vm_) {
    image.keep(image_id);
    return true;
  }
  const sandbox::Tree state(machine_.state_folder());
  state.remove("disk");
  const std::string root = sandbox::join(machine_.folder, vm_root_file_name);
  copy_machine_files({"--link", sandbox::join(folder, vm_root_file_name), root}, stop_);
  copy_machine_files({folder + "/disk", state.path() + "/new-disk"}, stop_);
  state.move("new-disk", state, "disk");
  return true;
}

/// Returns nothing while another process has the copy in use.
std::optional<SavedOutput> SavedSetup::open_output(const std::vector<SetupScript>& scripts,
                                                   int lock) const {
  // At another path, what a script installs holds that path, so no other draft could use it.
  if (runtime_.is_temporary() || !runtime_.sandbox().is_in_place()) return std::nullopt;
  const std::string folder = folder_for(scripts) + output_folder_suffix;
  sandbox::Fd locked = lock_folder(folder, lock | LOCK_NB);
  if (!locked) return std::nullopt;
  return SavedOutput(workspace_, runtime_, scripts, folder, std::move(locked), stop_);
}

std::optional<SavedOutput> SavedSetup::find_output(const std::vector<SetupScript>& scripts) {
  std::optional<SavedOutput> output = open_output(scripts, LOCK_SH);
  if (!output || !output->fits() || !are_installed(scripts, stop_)) {
    SavedOutput::abandon_restoring(workspace_);
    return std::nullopt;
  }
  may_save_ = false;
  return output;
}

void SavedSetup::forget(const std::vector<SetupScript>& scripts) const {
  if (scripts.empty()) return;
  std::filesystem::remove(sandbox::join(folder_for(scripts), "key"));
  std::filesystem::remove(sandbox::join(folder_for(scripts) + output_folder_suffix, "key"));
}

void SavedSetup::save(const std::vector<SetupScript>& scripts) const {
  if (scripts.empty() || !may_save_) return;
  try {
    const bool has_output = !workspace_.lock().draft().is_empty();
    // A secret cannot be looked for in all of a machine, whose disk even keeps deleted files.
    const bool saves_machine = is_new_ && runtime_.environment().secrets().empty();
    if ((!has_output && !saves_machine) || !are_installed(scripts, stop_)) return;
    const auto output = has_output ? open_output(scripts, LOCK_EX) : std::nullopt;
    if (has_output && (!output || !output->save())) return;
    if (saves_machine) save_machine(scripts, has_output);
  } catch (const std::runtime_error& failure) {
    if (stop_.stop_requested()) throw;
    spdlog::warn("cannot save the result of a set-up: {}", failure.what());
  }
}

void SavedSetup::save_machine(const std::vector<SetupScript>& scripts, bool has_output) const {
  const sandbox::Tree folder = sandbox::Tree::create(folder_for(scripts));
  const sandbox::Fd writing = lock_folder(folder.path(), LOCK_EX | LOCK_NB);
  const sandbox::Fd stopped = writing ? stop_machine() : sandbox::Fd();
  if (!stopped) return;
  begin_saved_copy(folder, workspace_.jail().roots().front());
  copy_to(folder.path());
  if (has_output) folder.create_exclusive(has_output_file_name, "");
  folder.create_exclusive("key", key_for(scripts));
}

void SavedSetup::copy_to(const std::string& folder) const {
  copy_machine_files({machine_.home_folder(), folder + "/home"}, stop_);
  if (is_vm_) {
    const std::string root = sandbox::join(machine_.folder, vm_root_file_name);
    copy_machine_files({"--link", root, sandbox::join(folder, vm_root_file_name)}, stop_);
    return copy_machine_files({machine_.state_folder() + "/disk", folder + "/disk"}, stop_);
  }
  const ContainerImage image(*runtime_.config(), machine_.state_folder(), stop_);
  sandbox::Tree(folder).create_exclusive("image", image.commit(image_tag_for(folder)));
}

}  // namespace galley::workspace
