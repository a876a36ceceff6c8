#include "workspace/machine_choice.hpp"

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/vm.hpp"
#include "workspace/environment/saved_setup_driver.hpp"

namespace galley::workspace {
namespace {

std::shared_ptr<sandbox::MachineDriver> driver_for(const config::Config& config) {
  const config::Sandbox& wanted = config.sandbox;
  if (wanted.runtime == config::SandboxRuntime::vm) {
    return sandbox::vm_driver({sandbox::vm_system_folder(sandbox::UserFolders::from_environment()),
                               sandbox::current_environment()});
  }
  if (wanted.image.empty()) {
    throw Error(
        "sandbox.runtime is \"container\", and no image is named. Nothing was run. Set "
        "sandbox.image, or give the project a devcontainer.json and trust it.");
  }
  return sandbox::container_driver({.engine = wanted.engine,
                                    .oci_runtime = wanted.oci_runtime,
                                    .image = wanted.image,
                                    .environment = sandbox::current_environment()});
}

}  // namespace

std::string machine_folder_of(const std::string& draft_folder) {
  return sandbox::join(draft_folder, "machine");
}

std::shared_ptr<const sandbox::MachineOptions> choose_machine(const config::Config& config,
                                                              const std::string& draft_folder) {
  if (config.sandbox.runtime == config::SandboxRuntime::native) return nullptr;
  if (!config.devcontainer.fault.empty()) throw Error("{}", config.devcontainer.fault);
  return std::make_shared<sandbox::MachineOptions>(
      sandbox::MachineOptions{.driver = with_saved_setup(config, driver_for(config)),
                              .folder = machine_folder_of(draft_folder)});
}

}  // namespace galley::workspace
