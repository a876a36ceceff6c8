#include "mirror/manifest.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// The log has `StampPair::holds_path` in this bit of the copy's stamp, which `stamp_of` never
/// sets.
constexpr Stamp holds_path_bit = 1;

/// The finaliser of SplitMix64. Stamps are stored, so the standard library's hash will not do.
Stamp mix(Stamp stamp, std::uint64_t value) {
  stamp = (stamp ^ value) + 0x9e3779b97f4a7c15U;
  stamp = (stamp ^ (stamp >> 30U)) * 0xbf58476d1ce4e5b9U;
  stamp = (stamp ^ (stamp >> 27U)) * 0x94d049bb133111ebU;
  return stamp ^ (stamp >> 31U);
}

}  // namespace

Stamp stamp_of(const Stat& stat) {
  if (stat.kind == Kind::absent) return 0;
  Stamp stamp = mix(mix(0, static_cast<std::uint64_t>(stat.kind)), stat.mode);
  // A folder's other metadata follows its content, and a FIFO's its use.
  if (stat.kind != Kind::folder && stat.kind != Kind::special) {
    stamp = mix(mix(stamp, stat.size), stat.inode);
    for (const Time time : {stat.modified, stat.changed}) {
      stamp = mix(stamp, static_cast<std::uint64_t>(time.time_since_epoch().count()));
    }
  }
  return (stamp | 2U) & ~recopy_bit;
}

/// In the log, the path follows.
struct Manifest::Header {
  std::uint32_t action;
  std::uint32_t path_size;
  Stamp real;
  Stamp copy;
};

Manifest::Manifest(std::string file) : file_(std::move(file)) {
  open_log();
  load();
}

void Manifest::open_log() {
  log_ = Fd(::open(file_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log_) throw_errno("cannot open {}", file_);
}

void Manifest::load() {
  const std::string bytes = log_.read();
  std::string_view rest = bytes;
  for (Header header{}; rest.size() >= sizeof header;) {
    std::memcpy(&header, rest.data(), sizeof header);
    if (header.path_size == 0 || header.path_size > rest.size() - sizeof header) break;
    apply(static_cast<Action>(header.action),
          std::string(rest.substr(sizeof header, header.path_size)),
          {header.real, header.copy & ~holds_path_bit, (header.copy & holds_path_bit) != 0});
    rest.remove_prefix(sizeof header + header.path_size);
  }
  saved_size_ = static_cast<off_t>(bytes.size() - rest.size());
}

StampPair Manifest::at(std::string_view path) const {
  const Listing* names = listing(parent_of(path));
  if (names == nullptr) return {};
  const auto found = names->find(name_of(path));
  return found != names->end() ? found->second : StampPair{};
}

const Manifest::Listing* Manifest::listing(std::string_view folder) const {
  const auto found = folders_.find(folder);
  return found != folders_.end() ? &found->second : nullptr;
}

std::vector<const Manifest::Folders::value_type*> Manifest::listings_from(
    const std::string& folder) const {
  std::vector<const Folders::value_type*> found;
  if (const auto own = folders_.find(folder); own != folders_.end()) found.push_back(&*own);
  for (const auto& below : strictly_below(folders_, folder)) {
    found.push_back(&below);
  }
  return found;
}

std::vector<std::string> Manifest::tops() const {
  std::vector<std::string> tops;
  for (const auto& [folder, names] : folders_) {
    if (!folders_.contains(parent_of(folder))) tops.push_back(folder);
  }
  return tops;
}

void Manifest::set(const std::string& path, StampPair stamps) {
  if (listing(parent_of(path)) != nullptr) record(Action::set, path, stamps);
}

void Manifest::add_listing(const std::string& folder) {
  if (listing(folder) == nullptr) record(Action::list, folder);
}

void Manifest::erase(const std::string& path) {
  record(Action::erase, path);
}

void Manifest::begin(const std::string& path) {
  append(Action::begin, path);
  const size_t earlier = unsaved_.size() - sizeof(Header) - path.size();
  try {
    save();
  } catch (const std::system_error&) {
    unsaved_.resize(earlier);
    throw;
  }
  unfinished_ = path;
}

void Manifest::end() {
  record(Action::end, unfinished_.value_or("."));
  save();
}

void Manifest::apply(Action action, const std::string& path, StampPair stamps) {
  const auto parent = folders_.find(parent_of(path));
  const std::string name(name_of(path));
  switch (action) {
    case Action::set:
      if (parent == folders_.end()) break;
      parent->second[name] = stamps;
      files_with_paths_.erase(path);
      if (stamps.holds_path) files_with_paths_.insert(path);
      listener_(parent->first);
      break;
    case Action::list:
      folders_.try_emplace(path);
      listener_(path);
      break;
    case Action::erase:
      if (parent != folders_.end() && parent->second.erase(name) > 0) listener_(parent->first);
      files_with_paths_.erase(path);
      erase_below(path);
      break;
    case Action::begin:
      unfinished_ = path;
      break;
    case Action::end:
      unfinished_.reset();
      break;
  }
}

void Manifest::erase_below(const std::string& path) {
  for (const auto* listing : listings_from(path)) {
    listener_(listing->first);
  }
  const auto folders = strictly_below(folders_, path);
  folders_.erase(folders.begin(), folders.end());
  folders_.erase(path);
  const auto files = strictly_below(files_with_paths_, path);
  files_with_paths_.erase(files.begin(), files.end());
}

void Manifest::append(Action action, const std::string& path, StampPair stamps) {
  const Header header{static_cast<std::uint32_t>(action), static_cast<std::uint32_t>(path.size()),
                      stamps.real, stamps.copy | (stamps.holds_path ? holds_path_bit : 0)};
  unsaved_.append(reinterpret_cast<const char*>(&header), sizeof header).append(path);
}

void Manifest::record(Action action, const std::string& path, StampPair stamps) {
  append(action, path, stamps);
  apply(action, path, stamps);
}

void Manifest::save() {
  if (unsaved_.empty()) return;
  if (std::exchange(may_be_torn_, true) && ::ftruncate(log_.get(), saved_size_) != 0)
    throw_errno("cannot write {}", file_);
  log_.write(unsaved_);
  may_be_torn_ = false;
  saved_size_ += static_cast<off_t>(unsaved_.size());
  unsaved_ = std::string();
}

void Manifest::compact() {
  save();
  for (const auto& [folder, names] : folders_) {
    append(Action::list, folder);
    for (const auto& [name, stamps] : names) {
      append(Action::set, join(folder, name), stamps);
    }
  }
  const std::string whole = std::exchange(unsaved_, {});
  Tree(std::string(parent_of(file_))).write_file(name_of(file_), [&](const Fd& file) {
    file.write(whole);
  });
  open_log();
  saved_size_ = static_cast<off_t>(whole.size());
}

}  // namespace galley::sandbox
