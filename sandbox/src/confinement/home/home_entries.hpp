#pragma once

#include <list>
#include <mutex>

#include "confinement/host_view.hpp"

namespace galley::sandbox {

/// Something that Galley puts in a private home.
struct HomeEntry {
  enum class Type : std::uint8_t { folder_mount_point, file_mount_point, link, stand_in };

  Type type = Type::link;
  /// This is a link's target, or a stand-in's content.
  std::string text;

  bool operator==(const HomeEntry&) const = default;
};

/// Maps real paths to what stands for them.
using HomeEntryMap = std::map<std::string, HomeEntry>;

HomeEntryMap entries_for(const HostView& view, const DraftBackend& draft, bool is_relocated);

/// Returns the file that holds a stand-in's text where no command can change it.
std::string copy_of_stand_in(const PrivateHome& home, const StandIn& stand_in);

/// Keeps Galley's own entries in a private home as the running commands need them, and leaves the
/// rest to those commands. Any thread may use it.
class HomeEntries {
 public:
  explicit HomeEntries(const PrivateHome& home) : home_(home) {}

  /// Keeps one command's entries in place while it lives.
  class Lease {
   public:
    Lease(HomeEntries& owner, const HostView& view, HomeEntryMap entries);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

   private:
    HomeEntries& owner_;
    std::list<HomeEntryMap>::iterator entries_;
  };

 private:
  void open();
  void update(const HostView& view);
  void store_list() const;

  const PrivateHome& home_;
  std::mutex mutex_;
  bool is_open_ = false;
  /// The newest comes first.
  std::list<HomeEntryMap> leased_;
  HomeEntryMap placed_;
};

}  // namespace galley::sandbox
