#include "review/shown_charset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/charset.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "tools/text/editorconfig.hpp"

namespace galley::review {
namespace {

/// `.editorconfig` is read from the user's files, so that the agent cannot choose how its own
/// change looks.
std::string read_users_editorconfig(const std::string& path) {
  try {
    return read_text_start(
        sandbox::ReadOnlyTree("/").open_file(sandbox::resolve_links(path).substr(1)),
        tools::editorconfig_size_limit);
  } catch (const std::runtime_error&) {
    return "";
  }
}

bool is_only_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

ShownCharset::ShownCharset(const std::string& text, const std::string& path) {
  if (is_only_ascii(text) || text.starts_with(byte_order_mark) || is_plainly_utf8(text)) return;
  name_ = legacy_charset(tools::editorconfig_charset(path, read_users_editorconfig));
  std::ranges::transform(name_, name_.begin(),
                         [](unsigned char byte) { return static_cast<char>(std::toupper(byte)); });
  if (!name_.empty() && from_charset(text, name_)) return;
  is_guess_ = true;
  // Windows-1252 lacks five bytes, and Latin-1 has them all.
  name_ = from_charset(text, "WINDOWS-1252") ? "WINDOWS-1252" : "ISO-8859-1";
}

std::string ShownCharset::decode(std::string bytes) const {
  if (name_.empty()) return bytes;
  return convert_charset(bytes, name_.c_str(), "UTF-8", replacement_character).value_or(bytes);
}

std::optional<std::string> ShownCharset::encode(const std::string& text) const {
  return name_.empty() ? text : to_charset(text, name_);
}

changes::Hunk DiffCharsets::decode(changes::Hunk hunk) const {
  hunk.header = before.decode(std::move(hunk.header));
  for (auto& [origin, text] : hunk.lines) {
    text = (origin == '+' ? after : before).decode(std::move(text));
  }
  return hunk;
}

std::string DiffCharsets::remark() const {
  if (before.name().empty() && after.name().empty()) return "";
  const auto name_of = [](const ShownCharset& charset) {
    return charset.name().empty() ? std::string("UTF-8") : charset.name();
  };
  const std::string change = before.name() == after.name() ? "" : name_of(before) + " → ";
  const bool is_guess = before.is_guess() || after.is_guess();
  return fmt::format("Shown as {}{}{}.", change, name_of(after),
                     is_guess ? ", unless .editorconfig names another charset" : "");
}

DiffCharsets charsets_of(const std::string& before, const std::string& after,
                         const std::string& path) {
  DiffCharsets charsets{{before, path}, {after, path}};
  // ASCII is valid in the other side's charset too, so that is no change of encoding.
  if (is_only_ascii(before)) charsets.before = charsets.after;
  if (is_only_ascii(after)) charsets.after = charsets.before;
  return charsets;
}

}  // namespace galley::review
