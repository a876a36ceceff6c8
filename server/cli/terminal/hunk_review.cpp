#include "cli/terminal/hunk_review.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/terminal/diff_view.hpp"
#include "review/change_text.hpp"

namespace galley::cli {
namespace {

using changes::Change;
using changes::Decision;
using changes::Verdict;

constexpr const char* key_help =
    "y accept   a accept the rest   n reject   or type a note, to reject with it\n"
    "s decide later   q decide the rest later";

/// A word such as "accept" must not be taken for a note, which would reject the hunk.
std::string key_for(const std::string& answer) {
  static const std::map<std::string, std::string> keys = {
      {"accept", "y"}, {"all", "a"},  {"help", "?"},  {"later", "s"},
      {"quit", "q"},   {"skip", "s"}, {"reject", "n"}};
  const auto key = keys.find(lower_case(answer));
  return key != keys.end() ? key->second : answer;
}

class Questions {
 public:
  Questions(Terminal& terminal, const review::Review& review, const std::stop_token& stop)
      : terminal_(terminal), review_(review), stop_(stop) {}

  Decision decide(const Change& change, const std::string& counter) {
    Decision decision{change};
    if (has_quit_) return decision;
    if (accepts_rest_ && change.may_be_accepted_unseen()) return {change, {Verdict::accept}};
    accepts_this_ = false;
    show_heading(terminal_, review_, change, counter);
    const std::vector<changes::Hunk> hunks = changes::hunks_of(review_.blobs(), change);
    if (hunks.empty()) {
      show_body(terminal_, review_, change);
      decision.whole = change.conflict ? ask_about_conflict() : ask("Accept?", change.is_routine());
      return decision;
    }
    const std::string mode = review::detail_of(change.files.front(), review_.blobs());
    if (!mode.empty()) decision.whole = ask(fmt::format("Accept {}?", mode), true);
    for (const changes::Hunk& hunk : hunks) {
      if (!has_quit_ && !accepts_this_) show_hunk(terminal_, hunk);
      const std::string position =
          fmt::format(" hunk {} of {}", decision.hunks.size() + 1, hunks.size());
      decision.hunks.push_back(
          ask(fmt::format("Accept{}?", hunks.size() > 1 ? position : ""), true));
    }
    return decision;
  }

 private:
  /// Unset once the user has quit.
  std::optional<std::string> read(const std::string& prompt) {
    if (has_quit_) return std::nullopt;
    auto answer = terminal_.ask(prompt, stop_);
    if (answer) answer = key_for(*answer);
    // The further lines of a pasted note would each reject what the user has not seen.
    if (answer && is_note(*answer)) terminal_.set_input_aside();
    has_quit_ = !answer || answer == "q";
    return has_quit_ ? std::nullopt : answer;
  }

  changes::Answer ask(const std::string& question, bool is_routine) {
    if (accepts_this_) return {Verdict::accept};
    const std::string prompt =
        fmt::format("{} [y,n,{}s,q,? or a note] ", question, is_routine ? "a," : "");
    while (const auto answer = read(prompt)) {
      if (is_routine && answer == "a") accepts_rest_ = accepts_this_ = true;
      if (is_yes(*answer) || accepts_this_) return {Verdict::accept};
      if (auto other = reject_or_wait(*answer)) return *std::move(other);
      terminal_.line(key_help, Style::dim);
    }
    return {};
  }

  changes::Answer ask_about_conflict() {
    while (const auto answer =
               read("It cannot land. Drop it (n, or a note) or decide later (s)? ")) {
      if (auto other = reject_or_wait(*answer)) return *std::move(other);
    }
    return {};
  }

  static std::optional<changes::Answer> reject_or_wait(const std::string& answer) {
    if (answer == "s") return changes::Answer{Verdict::wait};
    if (is_no(answer)) return changes::Answer{Verdict::reject};
    if (is_note(answer)) return changes::Answer{Verdict::reject, answer};
    return std::nullopt;
  }

  Terminal& terminal_;
  const review::Review& review_;
  const std::stop_token& stop_;
  bool accepts_rest_ = false;
  /// The rest was accepted while the current change was shown.
  bool accepts_this_ = false;
  bool has_quit_ = false;
};

}  // namespace

std::vector<changes::Outcome> review_hunk_by_hunk(Terminal& terminal, review::Review& review,
                                                  std::vector<Change> waiting,
                                                  const std::stop_token& stop) {
  std::erase_if(waiting, [](const Change& change) { return !change.needs_review(); });
  terminal.paragraph();
  terminal.line(fmt::format("Review: {} changed in the draft, and not yet in your folder.",
                            count_of(waiting.size(), "file")),
                Style::bold);
  terminal.line(key_help, Style::dim);
  terminal.set_input_aside();

  Questions questions(terminal, review, stop);
  std::vector<Decision> decisions;
  decisions.reserve(waiting.size());
  for (const Change& change : waiting) {
    decisions.push_back(
        questions.decide(change, fmt::format("{} of {}", decisions.size() + 1, waiting.size())));
  }
  if (stop.stop_requested()) return {};
  std::vector<changes::Outcome> outcomes = review.decide(decisions);
  terminal.paragraph();
  terminal.line(review::summary_of(outcomes, review.paths()), Style::bold);
  return outcomes;
}

}  // namespace galley::cli
