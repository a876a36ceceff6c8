#include "machine/machine_mounts.hpp"

#include <algorithm>
#include <filesystem>

#include "confinement/rights.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// Nothing inside makes a mount read-only, so a read-only path must come from a read-only share.
std::vector<Share>::const_iterator share_holding(const std::vector<Share>& shares,
                                                 const Share& source) {
  return std::ranges::find_if(shares, [&](const Share& share) {
    return share.is_writable == source.is_writable && is_within(source.path, share.path);
  });
}

bool is_host_folder(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::is_directory(path, unreadable);
}

}  // namespace

MachineMounts::MachineMounts(const LaunchContext& context, Access access, const std::string& home,
                             LentFiles& lent, const Environment& user_environment) {
  using enum wire::MountKind;
  const Policy& policy = context.policy;
  const std::string mirror = context.draft.mirror_folder();
  standing_shares_ = {{mirror, false}, {mirror, true}, {lent.folder(), false}};
  for (const std::string& path : policy.rules.reach.writable) {
    if (is_host_folder(path) && resolve_links(path) == path)
      standing_shares_.insert(standing_shares_.end(), {{path, false}, {path, true}});
  }
  mounts_ = {{show, "/tmp", {policy.temp, true, true}},
             {show, machine_home_mount_point, {home, true}},
             {show, lent_tools_mount_point, {lent.lend_tools(user_environment), false}}};
  show_host_paths(context.view, lent);
  show_draft(context, access);
  for (const std::string& path : context.view.hidden) {
    if (is_within_any(path, context.view.readable) || locate(context.draft.layers(), path))
      mounts_.push_back({hide, path});
  }
  for (const auto& [path, text] : context.view.links) {
    if (is_within_any(path, context.view.readable)) continue;
    mounts_.push_back({is_system_path(path) ? link_if_absent : link, path, {text}});
  }
  if (!policy.exclusive_folder.empty())
    mounts_.push_back({show, exclusive_folder_mount_point, {policy.exclusive_folder, true}});
}

void MachineMounts::show_host_paths(const HostView& view, LentFiles& lent) {
  using enum wire::MountKind;
  for (const std::string& path : view.readable) {
    if (std::ranges::count(view.writable, path) > 0) continue;
    // This computer's /usr/bin/python3 must not take the place of the image's.
    const wire::MountKind kind = is_system_path(path) ? show_if_absent : show;
    mounts_.push_back({kind, path, {is_host_folder(path) ? path : lent.lend(path), false}});
  }
  for (const std::string& path : view.writable) {
    if (!is_host_folder(path))
      throw Error("A container or a VM can write only folders of this computer, and {} is a file.",
                  path);
    mounts_.push_back({show, path, {path, true}});
  }
}

void MachineMounts::show_draft(const LaunchContext& context, Access access) {
  const DraftBackend& draft = context.draft;
  const std::vector<Layer>& layers = draft.layers();
  for (size_t index = 0; index < layers.size(); ++index) {
    if (layers[index].is_detached) continue;
    const Share view = {draft.view_path(index), access == Access::read_write};
    mounts_.push_back({wire::MountKind::show, layers[index].path, view});
  }
  for (const auto& [layer, path] : protected_places(context, access)) {
    const Share source = {join(draft.view_path(layer), path), false};
    mounts_.push_back({wire::MountKind::cover, join(layers[layer].path, path), source});
  }
}

std::vector<Share> MachineMounts::add_shares_to(std::vector<Share> shares) const {
  const auto add = [&](const Share& source) {
    if (share_holding(shares, source) == shares.end()) shares.push_back(source);
  };
  std::ranges::for_each(standing_shares_, add);
  for (const Planned& mount : mounts_) {
    if (wire::needs_share(mount.kind)) add(mount.source);
  }
  return shares;
}

std::vector<wire::Mount> MachineMounts::in_terms_of(const std::vector<Share>& shares) const {
  std::vector<wire::Mount> mounts;
  for (const Planned& mount : mounts_) {
    std::string source = mount.source.path;
    if (wire::needs_share(mount.kind)) {
      const auto share = share_holding(shares, mount.source);
      source = join(std::to_string(share - shares.begin()), relative_to(source, share->path));
    }
    mounts.push_back({mount.kind, mount.target, std::move(source)});
  }
  return mounts;
}

}  // namespace galley::sandbox
