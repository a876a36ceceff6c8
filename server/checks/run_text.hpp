#pragma once

#include "checks/results.hpp"

/// The words for a run of the checks, which are the same in every front end.
namespace galley::checks {

/// Such as "passed" or "out of date".
std::string_view name_of(State state);
/// Such as "failed (exit status 1) in 2.1 s, and also fails without the changes".
std::string detail_of(const Result& result);
/// Returns the check's name, followed by `detail_of`.
std::string line_of(const Result& result);
/// Such as "2 passed, 1 failed".
std::string tally_of(const Run& run);
/// Returns the end of a result's output, safe for a terminal.
std::string last_lines_of(const Result& result);
/// A heading, a line for each check, and the end of each failure's output.
std::string text_of(const Run& run);
std::string note_for_agent(const Run& run);

}  // namespace galley::checks
