#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "base/synchronized.hpp"
#include "lsp/installed.hpp"
#include "lsp/project.hpp"
#include "lsp/types.hpp"

namespace galley::lsp {

class Worker;

/// A workspace's language servers. None starts before `permit` allows it and a file needs it. Any
/// thread may call it, but not with the workspace locked.
class Servers {
 public:
  Servers(Project& project, const config::LanguageServers& settings);
  ~Servers();
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;

  /// Looks for the programs again, and gives those that have failed a new chance.
  void configure(const config::LanguageServers& settings);
  /// Frees their memory until they are next needed.
  void stop_all();
  bool is_any_installed() const;
  /// Returns a line for each installed server.
  std::vector<std::string> describe() const;

  /// Says which servers may run and which files they are shown, and stops those that may not.
  void permit(const policy::Situation& situation);
  bool has_situation() const;
  /// Returns the command that the user has to allow before this file's server starts, if any.
  std::optional<policy::Request> needed_approval(const std::string& path) const;
  /// Lets this file's server run until the workspace is closed, unless the policy refuses it.
  void approve(const std::string& path);

  /// Call it before changes land unasked. Their errors stay new until `take_unreported` has told of
  /// them. The workspace may be locked.
  void keep_changes(const DraftState& draft);
  /// Begins to check the draft as of its last sync, and returns at once.
  void check();
  /// Waits for that, for no longer than the settings say.
  void wait(const std::stop_token& stop);
  bool is_checking() const;
  /// The new errors, masked, as of each server's last check.
  Problems problems() const;
  /// Like `problems`, without those that this reader has had. A server that is still checking is
  /// left out.
  Problems take_unreported(const std::string& reader);

  /// `reply` is called once, on any thread.
  void ask(const Query& query, const std::function<void(Answer)>& reply);

 private:
  using Workers = std::map<std::string, std::shared_ptr<Worker>>;

  /// What the workers' threads read and write too.
  struct Shared {
    std::vector<Installed> installed;
    std::optional<policy::Situation> situation;
    std::set<std::string> approved;
    std::chrono::milliseconds wait{};
    Problems problems;

    const Installed* server_for(std::string_view path) const;
    policy::Verdict verdict_for(const Installed& server) const;
    bool may_read(const std::string& path) const;
  };

  std::shared_ptr<Worker> worker_for(const Installed& server);
  Workers workers() const;
  void store(const std::string& server, Problems found);
  void explain_once(const Installed& server);

  Project& project_;
  Synchronized<Shared> shared_;
  /// Guards the members below. The workers' threads never take it.
  mutable std::mutex mutex_;
  std::map<std::string, ChangedFile> kept_;
  std::map<std::string, Problems> told_;
  std::set<std::string> explained_;
  Workers workers_;
};

}  // namespace galley::lsp
