#pragma once

#include <functional>
#include <map>

#include "cli/console/text_area.hpp"

namespace galley::cli {

struct Suggestion {
  /// The suggestion replaces the text from this offset up to the cursor.
  size_t offset = 0;
  std::string text;
  std::string label;
  std::string description;
};

/// Suggests how the text before the cursor could go on. It must not wait for anything.
using Suggester = std::function<std::vector<Suggestion>(std::string_view before)>;

/// Puts a space before text that would otherwise run as a shell command.
std::string as_message(const std::string& text);

/// Where the user writes a message: a text area with history and a menu of suggestions.
class Composer {
 public:
  /// The history has the oldest message first.
  Composer(Suggester suggest, std::vector<std::string> history);

  /// Returns the message, if the key has sent one.
  std::optional<std::string> press(const Key& key);
  std::string text() const { return area_.text(); }
  /// A `!` at the start counts as typed. See `as_message`.
  void set(std::string_view text);
  /// Adds text that never starts a shell command.
  void append(std::string_view text);
  /// Whether the text starts with a `!` that the user has typed, and not pasted.
  bool is_shell_command() const;
  /// Empties the text area. Up brings the text back.
  std::string take();
  bool has_menu() const { return is_searching_ || !menu_.empty(); }
  /// Escape closes the menu, and with vi's keys it is part of editing a message.
  bool wants_escape() const { return has_menu() || (area_.has_vi_keys() && !text().empty()); }
  /// Asks the suggester again, once it has more to offer.
  void update_menu();

  Rows text_rows(size_t columns, size_t row_limit) const;
  Rows menu_rows(size_t columns, size_t row_limit) const;

 private:
  bool press_in_menu(const Key& key);
  void accept_suggestion();
  void close_menu();
  void edit(const Key& key);
  std::string text_to_send() const;
  void recall(bool is_older);
  std::vector<Suggestion> search_history() const;

  Suggester suggest_;
  TextArea area_;
  bool is_bang_typed_ = false;

  std::vector<std::string> history_;
  /// By position, the new message and the edits to recalled ones, until a message is sent.
  std::map<size_t, std::string> edits_;
  size_t position_;
  std::vector<Suggestion> menu_;
  size_t selected_ = 0;
  /// Enter takes a suggestion only if the user has picked it. Otherwise it sends what was typed.
  bool has_picked_ = false;
  bool wants_menu_ = false;
  bool is_searching_ = false;
};

}  // namespace galley::cli
