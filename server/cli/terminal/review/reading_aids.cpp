#include "cli/terminal/review/reading_aids.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "cli/terminal/diff_view.hpp"
#include "cli/terminal/problem_view.hpp"
#include "review/problems.hpp"
#include "review/reading/origins.hpp"

namespace galley::cli {
namespace {

constexpr size_t first_sites_limit = 8;
constexpr const char* repeat_help =
    "y accept them all   n reject them all   s decide later   or type a note, to reject with it\n"
    "o ask about each in its file   l list the files   a number shows that file's hunks\n"
    "c run the checks on what you have accepted   t send their failure to the agent\n"
    "w which call made this   a accept the rest of all files   b back   q decide the rest later";

/// A word such as "accept" must not be taken for a note, which would reject every hunk.
std::string repeat_key_for(const std::string& answer) {
  static const std::map<std::string, std::string> keys = {
      {"accept", "y"}, {"yes", "y"},   {"drop", "n"},  {"no", "n"},   {"reject", "n"},
      {"later", "s"},  {"skip", "s"},  {"files", "l"}, {"list", "l"}, {"open", "o"},
      {"quit", "q"},   {"why", "w"},   {"help", "?"},  {"all", "a"},  {"back", "b"},
      {"edit", "?"},   {"split", "?"}, {"file", "?"},  {"undo", "b"}, {"check", "c"},
      {"k", "b"}};
  const std::string word = lower_case(answer);
  if (const auto key = keys.find(word); key != keys.end()) return key->second;
  return word.size() == 1 ? word : answer;
}

std::optional<changes::Answer> repeat_answer_for(const std::string& key) {
  if (key == "y") return changes::Answer{changes::Verdict::accept};
  if (key == "n") return changes::Answer{changes::Verdict::reject};
  if (key == "s") return changes::Answer{changes::Verdict::wait};
  if (is_note(key) && !parse_count(key)) return changes::Answer{changes::Verdict::reject, key};
  return std::nullopt;
}

}  // namespace

ReadingAids::ReadingAids(Terminal& terminal, const review::Review& review,
                         std::vector<changes::Change> waiting)
    : terminal_(terminal),
      review_(review),
      waiting_(std::move(waiting)),
      sheet_positions_(waiting_.size()) {
  for (size_t position = 0; position < plan_.order.size(); ++position) {
    sheet_positions_[plan_.order[position]] = position;
  }
}

AnswerSheet ReadingAids::make_sheet() const {
  std::vector<FileAnswers> files;
  files.reserve(waiting_.size());
  for (const size_t change : plan_.order) {
    files.emplace_back(review_, waiting_[change], plan_.folded.contains(change));
  }
  return AnswerSheet(std::move(files));
}

bool ReadingAids::ask_about_repeats(AnswerSheet& sheet, ReviewChecks& checks,
                                    const std::stop_token& stop) {
  while (has_repeats_to_come()) {
    const review::RepeatedEdit& repeat = plan_.repeats[next_repeat_];
    show_repeat(repeat, sheet);
    const NextStep next = ask_about(repeat, sheet, checks, stop);
    if (next == NextStep::leave) return false;
    if (next == NextStep::go_on) ++next_repeat_;
    if (next == NextStep::accept_rest) {
      answer_sites(repeat, sheet, changes::Answer{changes::Verdict::accept});
      sheet.accept_unseen();
      next_repeat_ = plan_.repeats.size();
    }
  }
  sheet.go_to_first_unanswered();
  return true;
}

bool ReadingAids::go_back() {
  if (next_repeat_ == 0) return false;
  --next_repeat_;
  return true;
}

void ReadingAids::show_repeat(const review::RepeatedEdit& repeat, AnswerSheet& sheet) {
  terminal_.paragraph();
  terminal_.write(repeat.title, Style::bold);
  terminal_.write("  " + repeat.extent(), Style::dim);
  terminal_.end_line();
  list_sites(repeat, first_sites_limit);
  show_site(repeat.sites.front(), sheet, 1);
  name_sites_with_errors(repeat);
}

/// A file that has no other change gets no question of its own, where its errors would show.
void ReadingAids::name_sites_with_errors(const review::RepeatedEdit& repeat) {
  std::vector<size_t> numbers;
  for (size_t index = 0; index < repeat.sites.size(); ++index) {
    if (!review::problems_of(review_, waiting_[repeat.sites[index].change]).problems.empty())
      numbers.push_back(index + 1);
  }
  if (numbers.empty()) return;
  terminal_.line(fmt::format("New errors in {}, which these numbers show: {}",
                             count_of(numbers.size(), "file"), fmt::join(numbers, ", ")),
                 Style::yellow);
}

ReadingAids::NextStep ReadingAids::ask_about(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                                             ReviewChecks& checks, const std::stop_token& stop) {
  const std::string prompt = fmt::format("Accept all {}? [y,n,a,s,q,o,{}b,l,w,? or a note] ",
                                         repeat.extent(), checks.are_configured() ? "c," : "");
  size_t shown = 0;
  while (const auto typed = terminal_.ask(prompt, stop)) {
    const std::string key = repeat_key_for(*typed);
    if (key == "q" || (key == "t" && checks.send_failures())) break;
    if (key == "a") return NextStep::accept_rest;
    if (key == "b" && go_back()) return NextStep::go_back;
    if (const auto answer = repeat_answer_for(key); answer || key == "o") {
      // The further lines of a pasted note would each reject what the user has not seen.
      if (answer && !answer->note.empty()) terminal_.set_input_aside();
      answer_sites(repeat, sheet, answer);
      return NextStep::go_on;
    }
    if (key == "c") checks.check();
    if (key != "c" && key != "t") show_more(repeat, sheet, key, shown);
  }
  return NextStep::leave;
}

/// Acts on a key that decides nothing. `shown` is the file whose hunks were shown last.
void ReadingAids::show_more(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                            const std::string& key, size_t& shown) {
  const size_t number = parse_count(key).value_or(0);
  if (number > 0 && number <= repeat.sites.size()) {
    shown = number - 1;
    show_site(repeat.sites[shown], sheet, repeat.sites[shown].hunks.size());
  } else if (key == "l") {
    list_sites(repeat, repeat.sites.size());
  } else if (key == "w") {
    show_site_origin(repeat.sites[shown]);
  } else {
    terminal_.line(key == "b" ? "This is the first question." : repeat_help, Style::dim);
  }
}

void ReadingAids::list_sites(const review::RepeatedEdit& repeat, size_t limit) {
  const size_t digits = std::to_string(repeat.sites.size()).size();
  size_t number = 0;
  for (const auto& [change, hunks] : repeat.sites | std::views::take(limit)) {
    terminal_.write(fmt::format("  {:>{}}  {}", ++number, digits,
                                visible_line(review_.paths().display(waiting_[change].place))));
    terminal_.write("  " + count_of(hunks.size(), "hunk"), Style::dim);
    if (std::ranges::includes(seen_[change].hunks, hunks)) terminal_.write(", seen", Style::dim);
    terminal_.end_line();
  }
  if (number < repeat.sites.size())
    terminal_.line(fmt::format("  and {} more, which l lists", repeat.sites.size() - number),
                   Style::dim);
}

void ReadingAids::show_site(const review::RepeatSite& site, AnswerSheet& sheet, size_t hunk_limit) {
  const FileAnswers& file = sheet.opened_file(sheet_positions_[site.change]);
  const std::vector<changes::Hunk> hunks = changes::hunks_of(review_.blobs(), file.change());
  terminal_.line(visible_line("In " + review_.paths().display(file.change().place) + ":"));
  show_problem_summary(terminal_, review_, file.change());
  for (const size_t hunk : site.hunks | std::views::take(hunk_limit)) {
    show_hunk(terminal_, file.charsets().decode(hunks.at(hunk)));
    show_hunk_problems(terminal_, review_, file.change(), hunks.at(hunk));
    mark_seen(site.change, std::vector{hunk});
  }
}

void ReadingAids::show_site_origin(const review::RepeatSite& site) {
  const changes::Change& change = waiting_[site.change];
  const changes::Hunk first = changes::hunks_of(review_.blobs(), change).at(site.hunks.front());
  terminal_.line(review::Origins(review_, change).of_hunk(first));
}

/// Without an answer, each hunk is asked about in its file. One that the user has split or edited
/// there is no longer part of the repeated edit.
void ReadingAids::answer_sites(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                               std::optional<changes::Answer> answer) const {
  for (const auto& [change, hunks] : repeat.sites) {
    for (ReviewItem& item : sheet.opened_file(sheet_positions_[change]).items()) {
      if (!item.original || std::ranges::count(hunks, item.position) == 0) continue;
      item.answer = answer;
      item.is_answered_with_others = answer.has_value();
      // The model needs the note only once.
      if (answer) answer->note.clear();
    }
  }
}

void ReadingAids::mark_seen(size_t change, const std::optional<std::vector<size_t>>& hunks) {
  try {
    if (can_store_marks_) guide_.mark(review_, waiting_[change], hunks, true);
  } catch (const std::runtime_error& failure) {
    // The answers so far must not be lost to a full disk.
    can_store_marks_ = false;
    terminal_.line(fmt::format("What you see now is not marked as seen: {}", failure.what()),
                   Style::dim);
  }
}

void ReadingAids::note_shown(AnswerSheet& sheet) {
  const FileAnswers& file = sheet.file();
  const ReviewItem& item = file.items()[sheet.item_index()];
  const bool is_piece = item.kind != ReviewItem::Kind::whole && !item.original;
  if (file.is_folded() || is_piece) return;
  const size_t change = plan_.order[sheet.file_index()];
  const bool has_hunks = item.original && file.change().kind == changes::ChangeKind::modify;
  if (seen_[change].is_whole ||
      (has_hunks && std::ranges::count(seen_[change].hunks, item.position) > 0)) {
    terminal_.line("Seen before, and unchanged since.", Style::dim);
  } else {
    mark_seen(change, has_hunks ? std::optional(std::vector{item.position}) : std::nullopt);
  }
}

void ReadingAids::show_fold(AnswerSheet& sheet) {
  const size_t change = plan_.order[sheet.file_index()];
  const changes::LineCounts counts =
      changes::count_lines(changes::hunks_of(review_.blobs(), waiting_[change]));
  terminal_.line(
      fmt::format("Folded ({}): +{} -{}{}. o opens it.", plan_.folded.at(change), counts.added,
                  counts.removed, seen_[change].is_whole ? ", seen before" : ""),
      Style::dim);
}

void ReadingAids::show_origin(AnswerSheet& sheet) {
  const FileAnswers& file = sheet.file();
  const review::Origins origins(review_, file.change());
  const bool is_hunk = file.items()[sheet.item_index()].kind == ReviewItem::Kind::hunk;
  terminal_.line(is_hunk ? origins.of_hunk(file.stored_hunk(sheet.item_index()))
                         : origins.of_change());
}

std::string ReadingAids::remarks_on(const AnswerSheet& sheet, size_t file) const {
  const size_t change = plan_.order[file];
  const std::string remarks = sheet.files()[file].is_folded() ? "  folded" : "";
  if (seen_[change].is_whole) return remarks + "  seen";
  return remarks + (seen_[change].hunks.empty() ? "" : "  partly seen");
}

}  // namespace galley::cli
