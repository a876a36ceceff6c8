#include "limits/disk_guard.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

using probes::bytes_per_mib;
using FileVisitor = std::function<void(const ReadOnlyTree&, const std::string& path, const Stat&)>;

constexpr std::uint64_t largest_disk_reserve = 512 * bytes_per_mib;

/// The amount by which `one` exceeds `other`, or zero.
std::uint64_t surplus(std::uint64_t one, std::uint64_t other) {
  return one - std::min(one, other);
}

/// Commands may still write this much where no room is left, so that one can clean up.
std::uint64_t allowance_for(std::uint64_t limit, std::uint64_t reserve) {
  return std::min({16 * bytes_per_mib, limit / 8, reserve / 2});
}

void visit_changed(const std::string& top, Time since, const FileVisitor& visit) {
  std::optional<ReadOnlyTree> tree;
  for (std::vector<std::string> waiting = {""}; !waiting.empty();) {
    const std::string folder = std::move(waiting.back());
    waiting.pop_back();
    try {
      if (!tree) tree.emplace(top);
      for (const auto& [name, stat] : tree->children(folder)) {
        if (stat.kind == Kind::folder) waiting.push_back(join(folder, name));
        if (stat.changed >= since) visit(*tree, join(folder, name), stat);
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): commands change the tree.
    }
  }
}

/// `fallocate` counts as no write, but shows while the file is open.
std::uint64_t written_by(const std::vector<probes::Process>& processes) {
  std::uint64_t open = 0;
  for (const probes::OpenFile& file : probes::open_files(processes)) {
    if (file.is_written) open += file.space;
  }
  return std::max(open, probes::bytes_written(processes));
}

/// Returns the command that has written most. Where the system does not show who has written the
/// `growth`, that is the newest one that has just run. Returns null if none has.
Watched* find_writer(const WatchedList& commands, std::uint64_t growth) {
  Watched* largest = nullptr;
  Watched* active = nullptr;
  std::uint64_t most = 0;
  for (const auto& command : commands) {
    const std::vector<probes::Process> processes = command->list_processes();
    command->written.settled = std::exchange(command->written.amount, written_by(processes));
    if (command->written.growth() > most) {
      most = command->written.growth();
      largest = command.get();
    }
    if (command->has_ended || command->is_in_machine ||
        activity_of(processes) != command->earlier_activity ||
        std::ranges::any_of(processes, &probes::Process::is_runnable))
      active = command.get();
  }
  return most >= growth / 2 && largest != nullptr ? largest : active;
}

}  // namespace

std::optional<DiskGuard::Volume> DiskGuard::read_volume() const {
  std::error_code failure;
  const std::filesystem::space_info space = std::filesystem::space(folders_.front(), failure);
  if (failure || space.capacity == 0) return std::nullopt;
  return Volume{space.available,
                std::min<std::uint64_t>(space.capacity / 20, largest_disk_reserve)};
}

std::uint64_t DiskGuard::measure(const WatchedList& commands) const {
  const Time since = since_;
  std::uint64_t use = 0;
  if (since == Time()) return use;
  for (const std::string& folder : folders_) {
    visit_changed(folder, since, [&](const auto& /*tree*/, const auto& /*path*/, const Stat& stat) {
      use += stat.kind == Kind::file && stat.links > 1 ? stat.space / stat.links : stat.space;
    });
  }
  // The volume itself can be a tmpfs.
  struct stat volume{};
  ::stat(folders_.front().c_str(), &volume);
  for (const auto& command : commands) {
    for (const probes::OpenFile& file : probes::open_files(command->list_processes())) {
      const bool is_on_volume = !file.is_in_memory || file.device == volume.st_dev;
      if (file.is_deleted && file.is_written && is_on_volume) use += file.space;
    }
  }
  return use;
}

void DiskGuard::start_over(std::uint64_t use, const Volume& volume) {
  measured_use_ = use;
  measured_free_ = last_free_ = volume.free;
  fallen_ = risen_ = 0;
}

bool DiskGuard::check(const WatchedList& commands, std::uint64_t limit) {
  const std::lock_guard lock(mutex_);
  const std::optional<Volume> volume = read_volume();
  if (!volume) return false;
  if (since_.load() == Time()) {
    // Files are stamped by a coarser clock, which lags.
    since_ = std::chrono::system_clock::now() - std::chrono::milliseconds(10);
    start_over(0, *volume);
  }
  const std::uint64_t fall = surplus(last_free_, volume->free);
  fallen_ += fall;
  risen_ += surplus(volume->free, last_free_);
  last_free_ = volume->free;
  if (limit == 0) return false;
  const std::uint64_t allowance = allowance_for(limit, volume->reserve);
  const std::uint64_t room =
      std::min(surplus(limit, measured_use_), surplus(measured_free_, volume->reserve));
  // Measuring at half of the room tells who used up the other half.
  if (fallen_ + risen_ > std::max(allowance, room / 2)) judge(commands, limit, *volume);
  return fall > allowance;
}

void DiskGuard::judge(const WatchedList& commands, std::uint64_t limit, const Volume& volume) {
  const std::uint64_t use = measure(commands);
  const std::uint64_t growth = surplus(use, measured_use_);
  const bool is_at_fault = measured_free_ < volume.reserve || growth >= fallen_ / 2;
  const bool has_no_room = use > limit || (volume.free < volume.reserve && is_at_fault);
  excess_ = has_no_room ? excess_ + growth : 0;
  start_over(use, volume);
  Watched* writer = find_writer(commands, growth);
  if (excess_ < allowance_for(limit, volume.reserve) || growth == 0) return;
  excess_ = 0;
  // A stopped command writes on for a moment, which must not cost another its life.
  const auto is_stopped = [](const auto& command) { return command->overrun().has_value(); };
  if (writer == nullptr || std::ranges::any_of(commands, is_stopped)) return;
  writer->stop_for({.resource = Resource::disk, .limit = limit, .is_machine_short = use <= limit});
}

void DiskGuard::release_reserved_space(const Watched& stopped, const WatchedList& commands) {
  const std::lock_guard lock(mutex_);
  // A command that has the file open could write to a range between our look and its release.
  std::set<std::uint64_t> in_use;
  for (const auto& command : commands) {
    for (const probes::OpenFile& file : probes::open_files(command->list_processes())) {
      in_use.insert(file.inode);
    }
  }
  const auto release = [&](const ReadOnlyTree& tree, const std::string& path, const Stat& stat) {
    if (stat.kind == Kind::file && stat.space >= bytes_per_mib && !in_use.contains(stat.inode))
      probes::release_unwritten_space(tree.open_file(path));
  };
  for (const std::string& folder : folders_) {
    visit_changed(folder, stopped.started - clock_tick, release);
  }
  if (const std::optional<Volume> volume = read_volume()) start_over(measure(commands), *volume);
}

}  // namespace galley::sandbox
