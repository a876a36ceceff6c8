#pragma once

#include "confinement/launch_context.hpp"
#include "galley/sandbox/machine.hpp"
#include "machine/lent_files.hpp"
#include "machine/wire.hpp"

namespace galley::sandbox {

inline constexpr const char* machine_home_mount_point = "/home/galley";

/// What one command in a machine sees of this computer.
class MachineMounts {
 public:
  /// `user_environment` says where the programs to lend are.
  MachineMounts(const LaunchContext& context, Access access, const std::string& home,
                LentFiles& lent, const Environment& user_environment);

  /// Returns `shares`, and after them those that the command needs too.
  std::vector<Share> add_shares_to(std::vector<Share> shares) const;
  /// `shares` must be a result of `add_shares_to`.
  std::vector<wire::Mount> in_terms_of(const std::vector<Share>& shares) const;

 private:
  struct Planned {
    wire::MountKind kind = wire::MountKind::show;
    std::string target;
    /// For a link, the path is its text.
    Share source;
  };

  void show_host_paths(const HostView& view, LentFiles& lent);
  void show_draft(const LaunchContext& context, Access access);

  /// Every command gets these, so that going from reading to writing needs no restart.
  std::vector<Share> standing_shares_;
  std::vector<Planned> mounts_;
};

}  // namespace galley::sandbox
