#pragma once

#include <memory>
#include <string>
#include <vector>

#include "review/review.hpp"

namespace galley::cli {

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

}  // namespace galley::cli
