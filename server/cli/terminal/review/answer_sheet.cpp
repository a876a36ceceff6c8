#include "cli/terminal/review/answer_sheet.hpp"

#include <algorithm>

namespace galley::cli {

AnswerSheet::AnswerSheet(const review::Review& review,
                         const std::vector<changes::Change>& changes) {
  files_.reserve(changes.size());
  for (const changes::Change& change : changes) {
    files_.emplace_back(review, change);
  }
  if (!is_finished()) file().open();
}

void AnswerSheet::answer(changes::Answer answer) {
  file().items()[position_.item].answer = std::move(answer);
  const bool is_last = position_.item + 1 == file().items().size();
  move_to(is_last ? next_without_answer() : Position{position_.file, position_.item + 1});
}

void AnswerSheet::answer_rest_of_file(changes::Verdict verdict) {
  std::vector<ReviewItem>& items = file().items();
  for (size_t index = position_.item; index < items.size(); ++index) {
    // A rejection keeps its note.
    std::optional<changes::Answer>& answer = items[index].answer;
    if (!answer || answer->verdict != verdict) answer = {verdict};
  }
  move_to(next_without_answer());
}

void AnswerSheet::accept_rest() {
  file().items()[position_.item].answer = {changes::Verdict::accept};
  for (FileAnswers& other : files_) {
    if (&other != &file() && !other.change().may_be_accepted_unseen()) continue;
    for (ReviewItem& item : other.items()) {
      if (!item.answer) item.answer = {changes::Verdict::accept};
    }
  }
  move_to(next_without_answer());
}

bool AnswerSheet::go_back() {
  if (history_.empty()) return false;
  position_ = history_.back();
  history_.pop_back();
  return true;
}

void AnswerSheet::go_to_file(size_t index) {
  move_to({index, 0});
}

void AnswerSheet::split() {
  const size_t added = file().split(position_.item) - 1;
  for (Position& earlier : history_) {
    if (earlier.file == position_.file && earlier.item > position_.item) earlier.item += added;
  }
}

bool AnswerSheet::has_turned_down_text() const {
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

/// It looks in the later files first, and then in those that a jump has passed over.
AnswerSheet::Position AnswerSheet::next_without_answer() {
  for (size_t step = 1; step <= files_.size(); ++step) {
    const size_t index = (position_.file + step) % files_.size();
    const std::vector<ReviewItem>& items = files_[index].items();
    for (size_t item = 0; item < items.size(); ++item) {
      if (!items[item].answer) return {index, item};
    }
  }
  return {files_.size(), 0};
}

}  // namespace galley::cli
