#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lsp/client.hpp"

namespace galley::lsp {

/// Says whether a file is one server's to see: it is in that language, and the model may read it.
using FileFilter = std::function<bool(const std::string& path)>;

/// Returns the server's files of settings that the draft has changed, with their new blobs.
Stamps changed_settings(const Installed& server, const DraftState& draft);

/// Keeps one run of a server in step with the draft, and works out which errors are new. To learn
/// the errors of the user's version, it shows the server that version as unsaved text. Servers read
/// their settings only from disk, so if the draft has changed those, a second run on the user's
/// files is asked. One thread calls it, and each call may wait and throw as `Client` does.
class Analysis {
 public:
  Analysis(const Installed& server, Project& project, FileFilter is_wanted,
           std::vector<std::string> closed, const std::stop_token& stop);

  /// Covers the changed files, and some of those that import them.
  Problems check(const DraftState& draft);
  Answer ask(const Query& query, const DraftState& draft);

 private:
  using TextTest = std::function<bool(const std::string& path, const std::string& text)>;

  struct Baseline {
    std::string text;
    std::vector<Problem> problems;
  };

  void follow(const DraftState& draft);
  std::optional<std::string> read(const std::string& path) const;
  std::optional<std::string> read(const changes::Version& version) const;
  Texts find_files(const TextTest& is_match, size_t limit) const;
  Texts texts_to_check(const DraftState& draft);
  void add_configured_files(Texts& texts, const DraftState& draft) const;
  std::vector<Problem> old_errors_of(const std::string& path, const Texts& before,
                                     const DraftState& draft);
  Texts users_texts(Texts texts, const DraftState& draft) const;
  void drop_old_errors(Problems& found, const Texts& texts, const DraftState& draft);
  void add_texts(Answer& answer, const Query& query, const Texts& shown) const;

  const Installed& server_;
  Project& project_;
  const FileFilter is_wanted_;
  const std::vector<std::string> closed_;
  const std::stop_token stop_;
  Stamps user_files_;
  /// The user's files with the draft's on top, as the server knows them.
  Stamps files_;
  /// These three hold until the user's files change.
  std::unique_ptr<Client> users_client_;
  std::map<std::string, Baseline> baselines_;
  std::map<std::string, std::set<std::string>> importers_;
  Texts last_checked_;
  /// The draft that `found_` is for. It is unset once a file has changed.
  std::optional<DraftState> checked_;
  Problems found_;
  Client client_;
};

}  // namespace galley::lsp
