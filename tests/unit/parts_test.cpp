#include "changes/diff/parts.hpp"

#include <doctest/doctest.h>

#include <random>

#include "changes/diff/word_diff.hpp"

namespace galley::changes {
namespace {

std::vector<Part> finest_parts(const TextPair& texts) {
  std::vector<Part> parts;
  for (const Hunk& hunk : diff_lines(texts.before(), texts.after())) {
    for (const Part& run : texts.split(part_of(hunk))) {
      std::ranges::move(texts.split(run), std::back_inserter(parts));
    }
  }
  return parts;
}

std::string marked_words(const std::vector<WordRun>& runs) {
  std::string text;
  for (const auto& [words, is_changed] : runs) {
    text += is_changed ? "[" + std::string(words) + "]" : std::string(words);
  }
  return text;
}

}  // namespace

TEST_CASE("the finest parts cover any change, and all or none of them give a side back") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must not vary.
  const auto some_text = [&] {
    std::string text = random() % 4 == 0 ? "\xEF\xBB\xBF" : "";
    for (auto count = 1 + random() % 12; count > 0; --count) {
      text += "line " + std::to_string(random() % 5) + (random() % 9 == 0 ? "\r\n" : "\n");
    }
    return random() % 3 == 0 ? text + "end" : text;
  };
  for (int round = 0; round < 1000; ++round) {
    const TextPair texts(some_text(), some_text());
    const std::vector<Part> parts = finest_parts(texts);
    REQUIRE(texts.is_covered_by(parts));
    REQUIRE(texts.apply(parts, std::vector<bool>(parts.size(), true)) == texts.after());
    REQUIRE(texts.apply(parts, std::vector<bool>(parts.size(), false)) == texts.before());
  }
}

TEST_CASE("parts can name any removed or added line alone") {
  const TextPair texts("a\nb\n", "A\nB\n");
  const std::vector<Part> parts = {
      {{0, 1}, {0, 0}}, {{1, 0}, {0, 1}}, {{1, 1}, {1, 0}}, {{2, 0}, {1, 1}}};
  REQUIRE(texts.is_covered_by(parts));
  CHECK(texts.apply(parts, {true, false, false, false}) == "b\n");
  CHECK(texts.apply(parts, {false, true, true, false}) == "a\nA\n");
  CHECK(texts.apply(parts, {false, false, false, true}) == "a\nb\nB\n");
}

TEST_CASE("parts that leave out a line, overlap or lie outside do not cover a change") {
  const TextPair texts("a\nb\n", "A\nB\n");
  const auto covers = [&](const std::vector<Part>& parts) { return texts.is_covered_by(parts); };
  CHECK_FALSE(covers({{{0, 1}, {0, 1}}}));
  CHECK_FALSE(covers({{{0, 2}, {0, 2}}, {{1, 1}, {1, 1}}}));
  CHECK_FALSE(covers({{{0, 3}, {0, 2}}}));
  CHECK_FALSE(covers({{{1, SIZE_MAX}, {0, 2}}}));
}

TEST_CASE("a BOM stays at the start, and lines stay apart, whichever parts are chosen") {
  const std::string bom = "\xEF\xBB\xBF";
  const TextPair texts(bom + "first line\r\nlast", bom + "x\r\nfirst line\r\nlast\r\nmore");
  const std::vector<Part> parts = finest_parts(texts);
  REQUIRE(parts.size() == 4);
  CHECK(texts.apply(parts, {true, false, false, false}) == bom + "x\r\nfirst line\r\nlast");
  CHECK(texts.apply(parts, {false, true, false, true}) == bom + "first line\r\nlast\r\nmore");
}

TEST_CASE("parts move with a save elsewhere, but not with one inside them or a new proposal") {
  const TextPair texts("1\n2\n3\n", "1\n2\nthree\n");
  const std::vector<Part> parts = finest_parts(texts);
  const auto moved = move_parts(parts, texts, {"0\n1\n2\n3\n", "0\n1\n2\nthree\n"});
  CHECK(moved.value_or(parts).front().before.offset == 3);
  CHECK_FALSE(move_parts(parts, texts, {"1\n2\nmine\n", "1\n2\nthree\n"}).has_value());
  CHECK_FALSE(move_parts(parts, texts, {"1\n2\n3\n", "one\n2\nthree\n"}).has_value());
}

TEST_CASE("only the words that differ are marked") {
  const WordDiff words = diff_words("if größe > limit: stop now", "if größer >= limit: go on");
  CHECK(marked_words(words.removed) == "if [größe] > limit: [stop now]");
  CHECK(marked_words(words.added) == "if [größer] >[=] limit: [go on]");
}

}  // namespace galley::changes
