#pragma once

#include <thread>

#include "base/synchronized.hpp"
#include "galley/protocol/json.hpp"
#include "review/review.hpp"
#include "workspace/runtime.hpp"

/// Only one process can have a draft mounted. Others review it through that one, over a Unix socket
/// in the draft's folder, which sandboxed commands cannot reach.
namespace galley::review {

/// What a session's commands run under, besides the settings' files.
struct SessionRules {
  std::vector<std::string> roots;
  std::vector<std::string> overrides;
  sandbox::Reach granted;
  std::vector<std::string> withheld_variables;
  bool is_temporary = false;
};

/// Answers other processes' reviews of one workspace, on a thread of its own. Any thread may call
/// it.
class ReviewServer {
 public:
  /// Is told what a review did, and whether that has brought back the session's own rewound turns,
  /// on the server's thread.
  using Listener = std::function<void(const std::string& summary, bool has_new_history)>;

  ReviewServer(workspace::Workspace& workspace, workspace::Runtime& runtime);

  /// Decisions for this session go to its open conversation from now on, and not just to the store.
  void attach(const std::string& session_id, conversation::Conversation& conversation,
              Listener listener, std::function<LiveStatus()> status);
  /// Returns once no request is using the session any more.
  void detach(const std::string& session_id);

 private:
  struct Attached {
    conversation::Conversation* conversation;
    Listener listener;
    std::function<LiveStatus()> status;
  };
  using Sessions = std::map<std::string, Attached>;

  void serve(const std::stop_token& stop);
  void pass_to_language_server(const lsp::Query& query, sandbox::Fd client);
  void answer(const Json& request, const Sessions& sessions, Json& reply);
  LiveStatus status_of(const Attached& session);
  void allow_hosts(const std::vector<std::string>& hosts);
  void refresh();
  SessionRules session_rules();
  std::optional<Json> read_draft(const std::string& method, const Json& argument);
  std::string change_draft(const Json& request, const Sessions& sessions, Json& result);

  workspace::Workspace& workspace_;
  workspace::Runtime& runtime_;
  Synchronized<Sessions> sessions_;
  sandbox::Fd socket_;
  std::jthread thread_;
};

/// A review through the process that has the draft open.
class RemoteReview : public Review {
 public:
  /// Lets that process's commands reach these hosts too, until it ends.
  virtual void allow_hosts(const std::vector<std::string>& hosts) = 0;
};

/// Returns nothing if no process has the draft open. That may be this one.
std::optional<SessionRules> ask_for_session_rules(const std::string& draft_folder);

/// Asks a language server of the process that has the draft open, and waits for a few seconds at
/// most. The answer has no `texts`.
lsp::Answer ask_language_server_of(const std::string& draft_folder, const lsp::Query& query);

/// Returns null if no process answers.
std::unique_ptr<RemoteReview> connect_to_review(const std::string& draft_folder,
                                                const std::string& session_id,
                                                const std::string& root);

}  // namespace galley::review
