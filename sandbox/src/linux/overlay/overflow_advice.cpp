#include "linux/overlay/overflow_advice.hpp"

#include <unistd.h>

namespace galley::sandbox {

void OverflowAdvice::read(std::string_view chunk) {
  // Node and Go start it in lower case.
  constexpr std::string_view error_text = "alue too large for defined data type";
  if (has_seen_error_) return;
  tail_ += chunk;
  has_seen_error_ = tail_.find(error_text) != std::string::npos;
  tail_.erase(0, tail_.size() - std::min(tail_.size(), error_text.size()));
}

std::string OverflowAdvice::finish(const DraftBackend& draft, const Outcome& outcome) const {
  if (!has_seen_error_ || ::geteuid() == 0 || draft.namespaces().user < 0) return "";
  const ForeignFiles* foreign = ForeignFiles::of(draft);
  if (foreign != nullptr && foreign->make_all_changeable()) {
    return "\ngalley: \"Value too large\" came from files with another owner or group, which were "
           "new to the draft. They can be changed now, so run the command again.\n";
  }
  if (outcome.status == 0) return "";
  return "\ngalley: \"Value too large\" means that the overlay cannot change a file or folder "
         "whose "
         "owner or group is not the user's own. The user can give it their own with chown or "
         "chgrp. For one in the workspace, a new session with sandbox.draft = \"mirror\" works "
         "too.\n";
}

}  // namespace galley::sandbox
