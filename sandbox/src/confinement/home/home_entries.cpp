#include "confinement/home/home_entries.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

using EntryType = HomeEntry::Type;

/// This file lists the entries, so that a later session can remove those that it does not need.
constexpr const char* entry_list_name = "entries";
constexpr const char* stand_ins_name = "stand-ins";

/// Commands can leave anything at any path of the private home, with any mode.
void force_folder(const Tree& files, std::string_view path) {
  if (!path.empty()) force_folder(files, parent_of(path));
  const Stat stat = files.stat(path);
  if (stat.kind != Kind::folder) {
    files.remove(path);
    files.make_folders(path);
  } else if ((stat.mode & S_IRWXU) != S_IRWXU) {
    files.set_mode(path, stat.mode | S_IRWXU);
  }
}

bool is_in_place(const Tree& files, std::string_view path, const HomeEntry& entry) {
  const Kind kind = files.stat(path).kind;
  if (entry.type == EntryType::link)
    return kind == Kind::symlink && files.read_link(path) == entry.text;
  return kind == (entry.type == EntryType::folder_mount_point ? Kind::folder : Kind::file);
}

void place_entry(const Tree& files, std::string_view path, const HomeEntry& entry) {
  force_folder(files, parent_of(path));
  if (is_in_place(files, path, entry) && entry.type != EntryType::stand_in) return;
  if (files.stat(path).kind != Kind::file || entry.type == EntryType::folder_mount_point)
    files.remove_all(path);
  if (entry.type == EntryType::folder_mount_point) {
    files.make_folders(path);
  } else if (entry.type == EntryType::link) {
    files.write_link(path, entry.text);
  } else {
    files.write_file(path, [&](const Fd& file) { file.write(entry.text); }, {.mode = 0600});
  }
}

/// What commands have put in a mount point's folder before it became one is theirs, and stays.
void remove_entry(const Tree& files, std::string_view path, const HomeEntryMap& wanted) {
  for (; !path.empty() && !wanted.contains(join("/", path)); path = parent_of(path)) {
    const Kind kind = files.stat(path).kind;
    if (kind == Kind::unreadable) force_folder(files, parent_of(path));
    if (kind == Kind::folder && !files.list(path).empty()) return;
    files.remove(path);
  }
}

/// Returns the nearest entry above a path, or null.
const HomeEntry* entry_above(const HomeEntryMap& entries, std::string_view path) {
  for (path = parent_of(path); path != "/" && !path.empty(); path = parent_of(path)) {
    const auto found = entries.find(std::string(path));
    if (found != entries.end()) return &found->second;
  }
  return nullptr;
}

/// One command's mount covers nothing for another, so entries below a mount point may be needed.
enum class BelowMountPoints : std::uint8_t { drop, keep };

HomeEntryMap without_covered(const HomeEntryMap& entries, BelowMountPoints below) {
  HomeEntryMap kept;
  for (const auto& [path, entry] : entries) {
    const HomeEntry* above = entry_above(kept, path);
    if (above == nullptr ||
        (below == BelowMountPoints::keep && above->type == EntryType::folder_mount_point))
      kept.emplace(path, entry);
  }
  return kept;
}

HomeEntry entry_showing(const HostView& view, const std::string& source, Kind kind) {
  if (!view.is_home_in_place()) return {EntryType::link, source};
  return {kind == Kind::folder ? EntryType::folder_mount_point : EntryType::file_mount_point};
}

}  // namespace

