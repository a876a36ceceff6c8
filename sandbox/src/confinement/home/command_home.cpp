#include "confinement/home/command_home.hpp"

#include "confinement/home/cache_seeding.hpp"
#include "confinement/launch.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

std::string prefix_of_home(const DraftBackend& draft, const Policy& policy) {
  if (policy.confiner != Confiner::bubblewrap) return policy.home->files();
  return can_mount_home_in_place(draft) ? "" : "/run/galley-home";
}

}  // namespace

CommandHome::CommandHome(const DraftBackend& draft, const Policy& policy, bool is_relocated)
    : draft_(draft),
      home_(policy.home),
      is_relocated_(is_relocated),
      prefix_(prefix_of_home(draft, policy)),
      entries_(*home_) {
  if (!prefix_.empty()) seeded_caches_ = caches_to_seed(home_->tools(), policy.roots);
}

HostView CommandHome::view_for(const Policy& policy, Access access) const {
  HostView view = view_of_host(draft_, policy, access, prefix_);
  for (const std::string& cache : seeded_caches_) {
    if (!is_within_any(cache, view.hidden)) view.seeded_caches.push_back(cache);
  }
  return view;
}

std::unique_ptr<HomeEntries::Lease> CommandHome::prepare(const HostView& view) {
  home_->mark_used();
  auto lease = std::make_unique<HomeEntries::Lease>(entries_, view,
                                                    entries_for(view, draft_, is_relocated_));
  std::call_once(seeding_, [&] {
    for (const std::string& cache : view.seeded_caches) {
      if (!view.shows(cache)) seed_cache(*home_, cache);
    }
  });
  return lease;
}

Environment CommandHome::with_home(Environment environment, const HostView& view,
                                   const Policy& policy) const {
  const std::string home = view.in_private_home(policy.user.home);
  // Java takes the home folder from the account.
  if (home != policy.user.account_home)
    environment["JAVA_TOOL_OPTIONS"] += fmt::format(" -Duser.home=\"{}\"", home);
  if (view.is_home_in_place()) return environment;

  environment["HOME"] = home;
  for (const std::string& variable : home_->tools().variables) {
    const auto found = environment.find(variable);
    if (found == environment.end()) continue;
    const std::string first = found->second.substr(0, found->second.find(':'));
    found->second = view.in_private_home(resolve_links(first));
  }
  for (const StandIn& stand_in : view.stand_ins) {
    if (stand_in.variable.empty()) continue;
    if (view.is_replaced(stand_in.path)) {
      environment[stand_in.variable] = view.in_private_home(stand_in.path);
    } else if (policy.confiner != Confiner::bubblewrap) {
      environment[stand_in.variable] = copy_of_stand_in(*home_, stand_in);
    }
  }
  return environment;
}

}  // namespace galley::sandbox
