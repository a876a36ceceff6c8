#include "linux/home_mounts.hpp"

#include <sched.h>

#include <algorithm>

#include "confinement/launch.hpp"

namespace galley::sandbox {

bool can_mount_home_in_place(const DraftBackend& draft) {
  return draft.namespaces().user >= 0 && can_mount_without_links();
}

bool mount_in_private_home(const std::vector<Binding>& mounts, SetupStep& step) {
  if (mounts.empty()) return true;
  step.begin("make a mount namespace for the private home");
  return ::unshare(CLONE_NEWNS) == 0 && std::ranges::all_of(mounts, [&](const Binding& binding) {
           return step.begin("make the private home's mount at ", binding.target.c_str()) &&
                  mount_without_links(binding);
         });
}

}  // namespace galley::sandbox
