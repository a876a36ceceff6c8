#include "agent/change_recorder.hpp"

#include <utility>

#include "agent/language_servers.hpp"
#include "secrets/files.hpp"

namespace galley::agent {
namespace {

constexpr size_t mentioned_conflicts_limit = 20;
constexpr size_t redo_diff_limit = size_t{16} * 1024;
constexpr const char* redo_advice =
    " file_read now shows their text. Redo your change on that with the file tools, and keep their "
    "edit. Until then, commands see your old version.";
constexpr const char* guest_conflict_advice =
    " You still see your own version, without their edit. They will choose between the two, so "
    "leave that file alone unless they ask.";
constexpr const char* guest_redo_advice =
    " You still see your own version. The diff below turns it into their text, with the rest of "
    "your change. Apply it to the file, redo your change on that, and keep their edit.\n";

}  // namespace

void ChangeRecorder::begin_command() {
  const workspace::LockedWorkspace locked = context_.workspace.lock();
  if (!locked.draft().is_command_running()) take_back_masks(locked.draft());
  locked.draft().begin_command();
  has_begun_command_ = true;
}

void ChangeRecorder::end_call(const frontend::Call& call, std::vector<tools::Edit> edits) {
  const tools::Card card = call.labelled_card();
  const std::string title = card.kind == tools::Kind::execute ? "$ " + card.title : card.title;
  origins_.add({context_.conversation.without_secrets(title), std::move(edits)});
}

bool ChangeRecorder::record_and_land(const LandingRequest& request, frontend::Frontend& frontend) {
  std::optional<std::string> failure;
  {
    const workspace::LockedWorkspace locked = context_.workspace.lock();
    try {
      record_and_land(locked, request);
    } catch (const std::exception& error) {
      // What stays behind must be reviewed before anything else lands unasked.
      context_.settings.stop_automatic_landing();
      failure = error.what();
    }
  }
  check_with_language_servers();
  if (!failure) return true;
  frontend.on_notice(*failure);
  const std::string note = "The changes have not landed. " + *failure;
  context_.conversation.tell_model(note);
  if (context_.is_subagent()) context_.session_conversation.tell_model(note);
  return false;
}

void ChangeRecorder::check_with_language_servers() {
  lsp::Servers& servers = language_servers(context_);
  if (!servers.is_any_installed()) return;
  const std::uint64_t revision = context_.workspace.revision();
  if (std::exchange(checked_revision_, revision) != revision) servers.check();
}

policy::LandingSituation ChangeRecorder::landing_situation(const changes::Draft& draft,
                                                           const LandingRequest& request) const {
  const Settings::Values settings = context_.settings.get();
  return {.mode = settings.effective_mode(),
          .categories = settings.categories,
          .automatic_since = settings.automatic_since,
          .was_stopped = request.was_stopped,
          .is_command_running = draft.is_command_running()};
}

void ChangeRecorder::record_and_land(const workspace::LockedWorkspace& locked,
                                     const LandingRequest& request) {
  changes::Draft& draft = locked.draft();
  if (std::exchange(has_begun_command_, false)) draft.end_command();
  // A stopped command's half-done work must not land along with a later call's either.
  if (request.was_stopped) context_.settings.stop_automatic_landing();
  const policy::LandingSituation situation = landing_situation(draft, request);
  std::vector<sandbox::Place> dropped;
  // While another agent's command runs, a sync would list its half-written files as changes.
  if (!draft.is_command_running())
    dropped = policy::may_land_unasked({}, situation) ? draft.sync() : draft.sync_reported();
  origins_.record(locked);
  for (const sandbox::Place& place : dropped) {
    context_.conversation.tell_model(
        fmt::format("Your change to {} was dropped: that part of git's data is the user's alone.",
                    context_.workspace.jail().display(place)));
  }
  draft.follow_discarded_buffers();
  if (!draft.is_command_running()) take_back_masks(draft);
  if (lsp::Servers& servers = context_.runtime.languages();
      servers.is_any_installed() && policy::may_land_unasked({}, situation))
    servers.keep_changes(workspace::draft_state_of(draft.changes(), context_.workspace.jail()));
  const std::vector<changes::Outcome> outcomes = draft.land_unasked(situation);
  // If an ordinary change would have landed, the model will assume that all did.
  if (policy::may_land_unasked({}, situation)) mention_held_back(draft, outcomes);
}

void ChangeRecorder::check_for_masks() {
  if (context_.conversation.secrets().shown_masks().empty()) return;
  context_.workspace.refresh_reported();
  const workspace::LockedWorkspace locked = context_.workspace.lock();
  if (!locked.draft().is_command_running()) take_back_masks(locked.draft());
}

void ChangeRecorder::take_back_masks(changes::Draft& draft) {
  for (const auto& [place, mask] : mask_guard_.check(draft, context_.conversation.secrets())) {
    context_.conversation.tell_model(
        fmt::format("A command's change to {} was taken back, since it wrote {} there. That is a "
                    "mask, not the secret.",
                    context_.workspace.jail().display(place), mask),
        " Use a file tool, which keeps the real value.");
  }
}

std::string ChangeRecorder::name_of(const changes::Change& change) const {
  const std::string path = context_.workspace.jail().display(change.place);
  return change.kind == changes::ChangeKind::git ? path + " (commits, refs and the index)" : path;
}

void ChangeRecorder::mention_held_back(const changes::Draft& draft,
                                       const std::vector<changes::Outcome>& outcomes) {
  std::map<sandbox::Place, std::string> obstacles;
  for (const auto& [decision, obstacle, rejection] : outcomes) {
    if (obstacle) obstacles[decision.change.place] = *obstacle;
  }
  for (const changes::Change& change : draft.changes()) {
    if (!change.needs_review() || change.conflict || !held_back_.insert(change.revision).second)
      continue;
    std::string cause = obstacles[change.place];
    if (cause.empty()) cause = "it needs the user's own approval";
    context_.conversation.tell_model(
        fmt::format("{} has not landed. The user is told: \"{}\".", name_of(change), cause));
  }
}

std::string ChangeRecorder::offer_redo_to_guest(const sandbox::Place& place) {
  redo_offers_.erase(place);
  const auto offer = context_.workspace.lock().draft().offer_redo(place);
  if (!offer) return guest_conflict_advice;
  const changes::Blobs& blobs = context_.workspace.blobs();
  std::string diff;
  for (const changes::Hunk& hunk :
       changes::diff_lines(blobs.read_text(offer->proposed), blobs.read_text(offer->for_redo))) {
    diff += changes::format_hunk(hunk);
  }
  if (diff.empty() || diff.size() > redo_diff_limit) return guest_conflict_advice;
  context_.conversation.secrets().add(secrets::secrets_in_file(
      context_.workspace.jail().absolute(place), blobs.read_text(offer->for_redo)));
  redo_offers_.emplace(place, *offer);
  return guest_redo_advice + diff;
}

void ChangeRecorder::adopt_redone_changes() {
  if (redo_offers_.empty()) return;
  const workspace::LockedWorkspace locked = context_.workspace.lock();
  changes::Draft& draft = locked.draft();
  if (draft.is_command_running()) return;
  for (const auto& [place, offer] : redo_offers_) {
    draft.adopt_redo(place, offer);
  }
  std::erase_if(redo_offers_, [&](const auto& each) { return !draft.offer_redo(each.first); });
}

void ChangeRecorder::mention_conflict(const changes::Change& change) {
  if (!change.conflict) return;
  std::string text = fmt::format("Your change to {} cannot land. The user is told: \"{}\".",
                                 name_of(change), change.conflict->reason);
  const bool has_users_text = change.conflict->current.is_file();
  if (has_users_text && worker_ == Worker::guest) text += offer_redo_to_guest(change.place);
  const bool has_file_tools = worker_ == Worker::own_agent;
  context_.conversation.tell_model(text, has_users_text && has_file_tools ? redo_advice : "");
}

void ChangeRecorder::forget_conflicts() {
  conflicts_.clear();
  mentioned_revision_ = 0;
}

void ChangeRecorder::mention_conflicts() {
  if (context_.is_visitor || !context_.workspace.has_conflicts()) return forget_conflicts();
  const std::uint64_t revision = context_.workspace.revision();
  if (std::exchange(mentioned_revision_, revision) == revision) return;
  const std::set<std::string> known = std::exchange(conflicts_, {});
  size_t count = 0;
  for (const changes::Change& change : context_.workspace.changes()) {
    if (!change.conflict) continue;
    conflicts_.insert(change.revision);
    if (known.contains(change.revision) || ++count > mentioned_conflicts_limit) continue;
    mention_conflict(change);
  }
  if (count > mentioned_conflicts_limit)
    context_.conversation.tell_model(
        fmt::format("Nor can {} more.", count - mentioned_conflicts_limit));
}

}  // namespace galley::agent
