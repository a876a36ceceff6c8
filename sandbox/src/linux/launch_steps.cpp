#include "linux/launch_steps.hpp"

#include <linux/keyctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "linux/namespaces.hpp"

namespace galley::sandbox {

bool join_session(const LaunchContext& context, const Limits& limits, SetupStep& step) {
  const bool is_confined = context.policy.isolation != Isolation::none;
  NamespaceFds namespaces = context.draft.namespaces();
  if (!is_confined || context.policy.rules.network == Openness::open) namespaces.network = -1;
  // The session keyring holds credentials too. Failure means that there is none.
  if (is_confined) ::syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
  return step.begin("enter the draft's namespaces") && enter(namespaces) &&
         step.begin("set the command's limits") && set_limits(limits, context.has_namespaces());
}

void report_start(const LaunchContext& context, const MountPlan& plan, int pid) {
  std::vector<std::string> mounted = plan.hidden_folders;
  mounted.insert(mounted.end(), plan.hidden_files.begin(), plan.hidden_files.end());
  for (const Binding& binding : plan.bindings) {
    mounted.push_back(binding.target);
  }
  context.on_start(pid, std::move(mounted));
}

}  // namespace galley::sandbox
