#include "cli/terminal/review/reading_aids.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "cli/terminal/diff_view.hpp"
#include "review/reading/origins.hpp"

namespace galley::cli {
namespace {

constexpr size_t first_sites_limit = 8;
constexpr const char* repeat_help =
    "y accept them all   n reject them all   s decide later   or type a note, to reject with it\n"
    "o ask about each in its file   l list the files   a number shows that file's hunks\n"
    "w which call made this   a accept the rest of all files   q decide the rest later";

/// A word such as "accept" must not be taken for a note, which would reject every hunk.
std::string repeat_key_for(const std::string& answer) {
  static const std::map<std::string, std::string> keys = {
      {"accept", "y"}, {"yes", "y"},   {"drop", "n"},  {"no", "n"},   {"reject", "n"},
      {"later", "s"},  {"skip", "s"},  {"files", "l"}, {"list", "l"}, {"open", "o"},
      {"quit", "q"},   {"why", "w"},   {"help", "?"},  {"all", "a"},  {"back", "?"},
      {"edit", "?"},   {"split", "?"}, {"file", "?"},  {"undo", "?"}, {"check", "?"}};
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

bool ReadingAids::ask_about_repeats(AnswerSheet& sheet, const std::stop_token& stop) {
  for (const review::RepeatedEdit& repeat : plan_.repeats) {
    terminal_.paragraph();
    terminal_.write(repeat.title, Style::bold);
    terminal_.write("  " + repeat.extent(), Style::dim);
    terminal_.end_line();
    list_sites(repeat, first_sites_limit);
    show_site(repeat.sites.front(), sheet, 1);
    const NextStep next = ask_about(repeat, sheet, stop);
    if (next == NextStep::leave) return false;
    if (next == NextStep::accept_rest) {
      sheet.accept_unseen();
      break;
    }
  }
  sheet.go_to_first_unanswered();
  return true;
}

ReadingAids::NextStep ReadingAids::ask_about(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                                             const std::stop_token& stop) {
  const std::string prompt =
      fmt::format("Accept all {}? [y,n,a,s,q,o,l,w,? or a note] ", repeat.extent());
  const review::RepeatSite* shown = &repeat.sites.front();
  while (const auto typed = terminal_.ask(prompt, stop)) {
    const std::string key = repeat_key_for(*typed);
    if (key == "q") break;
    if (key == "o") return NextStep::go_on;
    if (key == "a") return NextStep::accept_rest;
    if (const auto answer = repeat_answer_for(key)) {
      // The further lines of a pasted note would each reject what the user has not seen.
      if (!answer->note.empty()) terminal_.set_input_aside();
      answer_sites(repeat, sheet, *answer);
      return NextStep::go_on;
    }
    if (const size_t number = parse_count(key).value_or(0);
        number > 0 && number <= repeat.sites.size()) {
      shown = &repeat.sites[number - 1];
      show_site(*shown, sheet, shown->hunks.size());
    } else if (key == "l") {
      list_sites(repeat, repeat.sites.size());
    } else if (key == "w") {
      const FileAnswers& file = sheet.files()[sheet_positions_[shown->change]];
      const review::Origins origins(review_, file.change());
      terminal_.line(origins.of_hunk(file.stored_hunk(shown->hunks.front())));
    } else {
      terminal_.line(repeat_help, Style::dim);
    }
  }
  return NextStep::leave;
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

// A file of a repeated edit keeps its mode, so its questions are its hunks until one is split.

void ReadingAids::show_site(const review::RepeatSite& site, AnswerSheet& sheet, size_t hunk_limit) {
  const FileAnswers& file = sheet.opened_file(sheet_positions_[site.change]);
  terminal_.line(visible_line("In " + review_.paths().display(file.change().place) + ":"));
  for (const size_t hunk : site.hunks | std::views::take(hunk_limit)) {
    show_hunk(terminal_, file.shown_hunk(hunk));
    mark_seen(site.change, std::vector{hunk});
  }
}

void ReadingAids::answer_sites(const review::RepeatedEdit& repeat, AnswerSheet& sheet,
                               changes::Answer answer) const {
  for (const auto& [change, hunks] : repeat.sites) {
    std::vector<ReviewItem>& items = sheet.opened_file(sheet_positions_[change]).items();
    for (const size_t hunk : hunks) {
      // The model needs the note only once.
      items.at(hunk).answer = {answer.verdict, std::exchange(answer.note, {})};
      items.at(hunk).is_answered_with_others = true;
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
