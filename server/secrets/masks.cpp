#include "secrets/masks.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "secrets/names.hpp"

namespace galley::secrets {
namespace {

constexpr size_t label_name_limit = 64;
/// This leaves room for a number and a spelling after the name.
constexpr size_t label_limit = 100;

bool is_label_byte(char byte) {
  return is_name_byte(byte) || byte == '#';
}

}  // namespace

std::string label_for(std::string_view name) {
  std::string label(name.empty() ? "value" : name.substr(0, label_name_limit));
  std::ranges::replace_if(label, [](char byte) { return !is_name_byte(byte); }, '_');
  return label;
}

std::string mask_with(std::string_view label) {
  return fmt::format("{}{}]", mask_start, label);
}

std::vector<std::string_view> masks_in(std::string_view text) {
  std::vector<std::string_view> masks;
  for (size_t at = text.find(mask_start); at != std::string_view::npos;
       at = text.find(mask_start, at + 1)) {
    const std::string_view rest = text.substr(at + mask_start.size(), label_limit);
    const auto size =
        static_cast<size_t>(std::ranges::find_if_not(rest, is_label_byte) - rest.begin());
    if (size > 0 && rest.substr(size).starts_with(']'))
      masks.push_back(text.substr(at, mask_start.size() + size + 1));
  }
  return masks;
}

bool ends_inside_mask(std::string_view before) {
  before = last_bytes(before, mask_start.size() + label_limit);
  const size_t at = before.rfind(mask_start);
  return at != std::string_view::npos &&
         std::ranges::all_of(before.substr(at + mask_start.size()), is_label_byte);
}

void MaskedText::append_mask(const std::string& mask, std::string_view value) {
  const size_t real_end = real_offset(text_.size()) + value.size();
  text_ += mask;
  ends_[text_.size()] = real_end;
  ++replaced_.try_emplace(mask, Replaced{std::string(value)}).first->second.count;
}

size_t MaskedText::real_offset(size_t offset) const {
  const auto next = ends_.upper_bound(offset);
  const auto [end, real_end] = *std::prev(next);
  const size_t real = real_end + offset - end;
  return next == ends_.end() ? real : std::min(real, next->second);
}

std::string MaskedText::unmask(std::string_view edited) const {
  std::map<std::string_view, size_t> counts;
  for (const std::string_view mask : masks_in(text_)) {
    ++counts[mask];
  }
  std::string real;
  size_t copied = 0;
  for (const std::string_view mask : masks_in(edited)) {
    if (!counts.contains(mask)) {
      throw Error(
          "Nothing changed: {} is a mask for a secret that this file does not hold. Neither the "
          "mask nor the secret may be copied into it. Have the program read the variable, or write "
          "a placeholder for the user to fill in.",
          mask);
    }
    const auto found = replaced_.find(mask);
    // The file itself has this text, as a page about masks would.
    if (found == replaced_.end()) continue;
    if (found->second.count != counts[mask]) {
      throw Error(
          "Nothing changed: the file has both a secret and the very text of its mask, {}, so they "
          "cannot be told apart. Edit it with a command.",
          mask);
    }
    const auto at = static_cast<size_t>(mask.data() - edited.data());
    real += edited.substr(copied, at - copied);
    real += found->second.value;
    copied = at + mask.size();
  }
  return real.append(edited.substr(copied));
}

}  // namespace galley::secrets
