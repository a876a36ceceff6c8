#include "galley/sandbox/watcher.hpp"

#include <sys/sysctl.h>

#include <array>

// Every watch is refused here, so callers poll.
namespace galley::sandbox {

Watcher::Watcher() = default;

std::optional<Watcher::Id> Watcher::watch_folder(const Fd& /*folder*/) const {
  return std::nullopt;
}

std::optional<Watcher::Id> Watcher::watch_file(const Fd& /*folder*/,
                                               const std::string& /*name*/) const {
  return std::nullopt;
}

std::optional<Watcher::Id> Watcher::watch_writes(const Fd& /*folder*/,
                                                 const std::string& /*name*/) const {
  return std::nullopt;
}

std::optional<Watcher::Id> Watcher::watch_openings(const Fd& /*folder*/,
                                                   const std::string& /*name*/) const {
  return std::nullopt;
}

size_t Watcher::share_of_watches() {
  return 0;
}

void Watcher::remove(Id /*watch*/) const {}

Watcher::Events Watcher::take_events() const {
  return {};
}

Fd hold_path(const Fd& /*folder*/, const std::string& /*name*/) {
  return {};
}

std::string boot_id() {
  std::array<char, 64> id{};
  size_t size = id.size() - 1;
  ::sysctlbyname("kern.bootsessionuuid", id.data(), &size, nullptr, 0);
  return id.data();
}

}  // namespace galley::sandbox