HomeEntryMap entries_for(const HostView& view, const DraftBackend& draft, bool is_relocated) {
  HomeEntryMap entries;
  for (const auto& [path, text] : view.links) {
    entries[path] = {EntryType::link,
                     view.is_home_in_place() ? text : view.in_private_home(resolve_links(path))};
  }
  for (const StandIn& stand_in : view.stand_ins) {
    entries[stand_in.path] = {EntryType::stand_in, stand_in.text};
  }
  const ReadOnlyTree host("/");
  for (const std::string& path : view.readable) {
    const auto is_held = [&](const Layer& layer) { return is_within(layer.path, path); };
    // The mirror has the draft at its place in such a folder, and links to the rest.
    const bool is_copied = is_relocated && std::ranges::any_of(draft.layers(), is_held);
    const std::string source = is_copied ? draft.mirror_folder() + path : path;
    entries[path] = entry_showing(view, source, host.stat(relative_to(path, "/")).kind);
  }
  for (const Layer& layer : draft.layers()) {
    const std::string source = is_relocated ? draft.mirror_folder() + layer.path : layer.path;
    if (!layer.is_detached) entries[layer.path] = entry_showing(view, source, Kind::folder);
  }
  std::erase_if(entries, [&](const auto& each) { return !view.is_replaced(each.first); });
  return without_covered(entries, BelowMountPoints::drop);
}

std::string copy_of_stand_in(const PrivateHome& home, const StandIn& stand_in) {
  return fmt::format("{}/{}/{}", home.folder(), stand_ins_name,
                     stable_digest(stand_in.path + '\0' + stand_in.text));
}

HomeEntries::Lease::Lease(HomeEntries& owner, const HostView& view, HomeEntryMap entries)
    : owner_(owner) {
  const std::lock_guard lock(owner_.mutex_);
  entries_ = owner_.leased_.insert(owner_.leased_.begin(), std::move(entries));
  try {
    owner_.update(view);
  } catch (...) {
    owner_.leased_.erase(entries_);
    throw;
  }
}

HomeEntries::Lease::~Lease() {
  const std::lock_guard lock(owner_.mutex_);
  owner_.leased_.erase(entries_);
}

void HomeEntries::open() {
  const Tree top(home_.folder());
  top.remove_all(stand_ins_name);
  top.make_folders(stand_ins_name);
  if (top.stat(entry_list_name).kind == Kind::file) {
    std::istringstream list(top.open_file(entry_list_name).read());
    for (std::string path; std::getline(list, path, '\0');) {
      placed_[path] = {};
    }
  }
  top.make_folders(name_of(home_.files()));
  top.set_mode(name_of(home_.files()), S_IRWXU);
  is_open_ = true;
}

void HomeEntries::update(const HostView& view) {
  if (!is_open_) open();
  const Tree files(home_.files());
  HomeEntryMap wanted;
  for (const HomeEntryMap& entries : leased_) {
    wanted.insert(entries.begin(), entries.end());
  }
  wanted = without_covered(wanted, BelowMountPoints::keep);
  const HomeEntryMap before = std::exchange(placed_, wanted);
  for (const auto& [path, entry] : before) {
    remove_entry(files, relative_to(path, "/"), wanted);
  }
  if (before != wanted) store_list();
  for (const std::string& folder : view.replaced) {
    if (!wanted.contains(folder)) force_folder(files, relative_to(folder, "/"));
  }
  for (const auto& [path, entry] : wanted) {
    // A command's own change to a stand-in, as by `npm config set`, lasts for the session.
    const bool is_unchanged = before.contains(path) && before.at(path) == entry;
    if (!is_unchanged || !is_in_place(files, relative_to(path, "/"), entry))
      place_entry(files, relative_to(path, "/"), entry);
  }
  const Tree copies(join(home_.folder(), stand_ins_name));
  for (const StandIn& stand_in : view.stand_ins) {
    copies.create_exclusive(name_of(copy_of_stand_in(home_, stand_in)), stand_in.text);
  }
}

void HomeEntries::store_list() const {
  Tree(home_.folder()).write_file(entry_list_name, [&](const Fd& file) {
    std::string list;
    for (const auto& [path, entry] : placed_) {
      list += path + '\0';
    }
    file.write(list);
  });
}

}  // namespace galley::sandbox
