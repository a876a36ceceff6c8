#include "workspace/workspace.hpp"

#include <spdlog/spdlog.h>

namespace galley::workspace {

LockedWorkspace::LockedWorkspace(Workspace& workspace)
    : workspace_(workspace), lock_(workspace.mutex_) {
  workspace.copy_ended_.wait(lock_, [&] { return !workspace.is_copying_; });
}

changes::Draft& LockedWorkspace::draft() const {
  return workspace_.draft_;
}

store::Database& LockedWorkspace::database() const {
  return workspace_.database_;
}

Workspace::DraftRow::DraftRow(store::Database& store, const std::string& draft_id)
    : database(store) {
  changes::clean_up_drafts(database);
  id = draft_id.empty() ? changes::create_draft(database) : draft_id;
}

Workspace::DraftRow::~DraftRow() {
  try {
    changes::delete_draft_if_unused(database, id);
  } catch (const std::exception& failure) {
    spdlog::warn("cannot delete an unused draft: {}", failure.what());
  }
}

Workspace::Workspace(const std::string& draft_id, std::vector<std::string> roots,
                     const changes::DraftSettings& settings, changes::Editor* editor)
    : row_(database_, draft_id),
      draft_(database_, row_.id, settings),
      jail_(draft_.backend(), std::move(roots), settings.hidden),
      editor_(editor) {
  draft_.attach(editor);
  draft_.tracker().user_files().hide(settings.hidden);
  draft_.tracker().user_files().set_listener(
      std::bind_front(&ProjectSecrets::note_path, &secrets_));
  // An editor that had unsaved text in this draft has quit.
  if (editor == nullptr) draft_.set_buffers({});
}

std::unique_lock<std::mutex> Workspace::lock_even_while_copying() {
  NoBlockingScope::check();
  return std::unique_lock(mutex_);
}

std::vector<changes::Change> Workspace::changes() {
  const auto held = lock_even_while_copying();
  return draft_.changes();
}

std::vector<changes::Change> Workspace::changes_with_unsaved() {
  const auto held = lock_even_while_copying();
  return draft_.changes_with_unsaved();
}

bool Workspace::has_changes_to_review() {
  return std::ranges::any_of(changes(), &changes::Change::needs_review);
}

std::uint64_t Workspace::revision() {
  const auto held = lock_even_while_copying();
  return draft_.revision();
}

bool Workspace::has_conflicts() {
  const auto held = lock_even_while_copying();
  return !draft_.tracker().index().conflicts.empty();
}

bool Workspace::is_command_running() {
  const auto held = lock_even_while_copying();
  return draft_.is_command_running();
}

bool Workspace::can_undo() {
  const auto held = lock_even_while_copying();
  return draft_.can_undo();
}

std::vector<std::string> Workspace::take_notices(store::Reader reader) {
  const auto held = lock_even_while_copying();
  return draft_.notices().take(reader);
}

void Workspace::refresh() {
  const auto held = lock_even_while_copying();
  if (!is_copying_ && !draft_.is_command_running()) draft_.sync();
}

void Workspace::refresh_reported() {
  const auto held = lock_even_while_copying();
  if (!is_copying_ && !draft_.is_command_running()) draft_.sync_reported();
}

void Workspace::refresh_thoroughly() {
  const auto held = lock_even_while_copying();
  if (!is_copying_ && !draft_.is_command_running()) draft_.sync_thoroughly();
}

/// The copy is made without the mutex, so that the editor can go on listing and showing changes.
void Workspace::prepare(const sandbox::ProgressListener& on_progress) {
  {
    const LockedWorkspace locked = lock();
    if (backend().is_prepared()) return;
    // The draft remembers this listing, so none has to look into the mirror during the copy.
    draft_.changes();
    is_copying_ = true;
  }
  try {
    draft_.prepare(on_progress);
  } catch (...) {
    end_copy();
    throw;
  }
  end_copy();
  lock().draft().sync();
}

void Workspace::copy_draft_of(Workspace& source) {
  const LockedWorkspace locked = source.lock();
  const std::lock_guard own(mutex_);
  draft_.copy_from(locked.draft());
}

void Workspace::end_copy() {
  const auto held = lock_even_while_copying();
  is_copying_ = false;
  copy_ended_.notify_all();
}

void Workspace::read_buffers_unless_copying() {
  if (const auto held = lock_even_while_copying(); is_copying_) return;
  read_buffers();
}

void Workspace::read_buffers() {
  if (editor_ == nullptr) return;
  const size_t generation = lock().draft().buffers().generation();
  std::vector<changes::Buffer> listed = editor_->unsaved();
  const LockedWorkspace locked = lock();
  changes::Draft& draft = locked.draft();
  // A landing may have edited a buffer meanwhile, and then the draft already has a newer list.
  if (draft.buffers().generation() != generation) return;
  draft.set_buffers(std::move(listed));
}

}  // namespace galley::workspace
