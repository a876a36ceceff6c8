#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace galley::cli {

struct Key {
  enum class Kind : std::uint8_t {
    /// A character, or a key that only the line editor knows, as `text` has it.
    other,
    paste,
    enter,
    newline,
    tab,
    back_tab,
    escape,
    up,
    down,
    left,
    right,
    home,
    end,
    backspace,
    erase,
    focus_gained,
    focus_lost,
    ignored,
  };

  Kind kind = Kind::other;
  std::string text;

  bool is_control(char letter) const {
    return kind == Kind::other && text.size() == 1 && text.front() == letter - 'A' + 1;
  }
};

/// Turns a terminal's bytes into keys, wherever they are cut.
class KeyDecoder {
 public:
  void append(std::string_view bytes) { bytes_ += bytes; }
  /// With `has_paused`, no more bytes have followed, so that a lone ESC is the Escape key.
  std::optional<Key> next(bool has_paused);
  bool is_undecided() const { return !bytes_.empty(); }

 private:
  std::optional<Key> next_sequence(bool has_paused);
  std::optional<Key> next_paste();
  std::string take(size_t size);

  std::string bytes_;
  /// How much of a paste has been searched for its end.
  size_t searched_ = 0;
};

}  // namespace galley::cli
