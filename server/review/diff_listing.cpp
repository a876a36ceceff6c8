#include "review/diff_listing.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "review/change_text.hpp"
#include "review/git_text.hpp"
#include "review/problems.hpp"
#include "review/shown_charset.hpp"

namespace galley::review {
namespace {

constexpr size_t diff_listing_limit = size_t{256} * 1024;
constexpr size_t longest_bar = 20;
constexpr size_t widest_aligned_label = 48;

void add_text_diff(std::vector<DiffSection>& sections, const std::string& before,
                   const std::string& after, const std::string& path) {
  const DiffCharsets charsets = charsets_of(before, after, path);
  sections.push_back({.remark = charsets.remark()});
  DiffSection& section = sections.emplace_back();
  for (changes::Hunk& hunk : changes::diff_lines(before, after)) {
    section.hunks.push_back(charsets.decode(std::move(hunk)));
  }
}

changes::LineCounts lines_changed_by(const changes::Change& change, const changes::Blobs& blobs) {
  changes::LineCounts sum;
  if (!change.needs_review() || change.is_folder_rename() ||
      change.kind == changes::ChangeKind::git)
    return sum;
  const auto one_file = change.as_one_file();
  for (const changes::FileChange& file : one_file ? std::vector{*one_file} : change.files) {
    if (!has_text_diff(file, blobs)) continue;
    const auto [added, removed] = changes::count_lines(
        changes::diff_lines(blobs.read_text(file.before), blobs.read_text(file.after), 0));
    sum.added += added;
    sum.removed += removed;
  }
  return sum;
}

std::string counts_text(const changes::Change& change, const changes::Blobs& blobs,
                        const changes::LineCounts& counts) {
  if (change.kind == changes::ChangeKind::git) return visible_line(git_detail(change.git));
  std::string detail =
      change.is_one_file() ? visible_line(detail_of(change.files.front(), blobs)) : "";
  if (change.kind == changes::ChangeKind::rename) detail = rename_detail(change, blobs);
  if (counts.added + counts.removed == 0) return detail;
  return fmt::format("{:>5} {:>5}{}{}", fmt::format("+{}", counts.added),
                     fmt::format("-{}", counts.removed), detail.empty() ? "" : "  ", detail);
}

}  // namespace

std::vector<DiffSection> sections_of(const Review& review, const changes::Change& change) {
  const changes::Blobs& blobs = review.blobs();
  std::vector<DiffSection> sections;
  if (!change.needs_review())
    return {{.remark = std::string(trim(list_output(change, review.paths())))}};
  if (change.kind == changes::ChangeKind::git)
    return {{.remark = std::string(trim(git_description_with_patch(change.git)))}};
  if (const auto marked = marked_conflict(change, blobs); marked && change.conflict) {
    add_text_diff(sections, blobs.read_text(change.conflict->current), *marked,
                  review.paths().absolute(change.place));
    return sections;
  }
  if (change.kind == changes::ChangeKind::rename) {
    sections.push_back({.remark = rename_detail(change, blobs)});
    if (const auto file = change.as_one_file(); file && has_text_diff(*file, blobs))
      add_text_diff(sections, blobs.read_text(file->before), blobs.read_text(file->after),
                    review.paths().absolute(file->place));
    return sections;
  }
  for (const changes::FileChange& file : change.files) {
    if (file.place != change.place)
      sections.push_back({.file = visible_line(review.paths().display(file.place))});
    sections.push_back({.remark = visible_line(detail_of(file, blobs))});
    if (has_text_diff(file, blobs))
      add_text_diff(sections, blobs.read_text(file.before), blobs.read_text(file.after),
                    review.paths().absolute(file.place));
  }
  return sections;
}

std::string list_diffs(const Review& review, const std::vector<changes::Change>& listed) {
  std::string text;
  for (const changes::Change& change : listed) {
    text += (text.empty() ? "" : "\n") + visible_line(label_of(change, review.paths())) + "\n";
    const ProblemText problems(review, change);
    text += problems.summary();
    for (const auto& [file, remark, hunks] : sections_of(review, change)) {
      if (!file.empty() || !remark.empty()) text += file + remark + "\n";
      for (const changes::Hunk& hunk : hunks) {
        text += with_plain_endings(format_hunk(hunk)) + problems.below(hunk);
      }
    }
    if (text.size() > diff_listing_limit)
      return shorten(text, diff_listing_limit) +
             "\nThe rest is left out. Name a path, or run galley diff.\n";
  }
  return text;
}

DiffStat stat_of(const Review& review, const std::vector<changes::Change>& listed) {
  DiffStat stat;
  changes::LineCounts total;
  size_t width = 0;
  size_t most_lines = longest_bar;
  for (const changes::Change& change : listed) {
    const changes::LineCounts counts = lines_changed_by(change, review.blobs());
    stat.rows.push_back({visible_line(label_of(change, review.paths())), counts});
    const size_t length = count_characters(stat.rows.back().text);
    if (length <= widest_aligned_label) width = std::max(width, length);
    most_lines = std::max(most_lines, counts.added + counts.removed);
    total = {total.added + counts.added, total.removed + counts.removed};
  }
  const auto scaled = [&](size_t lines) {
    return (lines * longest_bar + most_lines - 1) / most_lines;
  };
  for (size_t index = 0; index < listed.size(); ++index) {
    auto& [text, bars] = stat.rows[index];
    const std::string counts = counts_text(listed[index], review.blobs(), bars);
    if (!counts.empty()) text = fmt::format("{:<{}}  {}", text, width, counts);
    bars = {scaled(bars.added), scaled(bars.removed)};
  }
  stat.total = fmt::format("{}, {} added, {} removed", count_of(listed.size(), "change"),
                           count_of(total.added, "line"), total.removed);
  return stat;
}

std::string list_stat(const DiffStat& stat) {
  std::string listing;
  for (const auto& [text, bars] : stat.rows) {
    const std::string bar = std::string(bars.added, '+') + std::string(bars.removed, '-');
    listing += fmt::format("{}{}{}\n", text, bar.empty() ? "" : "  ", bar);
  }
  return listing + stat.total + "\n";
}

}  // namespace galley::review
