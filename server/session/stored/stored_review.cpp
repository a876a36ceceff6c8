#include "session/stored/stored_review.hpp"

#include "changes/draft_lock.hpp"
#include "review/remote.hpp"
#include "session/open_workspace.hpp"
#include "workspace/trust.hpp"

namespace galley::session {
namespace {

secrets::Secrets secrets_if_configured(const std::string& folder) {
  try {
    return workspace::secrets_of(workspace::load_config({folder}));
  } catch (const Error&) {
    return {};
  }
}

/// An undo or a restore makes a mirror's copy, which must leave out what a session's would.
changes::DraftSettings settings_if_configured(const std::string& folder) {
  const auto user = sandbox::UserFolders::from_environment();
  try {
    return draft_settings_for(workspace::load_config({folder}).sandbox, user);
  } catch (const Error&) {
    return draft_settings_for({}, user);
  }
}

/// A base class, so that these exist before the `LocalReview` that refers to them.
struct StoredParts {
  workspace::Workspace own_workspace;
  conversation::Conversation own_conversation{own_workspace.secrets().known()};
};

class StoredReview final : private StoredParts, public review::LocalReview {
 public:
  explicit StoredReview(const SessionRecord& record)
      : StoredParts{{record.draft_id,
                     {record.folder},
                     settings_if_configured(record.folder),
                     nullptr}},
        LocalReview(own_workspace, own_conversation) {
    own_conversation.secrets().add(secrets_if_configured(record.folder));
    own_conversation.start_storing(record.id);
    own_workspace.refresh_thoroughly();
  }

  /// Only the report of a rejection, or of a decision by hunks, quotes the user's files.
  std::vector<changes::Outcome> decide(const std::vector<changes::Decision>& decisions) override {
    const auto is_quoted = [](const changes::Decision& decision) {
      return decision.has(changes::Verdict::reject) || !decision.hunks.empty();
    };
    if (std::ranges::any_of(decisions, is_quoted)) own_workspace.secrets().refresh();
    return LocalReview::decide(decisions);
  }
};

changes::DraftSettings settings_of_new_draft(const std::string& root) {
  changes::DraftSettings settings = settings_if_configured(root);
  settings.layers = sandbox::layers_for({root}, sandbox::UserFolders::from_environment());
  return settings;
}

class EmptyReview final : private StoredParts, public review::LocalReview {
 public:
  explicit EmptyReview(const std::string& root)
      : StoredParts{{"", {root}, settings_of_new_draft(root), nullptr}},
        LocalReview(own_workspace, own_conversation) {}
};

}  // namespace

std::unique_ptr<review::Review> open_empty_review(const std::string& folder) {
  return std::make_unique<EmptyReview>(checked_roots({folder}).front());
}

std::unique_ptr<review::Review> open_review(const SessionRecord& record) {
  const std::string folder = changes::folder_of_draft(store::open(), record.draft_id);
  if (auto remote = review::connect_to_review(folder, record.id, record.folder)) return remote;
  return std::make_unique<StoredReview>(record);
}

}  // namespace galley::session
