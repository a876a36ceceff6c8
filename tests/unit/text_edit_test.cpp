#include "tools/text/text_edit.hpp"

#include "base/text.hpp"
#include "support.hpp"
#include "tools/text/editorconfig.hpp"
#include "tools/text/file_codec.hpp"

using namespace galley;

namespace {

std::string edited(std::string_view content, std::string_view from, std::string_view to) {
  return tools::replace_text(content, from, to, false).content;
}

std::string refusal(std::string_view content, std::string_view from, std::string_view to) {
  return failure_of([&] { edited(content, from, to); });
}

}  // namespace

TEST_CASE("an exact match wins over looser ones") {
  CHECK(edited("a  b\na b\n", "a b", "c") == "a  b\nc\n");
  CHECK(edited("x\r\ny\nx\ny\n", "x\r\ny", "z") == "z\nx\ny\n");
}

TEST_CASE("a match never splits a CRLF") {
  CHECK(edited("a\r\nb\r\n", "\nb", "\nc\nd") == "a\r\nc\r\nd\r\n");
  CHECK(edited("a\r\nb\r\n", "a\n", "") == "b\r\n");
  CHECK(edited("a\r\nb", "b", "b\nc") == "a\r\nb\r\nc");
}

TEST_CASE("overlapping occurrences are ambiguous") {
  CHECK(mentions(refusal("aaa", "aa", "b"), "occurs 2 times"));
  CHECK(tools::replace_text("aaaaa", "aa", "b", true).content == "bba");
}

TEST_CASE("a loose match takes the file's indentation") {
  CHECK(edited("\tif (a) {\n\t\tb();\n\t}\n", "  if (a) {\n    b();\n",
               "  if (a) {\n    c();\n    d();\n") == "\tif (a) {\n\t\tc();\n\t\td();\n\t}\n");
  CHECK(edited("    a = 1\n    b  = 2 \n", "a = 1\nb = 2", "if x:\n    a = 1\nb = 2") ==
        "    if x:\n        a = 1\n    b  = 2 \n");
  CHECK(edited("a\n\tb", "  b\n", "  c\n") == "a\n\tc");
}

TEST_CASE("a loose match is refused if it is not unique, or needs a guess") {
  CHECK(mentions(refusal("\ta\n\t\ta\n", "  a", "  b"), "if whitespace is ignored, at lines 1, 2"));
  CHECK(mentions(refusal("\ta\n", "  a", "  a\n    deeper"), "the file, which has:\n\ta"));
  CHECK(mentions(refusal("a\n  b\n", "a\nb", "c\nd"), "indented differently"));
}

TEST_CASE("a miss quotes the closest text") {
  CHECK(mentions(refusal("zero\nfirst\nsecond\n", "first\n2nd", "x"), "line 2:\nfirst\nsecond"));
  CHECK(mentions(refusal("a\n", "1\ta\n2\tb", "x"), "without the line numbers"));
  CHECK(mentions(refusal("a\n", "", "x"), "old_text is empty"));
}

TEST_CASE("lines that end in CR alone are named as the cause of a miss, with a way that works") {
  CHECK(mentions(refusal("a\rb\r", "a\nb", "a\nc"), "end in CR alone"));
  CHECK(edited("a\rb\r", "a\rb", "a\rc") == "a\rc\r");
}

TEST_CASE("bytes that are not UTF-8 are never replaced by their stand-in") {
  CHECK(edited("caf\xE9\nb\n", "caf\uFFFD\nb", "caf\uFFFD\nc") == "caf\xE9\nc\n");
  CHECK(mentions(refusal("caf\xE9 1\n", "caf\uFFFD 1", "caf\uFFFD 2"), "not UTF-8"));
  CHECK(edited("caf\xE9 1\n", " 1", " 2") == "caf\xE9 2\n");
}

