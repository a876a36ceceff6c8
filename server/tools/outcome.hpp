#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/line_anchor.hpp"
#include "model/model.hpp"

/// What a tool call looks like to the user, before and after.
namespace galley::tools {

enum class Kind : std::uint8_t { read, edit, search, execute, fetch, other };

/// How a call is shown to the user.
struct Card {
  Kind kind = Kind::other;
  std::string title;
  /// The absolute path that it concerns: the file, or a command's folder.
  std::string path;
};

struct Edit {
  /// Unset for a new file.
  std::optional<std::string> before;
  std::string after;
  /// Absolute. For a file that is moved, `before` is its text at the old path.
  std::string path;
  /// Such as "Delete a.txt". Set if the call changes several files, to tell their diffs apart.
  std::string heading;
  bool is_removal = false;

  bool operator==(const Edit&) const = default;
};

enum class Progress : std::uint8_t { pending, in_progress, completed };
inline constexpr std::array progress_values = {Progress::pending, Progress::in_progress,
                                               Progress::completed};

struct Todo {
  std::string text;
  Progress progress = Progress::pending;
};

/// Ordered from the mildest to the most severe.
enum class Severity : std::uint8_t { note, warning, error };
inline constexpr std::array severities = {Severity::note, Severity::warning, Severity::error};

/// A problem that a code review has found.
struct Finding {
  /// Counts from 1 in each review.
  size_t number = 0;
  /// Relative in the first root, and absolute elsewhere.
  std::string path;
  /// Lines count from 1, and the range includes both.
  size_t line = 0;
  size_t end_line = 0;
  Severity severity = Severity::warning;
  std::string explanation;
  /// What those lines should be. Empty if nothing is suggested.
  std::string fix;
  /// Finds the lines again once they have moved.
  LineAnchor anchor;
};

struct Result {
  /// For the model.
  std::string text;
  bool failed = false;
  /// For the user, in a few words.
  std::string summary;
  std::vector<Edit> edits;
  /// The whole to-do list, if the call has replaced it.
  std::optional<std::vector<Todo>> todos;
  std::optional<Finding> finding;
  /// For the model, beside the text.
  std::vector<model::Image> images;
  /// The call has only waited for a background command, which still runs.
  bool is_polling = false;
};

std::string_view name_of(Progress progress);
std::string_view name_of(Severity severity);

std::string format_todos(const std::vector<Todo>& todos);
/// `path:line: severity:`, as a compiler's message starts.
std::string heading_of(const Finding& finding);
/// The heading, the explanation and the suggested fix.
std::string format_finding(const Finding& finding);
/// The result of reporting a finding after the `earlier` ones, which fails if it repeats one.
Result with_finding_numbered(Finding finding, const std::vector<Finding>& earlier);

}  // namespace galley::tools
