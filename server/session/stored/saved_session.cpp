#include "session/stored/saved_session.hpp"

#include <filesystem>

#include "agent/approvals/ssh_servers.hpp"
#include "galley/sandbox/paths.hpp"
#include "session/settings/first_settings.hpp"

namespace galley::session {

SavedSession::SavedSession(SessionRecord record, const Options& options,
                           const agent::AgentContext& context)
    : record_(std::move(record)),
      options_(options),
      is_stored_(continues_another(options)),
      context_(context),
      startup_notices_(restore_permissions(context, options)) {
  record_.draft_id = context.workspace.draft_id();
  record_.folder = context.workspace.jail().roots().front();
  if (record_.mode == policy::Mode::bypass) record_.mode = record_.reviewed_mode;
  if (is_stored_ && options.origin != Origin::resume)
    save_fork(context.workspace.lock().database(), record_);
  context.settings.set_listener([this] {
    try {
      agent::close_unusable_ssh_servers(context_);
      store_settings();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): `save` reports it.
    }
  });
}

SavedSession::~SavedSession() {
  context_.settings.set_listener({});
  try {
    // A fork keeps the sandbox alive, and could not turn this session's servers off.
    agent::close_ssh_servers(context_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next command reports it.
  }
}

/// Settings are stored through a connection of their own, so that a mode picker never waits for the
/// workspace's lock.
void SavedSession::store_settings() {
  const std::lock_guard lock(settings_mutex_);
  StoredSettings settings = StoredSettings::of(context_);
  if (!is_stored_ || settings == stored_settings_) return;
  store::Database database = store::open();
  save_settings(database, record_.id, settings);
  stored_settings_ = std::move(settings);
}

void SavedSession::save(std::string_view title) {
  if (record_.title.empty())
    record_.title = context_.conversation.without_secrets(std::string(title));
  record_.mode = context_.settings.mode();
  record_.reviewed_mode = context_.settings.get().reviewed_mode;
  record_.model = context_.settings.get().model;
  save_session(context_.workspace.lock().database(), record_);
  is_stored_ = true;
  context_.conversation.start_storing(record_.id);
  store_settings();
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

std::string SavedSession::document_path(const std::string& name) const {
  return sandbox::join(documents_folder(context_.workspace.lock().database(), record_), name);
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
