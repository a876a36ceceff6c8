#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// What language servers are asked, and what they say. All paths are real and absolute.
namespace galley::lsp {

/// Both count from 0, and `character` counts UTF-16 code units, as the protocol does.
struct Position {
  size_t line = 0;
  size_t character = 0;

  auto operator<=>(const Position&) const = default;
};

struct Range {
  Position start;
  Position end;

  auto operator<=>(const Range&) const = default;
};

/// One error.
struct Problem {
  Range range;
  std::string message;
  /// The text of its first line, trimmed, by which it is known again once it has moved.
  std::string line_text;

  /// The message on one line, with nothing in it that a terminal would act on.
  std::string one_line() const;
  bool operator==(const Problem&) const = default;
};

/// The errors that a file has in the draft, and not in the user's version.
struct FileProblems {
  std::string server;
  /// Git's id of the proposed version. It is empty for a file that the draft has not changed.
  std::string blob;
  std::vector<Problem> problems;

  bool operator==(const FileProblems&) const = default;
};

using Problems = std::map<std::string, FileProblems>;
/// Maps paths to their text, as `text_for_server` gives it.
using Texts = std::map<std::string, std::string>;

enum class Ask : std::uint8_t { definition, references, symbols, rename, hover };

struct Query {
  Ask ask = Ask::definition;
  std::string path;
  Position position;
  /// The name at that position. For `symbols`, one to find in the whole project, if any.
  std::string symbol;
  std::string new_name;
};

struct Location {
  std::string path;
  Range range;
  /// A symbol's kind and name, or the text that a rename puts there.
  std::string text;

  auto operator<=>(const Location&) const = default;
};

struct Answer {
  std::vector<Location> locations;
  /// The texts of those locations that are in the project, and may be read.
  Texts texts;
  /// These files hold the name too, but none of the locations. A server can miss a use.
  std::vector<std::string> other_mentions;
  /// The user's rules keep files from the server that may hold further uses.
  bool may_miss_closed_uses = false;
  /// Markdown, for `hover`.
  std::string text;
  /// Says why there is no answer, if there is none.
  std::string failure;
};

}  // namespace galley::lsp
