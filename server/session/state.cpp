#include "session/state.hpp"

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::session {
namespace {

using policy::Mode;

SessionRecord record_for(const Options& options) {
  if (options.descent == Descent::none)
    return {.id = options.source.empty() ? random_id() : options.source,
            .is_minor = options.is_minor};
  store::Database database = open_store();
  SessionRecord record = find_session(database, options.source);
  // Landing unasked is chosen anew each time.
  if (record.mode == Mode::bypass) record.mode = Mode::ask;
  if (options.descent == Descent::resume) return record;
  if (options.descent != Descent::draft)
    return fork_of(record, options.descent == Descent::side_chat);
  return {.id = random_id(),
          .draft_id = record.draft_id,
          .parent = record.id,
          .is_minor = options.is_minor};
}

bool copies_conversation(const Options& options) {
  return options.descent == Descent::fork || options.descent == Descent::side_chat;
}

conversation::Conversation open_conversation(Workspace& workspace, SessionRecord& record,
                                             const Options& options) {
  const std::lock_guard lock(workspace.draft().mutex());
  record.draft_id = workspace.draft_id();
  record.folder = workspace.jail().roots().front();
  if (copies_conversation(options)) save_fork(workspace.database(), record);
  return conversation::Conversation::load({workspace.database(), record.id, workspace.secrets()});
}

std::string restraint_of(const SessionRecord& record, const config::Config& config) {
  if (config.is_review_only) return review_only_message(config);
  return record.is_side_chat ? "A side chat can only read." : "";
}

std::shared_ptr<Shared> shared_for(const Options& options, const SessionRecord& record,
                                   const config::Config& config) {
  auto shared = std::make_shared<Shared>();
  shared->mode =
      restraint_of(record, config).empty() ? options.mode.value_or(record.mode) : Mode::review;
  shared->categories.store(config.categories);
  shared->model_choice.set(options.model.value_or(record.model));
  shared->approves_edits = options.approves_edits;
  return shared;
}

}  // namespace

State::State(const Options& options)
    : record(record_for(options)),
      shared_workspace(Workspace::open(options, record.draft_id)),
      workspace(*shared_workspace),
      conversation(open_conversation(workspace, record, options)),
      shared(shared_for(options, record, workspace.config())),
      bench{.draft = workspace.draft(),
            .jail = workspace.jail(),
            .sandbox = workspace.sandbox(),
            .user = workspace.user(),
            .launcher = workspace.launcher(),
            .jobs = workspace.jobs(),
            .fetch_reach = shared->fetch_reach,
            .editor = options.editor,
            .findings = conversation.history().findings,
            .seen = conversation.history().seen},
      is_kept(options.descent == Descent::resume || copies_conversation(options)),
      restraint(restraint_of(record, workspace.config())),
      outlasts_turns(options.outlasts_turns) {
  bench.team = &subagents;
  if (is_kept) conversation.keep();
  if (!options.grants) return;
  const std::lock_guard lock(workspace.draft().mutex());
  shared->categories.store(options.grants->categories);
  follow_config(options.grants->configured);
  shared->rules = options.grants->rules;
  workspace.grant(options.grants->reach);
  bench.fetch_reach = options.grants->fetch_reach;
}

State::State(State& session, std::string agent_name)
    : record(session.record),
      shared_workspace(session.shared_workspace),
      workspace(*shared_workspace),
      conversation(conversation::Conversation::in_memory(session.conversation.log())),
      shared(session.shared),
      bench(session.bench),
      is_kept(false),
      restraint(session.restraint),
      parent(&session),
      name(std::move(agent_name)) {
  bench.team = nullptr;
  bench.seen.clear();
  if (const Mode mode = shared->mode; policy::is_read_only(mode)) fixed_mode = mode;
}

void State::follow_config(const policy::Categories& before) {
  shared->categories.follow(before, workspace.config().categories);
}

void State::reload_config() {
  const policy::Categories before = workspace.config().categories;
  workspace.reload_config();
  follow_config(before);
  conversation.set_secrets(workspace.secrets());
}

void State::keep(std::string_view title) {
  if (record.title.empty()) record.title = conversation.log().without_secrets(std::string(title));
  record.mode = shared->mode;
  record.model = shared->model_choice.get();
  save_session(workspace.database(), record);
  is_kept = true;
  conversation.keep();
}

void State::require_writable() const {
  if (!restraint.empty()) throw Error("{}", restraint);
}

void State::require_decidable() const {
  require_writable();
  // Its locks and half-written objects would be taken for changes.
  if (workspace.running_access == sandbox::Access::files_and_git)
    throw Error("A command that can change git's data is running. Try again when it has ended.");
}

void State::look_at_buffers() {
  if (workspace.draft().look_at_buffers()) sync();
}

void State::sync() {
  if (workspace.running_access == sandbox::Access::read_only) workspace.draft().sync();
}

}  // namespace galley::session
