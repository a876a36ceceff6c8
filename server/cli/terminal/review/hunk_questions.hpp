#pragma once

#include "cli/terminal/review/answer_sheet.hpp"
#include "cli/terminal/review/reading_aids.hpp"
#include "cli/terminal/review/review_checks.hpp"

namespace galley::cli {

inline constexpr const char* hunk_key_help =
    "y accept   n reject   s decide later   or type a note, to reject with it\n"
    "f accept the rest of this file   d reject it   a accept the rest of all files\n"
    "o open a folded file   w which call made this\n"
    "c run the checks on what you have accepted   t send their failure to the agent\n"
    "x split   e edit   b back   l list the files   q decide the rest later";

inline bool is_git_change(const Change& change) {
  return change.kind == changes::ChangeKind::git;
}

/// Asks until the sheet is finished, or until its git data has to wait for the other answers to
/// be carried out. Returns false if the user leaves before that.
bool ask_about_hunks(Terminal& terminal, const review::Review& review, AnswerSheet& sheet,
                     ReviewChecks& checks, ReadingAids& aids, const std::stop_token& stop);

}  // namespace galley::cli
