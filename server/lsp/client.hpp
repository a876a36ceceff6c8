#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lsp/connection.hpp"
#include "lsp/installed.hpp"
#include "lsp/project.hpp"
#include "lsp/wire.hpp"

namespace galley::lsp {

/// The numbers are the protocol's.
enum class FileEvent : std::uint8_t { created = 1, changed = 2, deleted = 3 };

/// One run of a server, with the documents that are open in it. One thread calls it, and each call
/// may wait for the server and throw what `Connection` does.
class Client {
 public:
  /// The server cannot read the `closed` paths.
  Client(const Installed& server, const Project& project, const std::vector<std::string>& closed,
         Side side, const std::stop_token& stop);

  void announce(const std::map<std::string, FileEvent>& events);
  /// Has exactly these documents open, which the server then reads in place of their files.
  void show(const Texts& texts);
  /// Returns an open document's errors, as of the last `show`.
  std::vector<Problem> errors_of(const std::string& path);
  Answer ask(const Query& query);

 private:
  using Clock = std::chrono::steady_clock;

  /// What the server has published for an open document.
  struct Published {
    std::int64_t version = 0;
    /// Unset until it has published for that version.
    std::optional<std::vector<Problem>> problems;
    /// If it named no version, it may publish a fuller list until then.
    Clock::time_point settled_at;
  };

  /// What the reading thread writes, under the connection's lock.
  struct ServerState {
    std::map<std::string, Published> published;
    bool answers_pulls = false;
    bool names_versions = false;
    /// rust-analyzer answers while it loads the project, as if no file had a symbol or an error.
    bool is_loading = false;
  };

  std::optional<Json> handle_message(const std::string& method, const Json& params);
  void record_diagnostics(const Json& params);
  std::set<std::string> outdated_by(const Texts& texts, const std::set<std::string>& changed);
  void close(const std::set<std::string>& paths);
  void send_text(const std::string& path, const std::string& text);
  bool is_pulled();
  void wait_until_loaded();
  std::optional<std::vector<Problem>> wait_for_published(const std::string& path);
  std::vector<Problem> pull(const std::string& path);
  Json request(std::string_view method, const Json& params);

  const Installed& server_;
  const std::vector<std::string> roots_;
  const Uris uris_;
  const std::stop_token stop_;
  Texts open_;
  /// The files that have changed on disk since the last `show`.
  std::set<std::string> announced_;
  std::int64_t version_ = 0;
  bool has_typescript_requests_ = false;
  ServerState server_state_;
  Connection connection_;
};

}  // namespace galley::lsp
