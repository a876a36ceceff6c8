#pragma once

#include <thread>

#include "base/synchronized.hpp"
#include "cli/console/composer.hpp"
#include "model/offers.hpp"
#include "session/session.hpp"

namespace galley::cli {

/// Completes `/commands`, some of their arguments, and `@files`. It keeps its own lists, so that a
/// key never waits for the session or the disk.
class Suggestions {
 public:
  /// Any thread may call this.
  std::vector<Suggestion> suggest(std::string_view before);

  /// Reads the commands anew, and has the files listed anew once they are wanted.
  void refresh(const session::Session& session);
  /// Starts listing the files if they are wanted. Returns whether new files or commands have come.
  bool poll(const session::Session& session);

 private:
  struct Lists {
    std::vector<session::CommandInfo> commands;
    /// These are only the models that can be listed without asking a server.
    std::vector<model::Offer> models;
    std::vector<acp::ConfigOption> guest_options;
    /// A folder ends in a slash.
    std::vector<std::string> paths;
    bool wants_paths = false;
    bool has_new_paths = false;
  };

  void read_commands(const session::Session& session);

  Synchronized<Lists> lists_;
  size_t commands_revision_ = 0;
  bool is_outdated_ = true;
  std::jthread lister_;
};

}  // namespace galley::cli
