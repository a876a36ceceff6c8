#include "cli/terminal/review/answer_sheet.hpp"

#include <algorithm>
#include <utility>

namespace galley::cli {
namespace {

void accept_unanswered(FileAnswers& file) {
  for (ReviewItem& item : file.items()) {
    if (!item.answer) item.answer = {changes::Verdict::accept};
  }
}

}  // namespace

AnswerSheet::AnswerSheet(std::vector<FileAnswers> files) : files_(std::move(files)) {
  if (!is_finished()) file().open();
}

FileAnswers& AnswerSheet::opened_file(size_t index) {
  files_[index].open();
  return files_[index];
}

void AnswerSheet::answer(changes::Answer answer) {
  file().items()[position_.item].answer = std::move(answer);
  const std::vector<ReviewItem>& items = file().items();
  size_t next = position_.item + 1;
  while (next < items.size() && items[next].is_answered_with_others)
    ++next;
  move_to(next == items.size() ? next_without_answer() : Position{position_.file, next});
}

void AnswerSheet::answer_rest_of_file(changes::Verdict verdict) {
  std::vector<ReviewItem>& items = file().items();
  for (size_t index = position_.item; index < items.size(); ++index) {
    if (items[index].is_answered_with_others) continue;
    // A rejection keeps its note.
    std::optional<changes::Answer>& answer = items[index].answer;
    if (!answer || answer->verdict != verdict) answer = {verdict};
  }
  move_to(next_without_answer());
}

void AnswerSheet::accept_rest() {
  file().items()[position_.item].answer = {changes::Verdict::accept};
  accept_unanswered(file());
  accept_unseen();
  move_to(next_without_answer());
}

void AnswerSheet::accept_unseen() {
  for (FileAnswers& file : files_) {
    if (file.change().may_be_accepted_unseen()) accept_unanswered(file);
  }
}

bool AnswerSheet::go_back() {
  if (history_.empty()) return false;
  position_ = history_.back();
  history_.pop_back();
  return true;
}

void AnswerSheet::go_to_file(size_t index) {
  for (ReviewItem& item : files_[index].items()) {
    item.is_answered_with_others = false;
  }
  move_to({index, 0});
}

void AnswerSheet::go_to_first_unanswered() {
  position_ = first_without_answer(0);
  if (!is_finished()) file().open();
}

void AnswerSheet::split() {
  const size_t added = file().split(position_.item) - 1;
  for (Position& earlier : history_) {
    if (earlier.file == position_.file && earlier.item > position_.item) earlier.item += added;
  }
}

bool AnswerSheet::has_rejected_or_edited_text() const {
  const auto is_turned_down = [](const ReviewItem& item) {
    return item.part.edit || (item.answer && item.answer->verdict == changes::Verdict::reject);
  };
  return std::ranges::any_of(files_, [&](const FileAnswers& file) {
    return file.change().kind != changes::ChangeKind::git &&
           std::ranges::any_of(file.items(), is_turned_down);
  });
}

bool AnswerSheet::has_answered_all_files() const {
  const auto has_answer = [](const ReviewItem& item) { return item.answer.has_value(); };
  return std::ranges::all_of(files_, [&](const FileAnswers& file) {
    return file.change().kind == changes::ChangeKind::git ||
           std::ranges::all_of(file.items(), has_answer);
  });
}

std::vector<changes::Decision> AnswerSheet::decisions() const {
  std::vector<changes::Decision> decisions;
  decisions.reserve(files_.size());
  for (const FileAnswers& answers : files_) {
    decisions.push_back(answers.decision());
  }
  return decisions;
}

void AnswerSheet::move_to(Position position) {
  history_.push_back(position_);
  position_ = position;
  if (!is_finished()) file().open();
}

/// The search starts in the later files, and goes on to those that a jump has passed over.
AnswerSheet::Position AnswerSheet::first_without_answer(size_t first_file) const {
  for (size_t step = 0; step < files_.size(); ++step) {
    const size_t index = (first_file + step) % files_.size();
    const std::vector<ReviewItem>& items = files_[index].items();
    for (size_t item = 0; item < items.size(); ++item) {
      if (!items[item].answer) return {index, item};
    }
  }
  return {files_.size(), 0};
}

}  // namespace galley::cli
