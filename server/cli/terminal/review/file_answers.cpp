#include "cli/terminal/review/file_answers.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace galley::cli {
namespace {

constexpr size_t context_lines = 3;

/// Editors add a last newline, and some change CRLF to LF. The user has meant neither.
std::string with_endings_like(std::string text, std::string_view original,
                              std::string_view line_ending) {
  const auto has_bare_ending = [](std::string_view line) {
    return line.ends_with('\n') && !line.ends_with("\r\n");
  };
  if (text.empty()) return text;
  if (!text.ends_with('\n')) text += '\n';
  if (line_ending == "\r\n" && std::ranges::none_of(split_lines(original), has_bare_ending)) {
    std::string converted;
    for (const std::string_view line : split_lines(text)) {
      converted.append(without_ending(line)).append(line_ending);
    }
    text = std::move(converted);
  }
  const bool lacks_last_ending = !original.empty() && !original.ends_with('\n');
  return lacks_last_ending ? std::string(without_ending(text)) : text;
}

/// A new file has no hunks of its own, so one verdict on all its parts is one on the file.
void merge_equal_answers(changes::Decision& decision) {
  const changes::Verdict verdict = decision.hunks.front().verdict;
  const auto differs = [&](const changes::Answer& answer) { return answer.verdict != verdict; };
  if (decision.has_edits() || std::ranges::any_of(decision.hunks, differs)) return;
  std::string notes;
  for (const changes::Answer& answer : decision.hunks) {
    if (!answer.note.empty()) notes += answer.note + "\n";
  }
  decision = {decision.change, {verdict, std::string(trim(notes))}};
}

}  // namespace

void FileAnswers::open() {
  const changes::Blobs& blobs = review_->blobs();
  if (texts_ || is_folded_ || !changes::can_have_parts(blobs, change_)) return;
  const auto& [place, before, after] = change_.files.front();
  texts_ = std::make_unique<changes::TextPair>(blobs.read_text(before), blobs.read_text(after));
  charsets_ =
      review::charsets_of(texts_->before(), texts_->after(), review_->paths().absolute(place));
  const std::optional<changes::Answer> answer = items_.front().answer;
  items_.clear();
  if (before.exists() && before.mode != after.mode)
    items_.push_back({ReviewItem::Kind::mode, answer});
  size_t position = 0;
  for (const changes::Hunk& hunk : changes::diff_lines(texts_->before(), texts_->after())) {
    items_.push_back({ReviewItem::Kind::hunk, answer, changes::part_of(hunk), hunk, position++});
  }
}

void FileAnswers::unfold() {
  is_folded_ = false;
  open();
}

changes::Hunk FileAnswers::stored_hunk(size_t index) const {
  const ReviewItem& item = items_[index];
  return item.original ? *item.original : texts_->hunk_of({item.part.before, item.part.after});
}

changes::Decision FileAnswers::decision() const {
  changes::Decision decision{change_};
  bool has_own_hunks = true;
  for (const ReviewItem& item : items_) {
    const changes::Answer answer = item.answer.value_or(changes::Answer());
    if (item.kind != ReviewItem::Kind::hunk) {
      decision.whole = answer;
      continue;
    }
    decision.hunks.push_back(answer);
    decision.parts.push_back(item.part);
    // The model must be told of its own lines, and a restore must bring those back.
    if (answer.verdict == changes::Verdict::reject) decision.parts.back().edit.reset();
    has_own_hunks = has_own_hunks && item.original;
  }
  if (change_.kind == changes::ChangeKind::add && texts_) {
    merge_equal_answers(decision);
  } else if (has_own_hunks) {
    decision.parts.clear();
  }
  return decision;
}

changes::Hunk FileAnswers::shown_hunk(size_t index) const {
  const ReviewItem& item = items_[index];
  if (item.original) return charsets_.decode(*item.original);
  changes::Hunk hunk = charsets_.decode(texts_->hunk_of(item.part, context_lines));
  const size_t leading = std::min({context_lines, item.part.before.offset, item.part.after.offset});
  const std::vector<changes::HunkLine> above = lines_above(index);
  hunk.lines.erase(hunk.lines.begin(), hunk.lines.begin() + static_cast<std::ptrdiff_t>(leading));
  hunk.lines.insert(hunk.lines.begin(), above.begin(), above.end());
  return hunk;
}

