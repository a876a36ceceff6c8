#include "session/doctor/machine_check.hpp"

#include <chrono>

#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/vm.hpp"
#include "workspace/machine_choice.hpp"

namespace galley::session {
namespace {

std::chrono::duration<double> time_to_start(const sandbox::DraftBackend& draft,
                                            const sandbox::Policy& policy) {
  sandbox::Sandbox trial(draft, policy);
  const auto start = std::chrono::steady_clock::now();
  trial.probe();
  return std::chrono::steady_clock::now() - start;
}

}  // namespace

Check check_container_or_vm(const config::Config& config, const sandbox::DraftBackend& draft,
                            sandbox::Policy policy, const std::string& storage) {
  policy.machine = workspace::choose_machine(config, storage);
  policy.confiner = policy.machine->driver->kind();
  policy.rules.limits = config.sandbox.rules.limits;
  Check check;
  if (policy.confiner == sandbox::Confiner::vm) {
    check.fix =
        sandbox::find_kvm_obstacle({sandbox::vm_system_folder(policy.user), policy.environment});
  }
  if (!check.fix.empty()) {
    check.status = Check::Status::warning;
    check.limits.emplace_back("Without KVM, commands run many times slower.");
  }
  try {
    const double seconds = time_to_start(draft, policy).count();
    check.found =
        fmt::format("{}, which started in {:.1f} s", policy.machine->driver->describe(), seconds);
  } catch (const std::exception& failure) {
    check = {.status = Check::Status::failure, .found = failure.what()};
  }
  sandbox::discard_machine(policy.machine->folder);
  return check;
}

}  // namespace galley::session
