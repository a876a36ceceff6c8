#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// The form of a mask, and the way back from masked text to the real one.
namespace galley::secrets {

inline constexpr std::string_view mask_start = "[secret:";

/// Makes a name fit to stand in a mask.
std::string label_for(std::string_view name);
std::string mask_with(std::string_view label);
/// Returns each part of the text that has the form of a mask.
std::vector<std::string_view> masks_in(std::string_view text);
/// Whether what follows `before` lies inside a mask.
bool ends_inside_mask(std::string_view before);

/// A text with masks in it, which remembers what each has replaced.
class MaskedText {
 public:
  void append(std::string_view plain) { text_ += plain; }
  void append_mask(const std::string& mask, std::string_view value);

  const std::string& text() const { return text_; }
  /// Converts an offset in `text` to one in the real text.
  size_t real_offset(size_t offset) const;
  /// Puts the real values into an edited copy of `text`. Throws, in words for the model, if that
  /// has a mask whose value the real text lacks.
  std::string unmask(std::string_view edited) const;

 private:
  struct Replaced {
    std::string value;
    size_t count = 0;
  };

  std::string text_;
  /// By mask.
  std::map<std::string, Replaced, std::less<>> replaced_;
  /// From the end of each mask to the end of its value in the real text.
  std::map<size_t, size_t> ends_ = {{0, 0}};
};

}  // namespace galley::secrets
