#pragma once

#include <list>

#include "base/countdown.hpp"
#include "base/synchronized.hpp"
#include "process/jobs.hpp"

namespace galley::workspace {

/// A port on which a background command listens.
struct ListeningPort {
  sandbox::Port port = 0;
  /// Where the user's browser finds it. It is empty until a port that needs it has been forwarded.
  std::string url;
};

/// Finds the ports on which background commands listen. The kernel has no event for that, so it
/// looks twice a second, and only while such a command runs. Any thread may call it.
class PortWatcher {
 public:
  /// It is called on the watcher's thread, once for each port, with the command's script.
  using Listener = std::function<void(const ListeningPort&, const std::string& script)>;

  /// Once it has been destroyed, its listener is not running and will not be called again.
  class Subscription {
   public:
    Subscription(PortWatcher& watcher, Listener listener);
    ~Subscription();
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

   private:
    PortWatcher& watcher_;
    std::list<Listener>::iterator entry_;
  };

  PortWatcher(process::Jobs& jobs, sandbox::Sandbox& sandbox);
  ~PortWatcher();
  PortWatcher(const PortWatcher&) = delete;
  PortWatcher& operator=(const PortWatcher&) = delete;

  /// The ports of a background command, as last seen.
  std::vector<ListeningPort> ports_of(std::int64_t job_id) const;
  /// Whether a running command listens, or has done so and may be restarting.
  bool has_server() const;
  /// Makes a port reachable from this machine, and returns its address there.
  std::string forward(sandbox::Port port);

 private:
  struct Watched {
    std::set<sandbox::Port> last_seen;
    /// Those of `last_seen` that are worth showing.
    std::set<sandbox::Port> shown;
    size_t announcements = 0;
    bool is_server = false;

    /// Takes a new look at the command's ports. Returns those that it adds to `announced`.
    std::set<sandbox::Port> update(const std::set<sandbox::Port>& ports,
                                   std::set<sandbox::Port>& announced);
  };
  using WatchedJobs = std::map<std::int64_t, Watched>;

  void poll();
  void announce(const std::set<sandbox::Port>& ports, const std::string& script);
  ListeningPort describe(sandbox::Port port) const;

  process::Jobs& jobs_;
  sandbox::Sandbox& sandbox_;
  Synchronized<WatchedJobs> watched_;
  Synchronized<std::list<Listener>> listeners_;
  /// Only the timer's thread uses it.
  std::set<sandbox::Port> announced_;
  Countdown next_poll_{[this] { poll(); }};
};

}  // namespace galley::workspace
