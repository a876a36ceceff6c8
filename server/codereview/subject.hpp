#pragma once

#include "agent/context.hpp"

/// What a code review looks at.
namespace galley::codereview {

struct Subject {
  enum class Kind : std::uint8_t { uncommitted, base, commit, draft };

  Kind kind = Kind::uncommitted;
  /// Names the base or the commit.
  std::string ref;
  /// What the user wants looked at most.
  std::string focus;
};

/// What the model is given to review.
struct Diffs {
  /// Such as "the uncommitted work".
  std::string description;
  /// The full id, if the files are a commit's.
  std::string commit;
  /// Each file's diff, with the numbers of the new lines.
  std::vector<std::string> files;
  /// The files that the model may not read.
  std::vector<std::string> withheld;
  /// How many files differ in the rest of the repository.
  size_t outside = 0;
};

/// Throws, naming the cause, if there is no such thing to review.
Diffs collect_diffs(const agent::AgentContext& context, const Subject& subject,
                    const std::stop_token& stop);

}  // namespace galley::codereview
