#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What the two Galleys of a connection tell each other before the command starts.
namespace galley::remote {

/// The other machine runs `galley __remote CALL`.
inline constexpr std::string_view serving_command = "__remote";
/// Its first line starts with one of these. The project's absolute path or the error follows,
/// percent-encoded.
inline constexpr std::string_view ready_mark = "galley-remote-ready ";
inline constexpr std::string_view failure_mark = "galley-remote-failure ";

struct Call {
  /// This names the connection.
  std::string id;
  /// These earlier connections have dropped, which the other machine may not have noticed.
  std::vector<std::string> dropped_ids;
  /// See `Address::path`.
  std::string folder;
  /// This is the command line, without the program's name.
  std::vector<std::string> words;
  /// If set, this many bytes of a task's piped input come on standard input.
  std::optional<size_t> input_size;
  /// The file that they were redirected from, whose name says whether they are secrets.
  std::string input_path;

  /// Gives base64, in which no shell finds anything to expand.
  std::string encode() const;
  static Call decode(const std::string& encoded);
};

}  // namespace galley::remote