/// Without the accepted lines, each line of a new block would be shown after the same old ones.
std::vector<changes::HunkLine> FileAnswers::lines_above(size_t index) const {
  std::vector<changes::HunkLine> lines;
  const auto prepend = [&](std::string_view text, const review::ShownCharset& charset) {
    const std::vector<std::string_view> all = split_lines(text);
    for (auto line = all.rbegin(); line != all.rend() && lines.size() < context_lines; ++line) {
      lines.insert(lines.begin(), {' ', charset.decode(std::string(*line))});
    }
  };
  for (; lines.size() < context_lines; --index) {
    const bool is_first = index == 0 || items_[index - 1].kind != ReviewItem::Kind::hunk;
    const size_t end = items_[index].part.before.offset;
    const size_t gap = end - (is_first ? 0 : items_[index - 1].part.before.end());
    const size_t count = std::min(gap, context_lines);
    prepend(texts_->removed_by({{end - count, count}}), charsets_.before);
    if (is_first) break;
    const ReviewItem& previous = items_[index - 1];
    if (previous.answer && previous.answer->verdict == changes::Verdict::accept) {
      prepend(texts_->added_by(previous.part), charsets_.after);
    } else {
      prepend(texts_->removed_by(previous.part), charsets_.before);
    }
  }
  return lines;
}

bool FileAnswers::can_split(size_t index) const {
  return texts_->split(items_[index].part).size() > 1;
}

size_t FileAnswers::split(size_t index) {
  std::vector<ReviewItem> pieces;
  for (const changes::Part& part : texts_->split(items_[index].part)) {
    pieces.push_back({.kind = ReviewItem::Kind::hunk, .part = part});
  }
  const auto next = items_.erase(items_.begin() + static_cast<std::ptrdiff_t>(index));
  items_.insert(next, pieces.begin(), pieces.end());
  return pieces.size();
}

/// The lines of the neighbouring hunks are left out, since those have answers of their own.
changes::Part FileAnswers::with_free_context(size_t index) const {
  const changes::Part& part = items_[index].part;
  const size_t first = index > 0 ? items_[index - 1].part.before.end() : 0;
  const size_t end =
      index + 1 < items_.size() ? items_[index + 1].part.before.offset : texts_->lines_before();
  const size_t above = std::min(context_lines, part.before.offset - first);
  const size_t added = above + std::min(context_lines, end - part.before.end());
  return {{part.before.offset - above, part.before.count + added},
          {part.after.offset - above, part.after.count + added}};
}

std::string FileAnswers::text_with_context(size_t index) const {
  const changes::Part& part = items_[index].part;
  const changes::LineRange wide = with_free_context(index).before;
  std::string text(texts_->removed_by({{wide.offset, part.before.offset - wide.offset}}));
  text += texts_->added_by(part);
  text += texts_->removed_by({{part.before.end(), wide.end() - part.before.end()}});
  return text;
}

std::string FileAnswers::text_to_edit(size_t index) const {
  return charsets_.after.decode(std::string(without_bom(text_with_context(index))));
}

void FileAnswers::set_edited_text(size_t index, const std::string& text) {
  const std::string original = text_with_context(index);
  const bool was_valid = to_utf8(text_to_edit(index)) == text_to_edit(index);
  if (is_binary(text) || (was_valid && to_utf8(text) != text))
    throw Error("Save the text as UTF-8.");
  const auto bytes = charsets_.after.encode(
      with_endings_like(std::string(without_bom(text)), original, texts_->line_ending()));
  if (!bytes)
    throw Error("The file is in {}, which lacks one of those characters.", charsets_.after.name());
  changes::Part part = with_free_context(index);
  part.edit = std::string(original.starts_with(byte_order_mark) ? byte_order_mark : "") + *bytes;
  if (*part.edit == texts_->removed_by(part))
    throw Error("That leaves the file as it is, which n does too.");
  items_[index] = {.kind = ReviewItem::Kind::hunk, .part = texts_->trimmed(std::move(part))};
}

}  // namespace galley::cli
