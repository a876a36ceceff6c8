#include "cli/console/keys.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "base/characters.hpp"
#include "base/text.hpp"

namespace galley::cli {
namespace {

constexpr std::string_view paste_start = "\x1B[200~";
constexpr std::string_view paste_end = "\x1B[201~";

Key key_named_by(const std::string& bytes) {
  using enum Key::Kind;
  static const Key previous_word{other, "\033b"};
  static const Key next_word{other, "\033f"};
  // clang-format off
  static const std::map<std::string, Key> keys = {
      {"\r", {enter}}, {"\033OM", {enter}}, {"\n", {newline}}, {"\033\r", {newline}},
      {"\033[13;2u", {newline}}, {"\033[27;2;13~", {newline}},
      {"\t", {tab}}, {"\033[Z", {back_tab}}, {"\033", {escape}},
      {"\033[A", {up}}, {"\033OA", {up}}, {"\x10", {up}},
      {"\033[B", {down}}, {"\033OB", {down}}, {"\x0E", {down}},
      {"\033[C", {right}}, {"\033OC", {right}}, {"\x06", {right}},
      {"\033[D", {left}}, {"\033OD", {left}}, {"\x02", {left}},
      {"\033[H", {home}}, {"\033OH", {home}}, {"\033[1~", {home}}, {"\033[7~", {home}},
      {"\033[F", {end}}, {"\033OF", {end}}, {"\033[4~", {end}}, {"\033[8~", {end}},
      {"\x7F", {backspace}}, {"\b", {backspace}}, {"\033[3~", {erase}},
      {"\033[1;5D", previous_word}, {"\033[1;3D", previous_word},
      {"\033[1;5C", next_word}, {"\033[1;3C", next_word},
      {"\033[I", {focus_gained}}, {"\033[O", {focus_lost}}};
  // clang-format on
  if (const auto found = keys.find(bytes); found != keys.end()) return found->second;
  if (bytes.starts_with('\033') && bytes.size() > 2) return {ignored};
  return {other, to_utf8(bytes)};
}

/// Zero if the sequence has yet to end.
size_t sequence_size(std::string_view bytes) {
  if (bytes.size() < 2) return 0;
  if (bytes[1] == '\033' || static_cast<unsigned char>(bytes[1]) > 0x7F) return 1;
  if (bytes[1] != '[' && bytes[1] != 'O') return 2;
  for (size_t at = 2; at < bytes.size(); ++at) {
    if (bytes[at] < ' ' || bytes[at] > '?') return at + 1;
  }
  return 0;
}

}  // namespace

std::string KeyDecoder::take(size_t size) {
  std::string taken = bytes_.substr(0, size);
  bytes_.erase(0, size);
  return taken;
}

std::optional<Key> KeyDecoder::next(bool has_paused) {
  if (bytes_.empty()) return std::nullopt;
  if (bytes_.starts_with(paste_start)) return next_paste();
  if (bytes_.starts_with('\033')) return next_sequence(has_paused);
  const auto size = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(bytes_[0])));
  if (bytes_.size() < size && !has_paused) return std::nullopt;
  return key_named_by(take(size < 2 ? 1 : first_character(bytes_).size()));
}

std::optional<Key> KeyDecoder::next_sequence(bool has_paused) {
  if (const size_t size = sequence_size(bytes_); size > 0) return key_named_by(take(size));
  if (!has_paused || bytes_.size() > 2) return std::nullopt;
  return key_named_by(take(bytes_.size()));
}

/// Terminals paste each line's end as a carriage return.
std::optional<Key> KeyDecoder::next_paste() {
  const size_t end = bytes_.find(paste_end, searched_);
  searched_ = end == std::string::npos ? bytes_.size() - paste_end.size() : 0;
  if (end == std::string::npos) return std::nullopt;
  const std::string whole = take(end + paste_end.size());
  std::string text =
      with_plain_endings(to_utf8(whole.substr(paste_start.size(), end - paste_start.size())));
  std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\0');
  return Key{Key::Kind::paste, std::move(text)};
}

}  // namespace galley::cli
