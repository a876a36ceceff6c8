#include "cli/commands/command_review.hpp"

#include "cli/terminal/terminal.hpp"

namespace galley::cli {

CommandReview::CommandReview(std::unique_ptr<review::Review> review) : review_(std::move(review)) {
  print_notices(review_->take_notices());
}

CommandReview::~CommandReview() {
  try {
    print_notices(review_->take_notices());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The notices stay for the next command.
  }
}

void print_notices(const std::vector<std::string>& notices) {
  Terminal terminal(stderr);
  for (const std::string& notice : notices) {
    terminal.is_screen() ? terminal.prose(notice, Style::yellow) : terminal.line(notice);
  }
}

}  // namespace galley::cli
