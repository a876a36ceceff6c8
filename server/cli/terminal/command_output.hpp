#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace galley::cli {

/// Picks the first lines of a command's output as they come, and the last ones at its end.
class CommandOutput {
 public:
  static constexpr size_t line_limit = 400;

  struct NewLines {
    /// These lines are to be printed, and are returned only once.
    std::vector<std::string> due;
    /// These are the newest of the others, the last of which may be unfinished.
    std::vector<std::string> latest;
  };

  /// Returns a `CommandOutput` that also drops colour codes, and what a progress bar has
  /// overwritten.
  static CommandOutput with_clean_lines(size_t first_lines);

  void append(std::string_view bytes);
  void finish();
  /// Unset if nothing has come since the last call.
  std::optional<NewLines> take_new_lines();

 private:
  void end_line();
  std::string shown_line() const;
  /// The last lines, after a count of those that they skip.
  std::vector<std::string> ending() const;

  size_t first_lines_ = 30;
  bool cleans_lines_ = false;
  bool has_new_text_ = false;
  std::vector<std::string> due_;
  std::string line_;
  std::deque<std::string> last_lines_;
  size_t count_ = 0;
};

}  // namespace galley::cli
