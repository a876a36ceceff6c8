#include "cli/console/line_editor.hpp"

#include <fcntl.h>
#include <histedit.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/characters.hpp"
#include "base/encoding.hpp"
#include "cli/console/styled_text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::cli {
namespace {

std::wstring widened(std::string_view text) {
  std::wstring wide;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    wide += static_cast<wchar_t>(code_point(character));
    text.remove_prefix(character.size());
  }
  return wide;
}

std::string utf8_between(const wchar_t* begin, const wchar_t* end) {
  std::string bytes(reinterpret_cast<const char*>(begin), reinterpret_cast<const char*>(end));
  return convert_charset(std::move(bytes), "UTF-32LE", "UTF-8", "?").value_or("");
}

}  // namespace

LineEditor::LineEditor()
    : pty_master_(sandbox::Fd::closing_on_exec(::posix_openpt(O_RDWR | O_NOCTTY))),
      nowhere_(std::fopen("/dev/null", "r+e"), std::fclose) {
  const int master = pty_master_.get();
  if (pty_master_ && ::grantpt(master) == 0 && ::unlockpt(master) == 0)
    pty_slave_ = sandbox::Fd(::open(::ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (pty_slave_ && nowhere_) configure();
  if (editor_ == nullptr) {
    throw Error("line editing cannot start: {}. With TERM=dumb, Galley does without it.",
                std::strerror(errno));
  }
  thread_ = std::jthread([this] { run(); });
  resume();
}

void LineEditor::configure() {
  const Utf8Locale locale;
  const int terminal = pty_slave_.get();
  std::FILE* nowhere = nowhere_.get();
  editor_ = el_init_fd("galley", nowhere, nowhere, nowhere, terminal, terminal, terminal);
  if (editor_ == nullptr) return;
  el_set(editor_, EL_CLIENTDATA, this);
  el_wset(editor_, EL_GETCFN, read_key);
  el_set(editor_, EL_EDITOR, "emacs");
  // With these bindings, the two keys do what they do in bash.
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_, EL_BIND, "^U", "vi-kill-line-prev", nullptr);
  el_source(editor_, nullptr);
  el_set(editor_, EL_EDITMODE, 1);
  // In vi mode, `v` would start an editor without the console knowing, and the other keys would
  // prompt where nobody sees it.
  for (const char* key : {"v", ":", "/", "?"}) {
    el_set(editor_, EL_BIND, "-a", key, "ed-unassigned", nullptr);
  }
  for (const char* key : {"\\ex", "\\eX"}) {
    if (!has_vi_keys()) el_set(editor_, EL_BIND, key, "ed-unassigned", nullptr);
  }
}

LineEditor::~LineEditor() {
  is_closing_ = is_abandoning_ = true;
  resume();
  thread_.join();
  el_end(editor_);
}

void LineEditor::run() {
  const Utf8Locale locale;
  while (!is_closing_) {
    is_abandoning_ = false;
    ++lines_begun_;
    int size = 0;
    el_wgets(editor_, &size);
  }
  const std::lock_guard lock(mutex_);
  is_editors_turn_ = false;
  turn_changed_.notify_all();
}

int LineEditor::read_key(editline* editor, wchar_t* key) {
  LineEditor* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  std::unique_lock lock(self->mutex_);
  while (self->keys_.empty() && !self->is_abandoning_) {
    self->is_editors_turn_ = false;
    self->turn_changed_.notify_all();
    self->turn_changed_.wait(lock, [&] { return self->is_editors_turn_; });
  }
  if (self->is_abandoning_) return 0;
  *key = self->keys_.front();
  self->keys_.pop_front();
  return 1;
}

/// Returns once libedit waits for a key again.
void LineEditor::resume() {
  std::unique_lock lock(mutex_);
  is_editors_turn_ = true;
  turn_changed_.notify_all();
  turn_changed_.wait(lock, [&] { return !is_editors_turn_; });
}

void LineEditor::press(std::string_view keys) {
  const std::string old_before = before();
  const std::string old_after = after();
  const size_t line = lines_begun_;
  const std::wstring wide = widened(keys);
  keys_.assign(wide.begin(), wide.end());
  resume();
  // A key that libedit takes for the end of the line must not lose it.
  if (lines_begun_ != line) set(old_before, old_after);
}

/// Deleting the old line would replace what the user has last killed, so a new one is begun.
void LineEditor::set(std::string_view before, std::string_view after) {
  is_abandoning_ = true;
  resume();
  const std::wstring rest = widened(after);
  el_winsertstr(editor_, (widened(before) + rest).c_str());
  move(-static_cast<int>(rest.size()));
}

void LineEditor::move(int characters) {
  el_cursor(editor_, characters);
}

std::string LineEditor::before() const {
  const LineInfoW* line = el_wline(editor_);
  return utf8_between(line->buffer, std::clamp(line->cursor, line->buffer, line->lastchar));
}

std::string LineEditor::after() const {
  const LineInfoW* line = el_wline(editor_);
  return utf8_between(std::clamp(line->cursor, line->buffer, line->lastchar), line->lastchar);
}

bool LineEditor::has_vi_keys() const {
  const wchar_t* name = L"";
  el_wget(editor_, EL_EDITOR, &name);
  return std::wstring_view(name) == L"vi";
}

}  // namespace galley::cli
