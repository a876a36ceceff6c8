#pragma once

#include "cli/terminal/review/file_answers.hpp"

namespace galley::cli {

/// All the questions of a review, and which of them is asked now.
class AnswerSheet {
 public:
  explicit AnswerSheet(std::vector<FileAnswers> files);

  /// Whether everything has an answer. The three below may be called only if not.
  bool is_finished() const { return position_.file == files_.size(); }
  size_t file_index() const { return position_.file; }
  size_t item_index() const { return position_.item; }
  FileAnswers& file() { return files_[position_.file]; }
  const std::vector<FileAnswers>& files() const { return files_; }
  FileAnswers& opened_file(size_t index);

  // Answering goes on to the file's next question, or else to the next one that has no answer.

  void answer(changes::Answer answer);
  void answer_rest_of_file(changes::Verdict verdict);
  /// Earlier answers in other files stay, and what must be seen first is still asked about.
  void accept_rest();
  /// Accepts what has no answer and need not be seen first, and stays at the current question.
  void accept_unseen();

  /// Returns to the last question that was left, even once all is finished. False if there is none.
  bool go_back();
  /// Asks about all of that file, also about the hunks that a repeated edit has answered.
  void go_to_file(size_t index);
  /// Starts the review after some of its questions have been answered ahead.
  void go_to_first_unanswered();
  void split();

  std::vector<changes::Decision> decisions() const;
  /// Whether anything in a file has been rejected or edited. These two leave out git's data.
  bool has_rejected_or_edited_text() const;
  bool has_answered_all_files() const;

 private:
  struct Position {
    size_t file = 0;
    size_t item = 0;
  };

  void move_to(Position position);
  Position next_without_answer() const { return first_without_answer(position_.file + 1); }
  Position first_without_answer(size_t first_file) const;

  std::vector<FileAnswers> files_;
  Position position_;
  std::vector<Position> history_;
};

}  // namespace galley::cli