TEST_CASE("UTF-8 is not mixed into a file in an unknown encoding") {
  const auto add_to = [](const std::string& bytes) {
    tools::FileCodec(bytes, {}).require_one_encoding(bytes, bytes + "naïve");
  };
  CHECK(mentions(failure_of([&] { add_to("caf\xE9\n"); }), "not UTF-8"));
  CHECK_NOTHROW(add_to("é é \xFF\n"));
}

TEST_CASE("each editor's name for an encoding is understood") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"iso88591", "é", "\xE9"}, {"iso-8859-15", "€", "\xA4"},       {"windows1252", "€", "\x80"},
      {"cp1251", "я", "\xFF"},   {"windows1255", "ש", "\xF9"},       {"koi8r", "я", "\xD1"},
      {"macroman", "é", "\x8E"}, {"shiftjis", "\\あ", "\\\x82\xA0"}, {"euc-jp", "あ", "\xA4\xA2"},
      {"gbk", "中", "\xD6\xD0"}, {"euckr", "한", "\xC7\xD1"},        {"cp437", "é", "\x82"}};
  for (const auto& [name, text, bytes] : cases) {
    const tools::FileCodec codec(bytes, {name, "the editor"});
    CHECK(codec.decode(bytes) == text);
    CHECK(codec.encode(text) == bytes);
  }
}

TEST_CASE("an .editorconfig's sections match as its specification says") {
  const auto matches = [](const std::string& section, std::string_view path) {
    return tools::parse_editorconfig("[" + section + "]\ncharset = x", path).charset.has_value();
  };
  const std::vector<std::array<std::string, 3>> cases = {
      // A section, a path that it matches, and one that it does not.
      {"*.c", "a/b.c", "b.cc"},  {"a/*.c", "a/b.c", "x/a/b.c"},
      {"/a*", "ab", "a/b"},      {"a/**.c", "a/b/c.c", "b/c.c"},
      {"a/**/z", "a/z", "az"},   {"**/z", "z", "az"},
      {"?.c", "é.c", "ab.c"},    {"[a-c].c", "b.c", "d.c"},
      {"[!ab].c", "c.c", "a.c"}, {"*.{c,{h,i}pp,}", "a.ipp", "a.h"},
      {"{one}", "{one}", "one"}, {"f{3..12}", "f10", "f13"},
      {"a\\*", "a*", "ab"},      {"{a,b", "{a,b", "a"}};
  for (const auto& [section, path, other] : cases) {
    CAPTURE(section);
    CHECK(matches(section, path));
    CHECK_FALSE(matches(section, other));
  }
}

TEST_CASE("a match through look-alikes keeps them wherever the text is repeated") {
  CHECK(edited("say \u201Chi\u201D\u00A0now\n", "\"hi\" now", "\"bye\" now, ok") ==
        "say \u201Cbye\u201D\u00A0now, ok\n");
  CHECK(edited("\u200Ba\u200Bb\u2013c\u200B\r\nd\r\n", "ab-c\nd", "ab-c\ne") ==
        "\u200Ba\u200Bb\u2013c\u200B\r\ne\r\n");
  CHECK(edited("it's 1\n", "it\u2019s 1", "it\u2019s 2") == "it's 2\n");
  CHECK(edited("a\u00A0b\na b\n", "a b", "c") == "a\u00A0b\nc\n");
}

TEST_CASE("a rewrite keeps the endings of lines that it leaves alone") {
  CHECK(tools::rewrite_text("a\r\nb\nc\r\n", "a\nb\nnew\nc\n") == "a\r\nb\nnew\r\nc\r\n");
  CHECK(tools::rewrite_text("", "a\r\n") == "a\r\n");
}

TEST_CASE("control and direction characters are spelt out") {
  CHECK(make_visible("a\x1B[2J\r\tb\n\u009Bé") == "a^[[2J^M\tb\n<U+009B>é");
  CHECK(visible_line("a\nb\xFF") == "a^Jb\uFFFD");
  CHECK(shorten("aé", 2) == "a…");
}
