#pragma once

#include "confinement/home/home_entries.hpp"

namespace galley::sandbox {

/// Makes a sandbox's private home ready for each command. Any thread may use it.
class CommandHome {
 public:
  /// `policy.home` must be set.
  CommandHome(const DraftBackend& draft, const Policy& policy, bool is_relocated);

  /// Returns what one command sees, by that command's own policy.
  HostView view_for(const Policy& policy, Access access) const;
  /// Puts into the home what the command must find there while the result lives.
  std::unique_ptr<HomeEntries::Lease> prepare(const HostView& view);
  /// Leads tools to the home and its stand-ins, where those are not at the real paths.
  Environment with_home(Environment environment, const HostView& view, const Policy& policy) const;

 private:
  const DraftBackend& draft_;
  std::shared_ptr<PrivateHome> home_;
  bool is_relocated_;
  std::string prefix_;
  std::vector<std::string> seeded_caches_;
  std::once_flag seeding_;
  HomeEntries entries_;
};

}  // namespace galley::sandbox
