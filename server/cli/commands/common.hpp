#pragma once

#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal.hpp"
#include "session/session.hpp"

/// What several commands need.
namespace galley::cli {

/// The session with this id or, if that is empty, the current folder's latest.
session::SessionRecord find_record(const std::string& id);
/// Returns the options for a command that acts on all the folders of a stored session's draft.
session::Options options_for_stored(const std::string& id, session::Origin origin);
/// The current folder, and then the others as absolute paths.
std::vector<std::string> roots_with(const std::vector<std::string>& more_roots);
/// Returns the options for a new session in the current folder.
session::Options options_for_new(const WorkspaceOptions& workspace);

/// A stored session's review, which prints the draft's notices on standard error when it is opened
/// and when it is closed.
class CommandReview {
 public:
  explicit CommandReview(std::unique_ptr<review::Review> review);
  ~CommandReview();
  CommandReview(const CommandReview&) = delete;
  CommandReview& operator=(const CommandReview&) = delete;

  review::Review& operator*() const { return *review_; }
  review::Review* operator->() const { return review_.get(); }

 private:
  std::unique_ptr<review::Review> review_;
};

void print_notices(const std::vector<std::string>& notices);

int exit_status_of(agent::Stop ending);
/// Lists what waits in the draft as the program ends, and the commands to go on with. Those name
/// the session if it `is_elsewhere`.
void show_what_is_left(Terminal& terminal, session::Session& session, bool is_elsewhere);

}  // namespace galley::cli
