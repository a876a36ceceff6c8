#pragma once

#include "cli/terminal/terminal.hpp"
#include "review/review.hpp"

/// Draws changes on a terminal.
namespace galley::cli {

void show_heading(Terminal& terminal, const review::Review& review, const changes::Change& change,
                  std::string_view counter = "");
void show_hunk(Terminal& terminal, const changes::Hunk& hunk);
void show_diff(Terminal& terminal, std::string_view before, std::string_view after);
/// All of a change below its heading.
void show_body(Terminal& terminal, const review::Review& review, const changes::Change& change);
void show_changes(Terminal& terminal, const review::Review& review,
                  const std::vector<changes::Change>& listed);
/// A line for each change with the lines that it adds and removes, and their total.
void show_stat(Terminal& terminal, const review::Review& review,
               const std::vector<changes::Change>& listed);

}  // namespace galley::cli
