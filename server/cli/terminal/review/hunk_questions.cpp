#include "cli/terminal/review/hunk_questions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "cli/terminal/diff_view.hpp"
#include "cli/terminal/problem_view.hpp"
#include "cli/terminal/review/hunk_editor.hpp"
#include "review/change_text.hpp"
#include "review/diff_listing.hpp"
#include "review/git_text.hpp"

namespace galley::cli {
namespace {

using changes::Change;
using changes::Verdict;

/// A word such as "accept" must not be taken for a note, which would reject the hunk.
std::string key_for(const std::string& answer) {
  static const std::map<std::string, std::string> keys = {
      {"accept", "y"}, {"all", "a"},    {"back", "b"},  {"drop", "n"}, {"edit", "e"}, {"file", "f"},
      {"files", "l"},  {"help", "?"},   {"later", "s"}, {"list", "l"}, {"no", "n"},   {"quit", "q"},
      {"skip", "s"},   {"reject", "n"}, {"split", "x"}, {"undo", "b"}, {"yes", "y"},  {"redo", "r"},
      {"k", "b"},      {"g", "l"},      {"open", "o"},  {"why", "w"},  {"check", "c"}};
  const std::string word = lower_case(answer);
  if (const auto key = keys.find(word); key != keys.end()) return key->second;
  // git add -p has `g 3` for going to a hunk.
  if (word.starts_with('g') && parse_count(trim(word.substr(1))))
    return std::string(trim(word.substr(1)));
  return word.size() == 1 ? word : answer;
}

std::string_view verdict_word(Verdict verdict) {
  if (verdict == Verdict::wait) return "later";
  return verdict == Verdict::accept ? "accepted" : "rejected";
}

/// Such as "accepted" or "1 accepted, 2 to go".
std::string progress_of(const FileAnswers& file) {
  std::map<std::string_view, size_t> counts;
  for (const ReviewItem& item : file.items()) {
    ++counts[item.answer ? verdict_word(item.answer->verdict) : "to go"];
  }
  if (counts.size() == 1) return counts.contains("to go") ? "" : std::string(counts.begin()->first);
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, word));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class HunkQuestions {
 public:
  HunkQuestions(Terminal& terminal, const review::Review& review, AnswerSheet& sheet,
                ReviewChecks& checks, ReadingAids& aids, const std::stop_token& stop)
      : terminal_(terminal),
        review_(review),
        sheet_(sheet),
        checks_(checks),
        aids_(aids),
        stop_(stop) {}

  bool ask_all() {
    shown_file_.reset();
    while (aids_.has_repeats_to_come() || (!sheet_.is_finished() && !must_wait_for_files())) {
      if (aids_.has_repeats_to_come()) {
        shown_file_.reset();
        if (!aids_.ask_about_repeats(sheet_, checks_, stop_)) return false;
        continue;
      }
      show_item();
      for (bool has_moved = false; !has_moved;) {
        const auto typed = terminal_.ask(prompt(), stop_);
        if (!typed || key_for(*typed) == "q") return false;
        if (key_for(*typed) == "t" && checks_.send_failures()) return false;
        has_moved = act_on(key_for(*typed));
      }
    }
    return true;
  }

 private:
  FileAnswers& file() { return sheet_.file(); }
  const ReviewItem& item() { return file().items()[sheet_.item_index()]; }
  bool is_git() { return is_git_change(file().change()); }
  /// Only the draft can tell whether a commit holds what the user has just turned down.
  bool must_wait_for_files() {
    return is_git() && sheet_.has_rejected_or_edited_text() && sheet_.has_answered_all_files();
  }
  bool is_hunk() { return item().kind == ReviewItem::Kind::hunk; }
  std::string file_detail() {
    return review::detail_of(file().change().files.front(), review_.blobs());
  }

  void show_item() {
    const Change& change = file().change();
    if (std::exchange(shown_file_, sheet_.file_index()) != sheet_.file_index()) {
      show_heading(terminal_, review_, change,
                   fmt::format("{} of {}", sheet_.file_index() + 1, sheet_.files().size()));
      if (is_hunk() && change.kind == changes::ChangeKind::add)
        terminal_.line(file_detail(), Style::dim);
      terminal_.line(file().charsets().remark(), Style::dim);
    }
    if (file().is_folded()) {
      aids_.show_fold(sheet_);
    } else if (item().kind == ReviewItem::Kind::whole) {
      show_body(terminal_, review_, change);
    }
    if (is_hunk()) show_hunk(terminal_, file().shown_hunk(sheet_.item_index()));
    if (is_hunk() && !item().part.edit)
      show_hunk_problems(terminal_, review_, change, file().shown_hunk(sheet_.item_index()));
    aids_.note_shown(sheet_);
    if (const auto& answer = item().answer) {
      const std::string note = answer->note.empty() ? "" : fmt::format(" ({})", answer->note);
      terminal_.line(
          fmt::format("Your answer: {}{}. Enter keeps it.", verdict_word(answer->verdict), note),
          Style::yellow);
    }
  }

  std::string subject() {
    if (item().kind == ReviewItem::Kind::mode) return " " + file_detail();
    const size_t others = file().items().front().kind == ReviewItem::Kind::hunk ? 0 : 1;
    const size_t hunks = file().items().size() - others;
    const char* edited = item().part.edit ? " as edited" : "";
    if (hunks < 2) return edited;
    return fmt::format(" hunk {} of {}{}", sheet_.item_index() + 1 - others, hunks, edited);
  }

  std::string prompt() {
    const Change& change = file().change();
    if (change.conflict && is_git())
      return "Leave the accepted text uncommitted (n), have the agent redo the commits (r), or "
             "decide later (s)? ";
    if (change.conflict) return "It cannot land. Drop it (n, or a note) or decide later (s)? ";
    std::string keys = change.is_routine() ? "y,n,a,s,q," : "y,n,s,q,";
    if (sheet_.item_index() + 1 < file().items().size()) keys += "f,d,";
    if (file().is_folded()) keys += "o,";
    if (is_hunk()) keys += file().can_split(sheet_.item_index()) ? "x,e," : "e,";
    if (checks_.are_configured()) keys += "c,";
    return fmt::format("Accept{}? [{}b,l,? or a note] ", subject(), keys);
  }

  /// Returns whether there is something else to show now. So do the functions below it.
  bool act_on(const std::string& key) {
    if (key == "b")
      return sheet_.go_back() || aids_.go_back() || explain("This is the first question.");
    if (key == "l") return list_files();
    if (key == "o") return unfold();
    if (key == "w") return show_origin();
    if (key == "c") checks_.check();
    if (key == "c" || key == "t") return false;
    if (key == "x") return split();
    if (key == "e") return edit();
    if (const auto number = parse_count(key)) return go_to_file(*number);
    const Change& change = file().change();
    const bool accepts = key == "y" || key == "f" || key == "a";
    if (accepts && change.conflict) return explain("A change that conflicts cannot be accepted.");
    if (key == "a" && !change.is_routine()) return explain("This one needs an answer of its own.");
    return answer(key);
  }

  bool answer(const std::string& key) {
    static const std::map<std::string, Verdict> verdicts = {
        {"y", Verdict::accept}, {"n", Verdict::reject}, {"s", Verdict::wait}};
    if (verdicts.contains(key)) {
      sheet_.answer({verdicts.at(key)});
    } else if (key == "f" || key == "d") {
      sheet_.answer_rest_of_file(key == "f" ? Verdict::accept : Verdict::reject);
    } else if (key == "r" && is_git()) {
      sheet_.answer({Verdict::reject, review::redo_commits_note});
    } else if (key == "a") {
      sheet_.accept_rest();
    } else if (const auto& earlier = item().answer; earlier && key.empty()) {
      sheet_.answer(*earlier);
    } else if (is_note(key)) {
      // The further lines of a pasted note would each reject what the user has not seen.
      terminal_.set_input_aside();
      sheet_.answer({Verdict::reject, key});
    } else {
      return explain(hunk_key_help);
    }
    return true;
  }

  bool explain(std::string_view text) {
    terminal_.line(text, Style::dim);
    return false;
  }

  bool unfold() {
    if (!file().is_folded()) return explain("This file is not folded.");
    file().unfold();
    return true;
  }

  bool show_origin() {
    aids_.show_origin(sheet_);
    return false;
  }

  bool split() {
    if (!is_hunk()) return explain("This change is decided as a whole.");
    if (!file().can_split(sheet_.item_index()))
      return explain("This hunk cannot be split further. e edits it.");
    sheet_.split();
    return true;
  }

  bool edit() {
    if (!is_hunk()) return explain("This change is decided as a whole, and cannot be edited here.");
    try {
      return edit_hunk(terminal_, file(), sheet_.item_index(), stop_);
    } catch (const std::runtime_error& failure) {
      // The answers so far must not be lost to a full /tmp.
      return explain(failure.what());
    }
  }

  bool go_to_file(size_t number) {
    const size_t count = sheet_.files().size();
    if (number == 0 || number > count)
      return explain(fmt::format("The files have the numbers 1 to {}. l lists them.", count));
    sheet_.go_to_file(number - 1);
    shown_file_.reset();
    return true;
  }

  bool list_files() {
    std::vector<Change> listed;
    std::ranges::transform(sheet_.files(), std::back_inserter(listed), &FileAnswers::change);
    const review::DiffStat stat = review::stat_of(review_, listed);
    const size_t digits = std::to_string(listed.size()).size();
    terminal_.paragraph();
    for (size_t index = 0; index < listed.size(); ++index) {
      const bool is_current = index == sheet_.file_index();
      terminal_.write(fmt::format("{} {:>{}}  {}", is_current ? '>' : ' ', index + 1, digits,
                                  stat.rows[index].text),
                      is_current ? Style::bold : Style::plain);
      const std::string progress = progress_of(sheet_.files()[index]);
      if (!progress.empty()) terminal_.write("  " + progress, Style::yellow);
      terminal_.write(aids_.remarks_on(sheet_, index), Style::dim);
      terminal_.end_line();
    }
    return explain("Type a file's number to go there.");
  }

  Terminal& terminal_;
  const review::Review& review_;
  AnswerSheet& sheet_;
  ReviewChecks& checks_;
  ReadingAids& aids_;
  const std::stop_token& stop_;
  /// The file whose heading is on the screen.
  std::optional<size_t> shown_file_;
};

}  // namespace

bool ask_about_hunks(Terminal& terminal, const review::Review& review, AnswerSheet& sheet,
                     ReviewChecks& checks, ReadingAids& aids, const std::stop_token& stop) {
  return HunkQuestions(terminal, review, sheet, checks, aids, stop).ask_all();
}

}  // namespace galley::cli
