#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "changes/diff/blobs.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "process/launcher.hpp"

namespace galley::lsp {

struct ChangedFile {
  changes::Version before;
  changes::Version after;

  bool operator==(const ChangedFile&) const = default;
};

/// How the draft differs from the user's files.
struct DraftState {
  /// By absolute path. A file that has moved has its old content as `before`.
  std::map<std::string, ChangedFile> files;
  /// This stamp changes whenever commands have changed the installed packages.
  std::string packages;

  bool operator==(const DraftState&) const = default;
};

/// Maps absolute paths to a text that differs whenever the file does.
using Stamps = std::map<std::string, std::string>;

/// All that language servers need of a workspace. Any thread may call it, but not with the
/// workspace locked.
class Project {
 public:
  virtual ~Project() = default;

  virtual const std::vector<std::string>& roots() const = 0;
  virtual const std::string& draft_folder() const = 0;
  virtual const changes::Blobs& blobs() const = 0;
  virtual const sandbox::DraftBackend& backend() const = 0;
  virtual process::Launcher& launcher() const = 0;
  virtual const sandbox::Sandbox& sandbox() const = 0;

  /// Makes the draft ready for a server to start in.
  virtual void prepare(const std::stop_token& stop) = 0;
  /// Returns the draft as of the last sync.
  virtual DraftState draft_state() = 0;
  /// Leaves out what git ignores.
  virtual Stamps user_files() = 0;
  /// Returns a file's bytes in the draft, unless it is missing, hidden, a link or over `limit`.
  virtual std::optional<std::string> read(const std::string& path, size_t limit) const = 0;
  virtual std::string mask(std::string_view text) const = 0;
  virtual void tell_user(const std::string& text) = 0;
};

}  // namespace galley::lsp
