#include "changes/diff/hunks.hpp"

#include <random>

#include "support.hpp"

using namespace galley::changes;

namespace {

std::string random_text(std::mt19937& random) {
  const std::vector<std::string> pieces = {"a\n", "b\n", "c\r\n", "\n", "\xE9\n", "d"};
  std::string text;
  for (size_t count = random() % 40; count > 0; --count) {
    text += pieces[random() % pieces.size()];
  }
  return text;
}

}  // namespace

TEST_CASE("all hunks give the new text, and none the old") {
  std::mt19937 random(1);
  for (unsigned round = 0; round < 500; ++round) {
    const std::string before = random_text(random);
    const std::string after = random_text(random);
    const std::vector<Hunk> hunks = diff_lines(before, after, round % 4);
    REQUIRE(apply_hunks(before, hunks, std::vector<bool>(hunks.size(), true)) == after);
    REQUIRE(apply_hunks(before, hunks, std::vector<bool>(hunks.size(), false)) == before);
  }
}

TEST_CASE("a later hunk applies without an earlier one") {
  const std::string before = "1\n2\n3\n4\n5";
  const std::vector<Hunk> hunks = diff_lines(before, "0\n0\n1\n2\n3\n4\nfive\n", 0);
  CHECK(apply_hunks(before, hunks, {false, true}) == "1\n2\n3\n4\nfive\n");
}

TEST_CASE("a merge keeps each side's bytes") {
  const TextMerge merged = merge_text("a\r\nb\nc\n\xE9", "A\r\nb\nc\n\xE9", "a\r\nb\nc\n\xE8");
  CHECK(merged.is_clean);
  CHECK(merged.text == "A\r\nb\nc\n\xE8");
  CHECK_FALSE(merge_text("a\n", "b\n", "c\n").is_clean);
}
