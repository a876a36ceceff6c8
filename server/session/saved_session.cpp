#include "session/saved_session.hpp"

#include <filesystem>

#include "galley/sandbox/paths.hpp"

namespace galley::session {

SavedSession::SavedSession(SessionRecord record, bool is_stored, const agent::AgentContext& context)
    : record_(std::move(record)), is_stored_(is_stored), context_(context) {
  record_.draft_id = context.workspace.draft_id();
  record_.folder = context.workspace.jail().roots().front();
}

void SavedSession::save(std::string_view title) {
  if (record_.title.empty())
    record_.title = context_.conversation.without_secrets(std::string(title));
  record_.mode = context_.settings.mode();
  record_.model = context_.settings.get().model;
  save_session(context_.workspace.lock().database(), record_);
  is_stored_ = true;
  context_.conversation.start_storing(record_.id);
}

bool SavedSession::has_unsaved_settings() const {
  const agent::Settings::Values settings = context_.settings.get();
  return record_.mode != settings.mode || record_.model != settings.model;
}

std::string SavedSession::title() const {
  return is_stored_ ? find_session(context_.workspace.lock().database(), record_.id).title : "";
}

void SavedSession::rename(std::string_view title) {
  const std::string safe = context_.conversation.without_secrets(std::string(title));
  save(safe);
  rename_session(context_.workspace.lock().database(), record_.id, safe);
}

std::string SavedSession::write_document(const std::string& name, std::string_view text) const {
  const std::string folder = documents_folder(context_.workspace.lock().database(), record_);
  std::filesystem::create_directories(folder);
  const std::string safe = context_.conversation.without_secrets(std::string(text));
  sandbox::Tree(folder).write_file(name, [&](const sandbox::Fd& file) { file.write(safe); },
                                   {.mode = 0600});
  return sandbox::join(folder, name);
}

}  // namespace galley::session
