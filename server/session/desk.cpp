#include "session/desk.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::session {
namespace {

bool has_conflict_markers(std::string_view text) {
  return std::ranges::any_of(split_lines(text), [](std::string_view line) {
    return without_ending(line) == "<<<<<<< your file" ||
           without_ending(line) == ">>>>>>> the draft";
  });
}

}  // namespace

bool can_amend(const changes::Change& change, const changes::Blobs& blobs) {
  if (change.files.size() != 1 || !change.needs_review()) return false;
  const changes::FileChange& file = change.files.front();
  const changes::Version& before = change.conflict ? change.conflict->current : file.before;
  return is_unicode_file(blobs, file.after) && (!before.exists() || is_unicode_file(blobs, before));
}

void Desk::refresh() {
  state_.sync();
}

void Desk::prepare() {
  state_.require_decidable();
  state_.workspace.draft().sync();
}

std::vector<changes::Outcome> Desk::decide(const std::vector<changes::Decision>& decisions) {
  return Review(state_.workspace.draft(), state_.workspace.jail(), state_.conversation)
      .decide(decisions);
}

void Desk::amend(const changes::Change& change, std::string_view text) {
  const std::string name = state_.workspace.jail().display(change.place);
  if (!can_amend(change, draft().blobs()))
    throw Error("The change to {} is not one of UTF-8 or UTF-16 text, so it cannot be edited.",
                name);
  if (text.size() > changes::text_limit) throw Error("The text is larger than 16 MiB.");
  if (change.conflict && has_conflict_markers(text))
    throw Error("{} still has conflict markers. Keep the lines that you want, without them.", name);
  state_.workspace.draft().amend(change, text);
  state_.conversation.tell_once(fmt::format(
      "The user has edited your change to {}. Read it again, and keep their edit.", name));
}

changes::Undone Desk::undo(bool gives_up) {
  changes::Undone undone = state_.workspace.draft().undo(gives_up);
  report_undo(state_.conversation, undone, state_.workspace.jail());
  return undone;
}

}  // namespace galley::session
