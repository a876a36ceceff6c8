#include "changes/decision.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "galley/sandbox/error.hpp"

namespace galley::changes {
namespace {

TextPair texts_of_change(const Blobs& blobs, const Change& change) {
  const FileChange& file = change.files.front();
  return {blobs.read_text(file.before), blobs.read_text(file.after)};
}

/// The parts may come from another process.
void require_valid_parts(const Blobs& blobs, const Decision& decision, const TextPair& texts) {
  if (!can_have_parts(blobs, decision.change) || decision.parts.size() != decision.hunks.size() ||
      !texts.is_covered_by(decision.parts))
    throw Error("the chosen lines do not fit the change");
}

std::string text_with_chosen(const Blobs& blobs, const Decision& decision,
                             const std::vector<bool>& chosen) {
  if (!decision.parts.empty()) {
    const TextPair texts = texts_of_change(blobs, decision.change);
    require_valid_parts(blobs, decision, texts);
    return texts.apply(decision.parts, chosen);
  }
  const std::vector<Hunk> hunks = hunks_of(blobs, decision.change);
  if (hunks.size() != chosen.size())
    throw Error("the change has {} hunks, not {}", hunks.size(), chosen.size());
  return apply_hunks(blobs.read_text(decision.change.files.front().before), hunks, chosen);
}

bool holds_chosen_line(const Part& part, const ChosenLines& lines) {
  const auto holds = [](LineRange range, const std::set<size_t>& numbers) {
    const auto first = numbers.upper_bound(range.offset);
    return first != numbers.end() && *first <= range.end();
  };
  return holds(part.before, lines.before) || holds(part.after, lines.after);
}

/// Splits a part down to single lines where it holds a chosen one.
void add_split_part(std::vector<Part>& parts, const Part& part, const TextPair& texts,
                    const ChosenLines& lines) {
  const std::vector<Part> pieces =
      holds_chosen_line(part, lines) ? texts.split(part) : std::vector{part};
  if (pieces.size() == 1) return parts.push_back(pieces.front());
  for (const Part& piece : pieces) {
    add_split_part(parts, piece, texts, lines);
  }
}

/// Neighbours with one verdict become one part, so that the model is told of them together.
void add_answered_part(Decision& decision, const Part& part, Answer answer) {
  if (!decision.parts.empty() && decision.hunks.back().verdict == answer.verdict &&
      answer.note.empty()) {
    Part& last = decision.parts.back();
    if (last.before.end() == part.before.offset && last.after.end() == part.after.offset) {
      last.before.count += part.before.count;
      last.after.count += part.after.count;
      return;
    }
  }
  decision.parts.push_back(part);
  decision.hunks.push_back(std::move(answer));
}

}  // namespace

bool answer_lines(const Blobs& blobs, Decision& decision, const ChosenLines& lines, Answer answer) {
  const TextPair texts = texts_of_change(blobs, decision.change);
  std::vector<Part> coarse = std::exchange(decision.parts, {});
  std::vector<Answer> earlier = std::exchange(decision.hunks, {});
  if (coarse.empty())
    std::ranges::transform(diff_lines(texts.before(), texts.after()), std::back_inserter(coarse),
                           part_of);
  earlier.resize(coarse.size(), {decision.whole.verdict});
  bool has_answered = false;
  for (size_t index = 0; index < coarse.size(); ++index) {
    std::vector<Part> pieces;
    add_split_part(pieces, coarse[index], texts, lines);
    for (const Part& piece : pieces) {
      const bool is_chosen = holds_chosen_line(piece, lines);
      Answer& own = is_chosen ? answer : earlier[index];
      add_answered_part(decision, piece, {own.verdict, std::exchange(own.note, {})});
      has_answered = has_answered || is_chosen;
    }
  }
  return has_answered;
}

bool Decision::has(Verdict verdict) const {
  if (hunks.empty()) return whole.verdict == verdict;
  if (decides_mode() && whole.verdict == verdict) return true;
  return std::ranges::find(hunks, verdict, &Answer::verdict) != hunks.end();
}

bool Decision::has_edits() const {
  return std::ranges::any_of(parts, [](const Part& part) { return part.edit.has_value(); });
}

bool Decision::is_put_off() const {
  return !has(Verdict::accept) && !has(Verdict::reject) && !has_edits();
}

bool Decision::decides_mode() const {
  if (hunks.empty()) return false;
  const FileChange& file = change.files.front();
  return file.before.exists() && file.before.mode != file.after.mode;
}

bool can_have_parts(const Blobs& blobs, const Change& change) {
  if (!change.is_routine() || change.files.size() != 1) return false;
  const auto& [place, before, after] = change.files.front();
  if (!after.is_file() || blobs.encoding_of(after) == Encoding::binary) return false;
  if (change.kind == ChangeKind::add) return after.size > 0;
  return change.kind == ChangeKind::modify && before.is_file() && before.blob != after.blob &&
         blobs.encoding_of(before) == blobs.encoding_of(after);
}

std::vector<Hunk> answered_hunks(const Blobs& blobs, const Decision& decision) {
  if (decision.parts.empty()) return hunks_of(blobs, decision.change);
  const TextPair texts = texts_of_change(blobs, decision.change);
  require_valid_parts(blobs, decision, texts);
  std::vector<Hunk> hunks;
  hunks.reserve(decision.parts.size());
  for (const Part& part : decision.parts) {
    hunks.push_back(texts.hunk_of(part));
  }
  return hunks;
}

Version apply_parts(const Blobs& blobs, const Decision& decision,
                    std::initializer_list<Verdict> verdicts) {
  const auto is_chosen = [&](const Answer& answer) {
    return std::ranges::find(verdicts, answer.verdict) != verdicts.end();
  };
  std::vector<bool> chosen(decision.hunks.size());
  std::transform(decision.hunks.begin(), decision.hunks.end(), chosen.begin(), is_chosen);
  const auto& [place, before, after] = decision.change.files.front();
  const bool is_any_chosen = std::ranges::any_of(decision.hunks, is_chosen);
  std::string text = text_with_chosen(blobs, decision, chosen);
  if (!before.exists() && !is_any_chosen) return before;
  return blobs.keep(encode_text(std::move(text), blobs.encoding_of(after)),
                    !before.exists() || is_chosen(decision.whole) ? after.mode : before.mode);
}

std::optional<Decision> carry_over(const Blobs& blobs, Decision decision, const Change& newer) {
  const Change& older = decision.change;
  if (decision.hunks.empty() || !can_have_parts(blobs, newer) || newer.kind != older.kind ||
      newer.autorun != older.autorun || newer.links != older.links || newer.needs != older.needs ||
      newer.output.removed != older.output.removed)
    return std::nullopt;
  const FileChange& was = older.files.front();
  const FileChange& is = newer.files.front();
  if (is.before.mode != was.before.mode || is.after.mode != was.after.mode) return std::nullopt;
  if (decision.parts.empty())
    std::ranges::transform(hunks_of(blobs, older), std::back_inserter(decision.parts), part_of);
  auto moved =
      move_parts(decision.parts, texts_of_change(blobs, older), texts_of_change(blobs, newer));
  if (!moved) return std::nullopt;
  decision.parts = *std::move(moved);
  decision.change = newer;
  return decision;
}

}  // namespace galley::changes
