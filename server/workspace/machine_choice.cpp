#include "workspace/machine_choice.hpp"

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::workspace {
namespace {

std::shared_ptr<sandbox::MachineDriver> driver_for(const config::Config& config) {
  throw Error("sandbox.runtime ({}) is not built yet.", config.origins.at("sandbox.runtime"));
}

}  // namespace

std::string machine_folder_of(const std::string& draft_folder) {
  return sandbox::join(draft_folder, "machine");
}

std::shared_ptr<const sandbox::MachineOptions> choose_machine(const config::Config& config,
                                                              const std::string& draft_folder) {
  if (config.sandbox.runtime == config::SandboxRuntime::native) return nullptr;
  return std::make_shared<sandbox::MachineOptions>(
      sandbox::MachineOptions{.driver = driver_for(config),
                              .folder = machine_folder_of(draft_folder)});
}

}  // namespace galley::workspace
