#include "cli/console/composer.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "session/commands/command_kinds.hpp"

namespace galley::cli {
namespace {

constexpr size_t search_result_limit = 100;
constexpr size_t search_label_limit = 400;

}  // namespace

std::string as_message(const std::string& text) {
  return session::bang_command(text) ? " " + text : text;
}

Composer::Composer(Suggester suggest, std::vector<std::string> history)
    : suggest_(std::move(suggest)), history_(std::move(history)), position_(history_.size()) {}

void Composer::set(std::string_view text) {
  area_.set(text);
  is_bang_typed_ = text.starts_with('!');
  close_menu();
}

void Composer::append(std::string_view text) {
  area_.set(area_.text().append(text));
  close_menu();
}

bool Composer::is_shell_command() const {
  return is_bang_typed_ && session::bang_command(text());
}

std::string Composer::text_to_send() const {
  return is_bang_typed_ ? text() : as_message(text());
}

void Composer::edit(const Key& key) {
  const bool is_at_start = area_.before().empty();
  if (!area_.press(key)) return recall(key.kind == Key::Kind::up);
  if (is_at_start && key.kind == Key::Kind::paste) is_bang_typed_ = false;
  if (key.kind == Key::Kind::other && key.text == "!" && area_.before() == "!")
    is_bang_typed_ = true;
  is_bang_typed_ = is_bang_typed_ && text().starts_with('!');
}

std::string Composer::take() {
  std::string taken = text_to_send();
  if (!trim(taken).empty()) {
    std::erase(history_, taken);
    history_.push_back(taken);
  }
  edits_.clear();
  position_ = history_.size();
  set("");
  return taken;
}

std::optional<std::string> Composer::press(const Key& key) {
  using enum Key::Kind;
  if (has_menu() && press_in_menu(key)) return std::nullopt;
  const std::string before = area_.before();
  if (key.kind == enter && !before.ends_with('\\')) {
    std::string message = take();
    return trim(message).empty() ? std::nullopt : std::optional(std::move(message));
  }
  if (key.kind == enter) {
    area_.set(before.substr(0, before.size() - 1) + "\n", area_.after());
  } else if (key.is_control('R')) {
    is_searching_ = true;
  } else {
    edit(key);
  }
  wants_menu_ = key.kind == other || key.kind == backspace || key.kind == tab;
  selected_ = 0;
  has_picked_ = false;
  update_menu();
  return std::nullopt;
}

bool Composer::press_in_menu(const Key& key) {
  using enum Key::Kind;
  const bool is_next = key.kind == down || (is_searching_ && key.is_control('R'));
  if (key.kind == escape) {
    close_menu();
  } else if (key.kind == tab || (key.kind == enter && (has_picked_ || is_searching_))) {
    accept_suggestion();
  } else if (is_next || key.kind == up || key.kind == back_tab) {
    const size_t count = std::max<size_t>(menu_.size(), 1);
    selected_ = (selected_ + (is_next ? 1 : count - 1)) % count;
    has_picked_ = true;
  } else {
    return false;
  }
  return true;
}

void Composer::accept_suggestion() {
  if (menu_.empty()) return close_menu();
  const Suggestion chosen = menu_[selected_];
  const bool was_searching = is_searching_;
  area_.set(area_.before().substr(0, chosen.offset) + chosen.text,
            was_searching ? "" : area_.after());
  if (was_searching) is_bang_typed_ = chosen.text.starts_with('!');
  close_menu();
  wants_menu_ = !was_searching;
  update_menu();
}

void Composer::close_menu() {
  menu_.clear();
  selected_ = 0;
  has_picked_ = wants_menu_ = is_searching_ = false;
}

void Composer::update_menu() {
  menu_.clear();
  if (is_searching_) {
    menu_ = search_history();
  } else if (wants_menu_) {
    menu_ = suggest_(area_.before());
  }
  if (selected_ < menu_.size()) return;
  selected_ = 0;
  has_picked_ = false;
}

void Composer::recall(bool is_older) {
  if (position_ == (is_older ? 0 : history_.size())) return;
  edits_[position_] = text_to_send();
  position_ = is_older ? position_ - 1 : position_ + 1;
  set(edits_.contains(position_) ? edits_[position_] : history_[position_]);
}

std::vector<Suggestion> Composer::search_history() const {
  const std::string wanted = lower_case(text());
  std::vector<Suggestion> found;
  for (const std::string& entry : std::views::reverse(history_)) {
    if (lower_case(entry).find(wanted) == std::string::npos) continue;
    found.push_back({.text = entry, .label = shorten(entry, search_label_limit)});
    if (found.size() == search_result_limit) break;
  }
  return found;
}

Rows Composer::text_rows(size_t columns, size_t row_limit) const {
  if (!is_searching_ && is_shell_command())
    return area_.rows(styled("shell> ", sgr::yellow), columns, row_limit);
  return area_.rows(styled(is_searching_ ? "Search history: " : "> ", sgr::cyan), columns,
                    row_limit);
}

Rows Composer::menu_rows(size_t columns, size_t row_limit) const {
  const size_t first = selected_ < row_limit ? 0 : selected_ + 1 - row_limit;
  size_t widest = 0;
  for (const Suggestion& suggestion : menu_) {
    if (!suggestion.description.empty()) widest = std::max(widest, columns_of(suggestion.label));
  }
  Rows rows;
  for (size_t index = first; index < std::min(menu_.size(), first + row_limit); ++index) {
    const Suggestion& suggestion = menu_[index];
    const std::string label = visible_line(suggestion.label);
    std::string row = index == selected_ ? styled("› " + label, sgr::cyan) : "  " + label;
    if (!suggestion.description.empty()) {
      row.append(widest + 2 - std::min(widest, columns_of(label)), ' ');
      row += styled(visible_line(suggestion.description), sgr::dim);
    }
    rows.push_back(fit(row, columns - 1));
  }
  return rows;
}

}  // namespace galley::cli
