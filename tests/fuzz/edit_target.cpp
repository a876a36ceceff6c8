// An input is a file, `old_text`, `new_text`, and anything at all for `replace_all`.
#include "base/text.hpp"
#include "target.hpp"
#include "tools/text/text_edit.hpp"

namespace galley::fuzz {
namespace {

struct Replacement {
  std::string content;
  std::string old_text;
  std::string new_text;
  bool replaces_all = false;
};

/// The file as it is, and as the model sees it, are the same.
bool is_plain_text(std::string_view text) {
  return !has_any(text, "\r") && !text.starts_with(byte_order_mark) && to_utf8(text) == text;
}

bool has_only_crlf(std::string_view text) {
  const auto has_bare_newline = [](std::string_view line) {
    return line.ends_with('\n') && !line.ends_with("\r\n");
  };
  return has_any(text, "\n") && std::ranges::none_of(split_lines(text), has_bare_newline);
}

/// The obvious way. Unset if `old_text` is missing or ambiguous.
std::optional<std::string> replace_plainly(const Replacement& edit) {
  std::string text = edit.content;
  size_t at = text.find(edit.old_text);
  if (at == std::string::npos) return std::nullopt;
  if (!edit.replaces_all && at != text.rfind(edit.old_text)) return std::nullopt;
  while (at != std::string::npos) {
    text.replace(at, edit.old_text.size(), edit.new_text);
    at = text.find(edit.old_text, at + edit.new_text.size());
  }
  return text;
}

void check_lines_around(const Replacement& edit, const tools::EditedText& edited) {
  const auto lines = split_lines(edit.content);
  const size_t last = edited.line + static_cast<size_t>(std::ranges::count(edit.old_text, '\n'));
  std::string before;
  std::string after;
  for (size_t line = 1; line <= lines.size(); ++line) {
    if (line < edited.line) before += lines[line - 1];
    if (line > last && edited.replacements == 1) after += lines[line - 1];
  }
  require(edited.content.starts_with(before), "the lines before a match keep their bytes");
  require(edited.content.substr(before.size()).ends_with(after), "those after it do too");
}

void check_replacement(const Replacement& edit) {
  const auto edited = unless_refused([&] {
    return tools::replace_text(edit.content, edit.old_text, edit.new_text, edit.replaces_all);
  });
  const bool is_plain = is_plain_text(edit.content) && is_plain_text(edit.old_text) &&
                        is_plain_text(edit.new_text) && !edit.old_text.empty();
  if (is_plain && edit.content.find(edit.old_text) != std::string::npos) {
    const auto expected = replace_plainly(edit);
    require((edited ? edited->content : edit.content) == expected.value_or(edit.content),
            "an exact match is replaced, unless it is ambiguous");
  }
  if (!edited) return;
  require(edit.replaces_all || edited->replacements == 1, "one match is replaced");
  check_lines_around(edit, *edited);
  if (edit.content.starts_with(byte_order_mark))
    require(edited->content.starts_with(byte_order_mark), "a BOM stays");
  if (has_only_crlf(edit.content) && has_any(edited->content, "\n"))
    require(has_only_crlf(edited->content), "a file of CRLF lines stays one");
  if (to_utf8(edit.content) == edit.content)
    require(to_utf8(edited->content) == edited->content, "UTF-8 stays UTF-8");
}

void check_rewrite(const std::string& content, const std::string& new_text) {
  const std::string shown = tools::as_shown(without_bom(content));
  if (!shown.starts_with(byte_order_mark) && shown.find("\r\n") == std::string::npos)
    require(tools::rewrite_text(content, shown) == content,
            "writing what was read changes nothing");
  if (!is_plain_text(new_text)) return;
  const auto rewritten = unless_refused([&] { return tools::rewrite_text(content, new_text); });
  require(!rewritten || tools::as_shown(without_bom(*rewritten)) == new_text,
          "what was written is what is read");
}

void check_edit(std::string_view input) {
  const auto [content, old_text, new_text, all] = fields_of<4>(input);
  // The model's texts come out of JSON.
  const Replacement edit{content, to_utf8(old_text), to_utf8(new_text), !all.empty()};
  check_replacement(edit);
  check_rewrite(edit.content, edit.new_text);
}

}  // namespace

Target edit_target() {
  return {"edit",
          check_edit,
          {"one\ntwo\nthree\n\ftwo\f2\n2", "a\r\nb\r\nc\r\n\fa\nb\fa\nx\nb", "a a\na\fa\fbb\fall",
           "\tif (a) {\n\t\tb();\n\t}\n\f  if (a) {\n    b();\n\f  if (a) {\n    c();\n",
           "\uFEFFfirst\nlast\flast\n\fend\n", "caf\xE9\nb\n\fcaf\uFFFD\nb\fcaf\uFFFD\nc",
           "a\u00A0\u201Cb\u200B\u201D\r\nc\r\n\fa \"b\"\nc\fa \"d\"\nc"}};
}

}  // namespace galley::fuzz
