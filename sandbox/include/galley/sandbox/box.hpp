#pragma once

#include <memory>

#include "galley/sandbox/jail.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::sandbox {

struct BoxOptions {
  /// A folder to work in a draft of. If empty, the box has a fresh folder, and commands can read
  /// only the system's own.
  std::string project;
  Rules rules;
};

struct ExecResult {
  Outcome outcome;
  /// This is the first MiB of standard output and error.
  std::string output;
};

/// A throwaway sandbox for a C++ program. Nothing that happens in it reaches the real files, and
/// all of it is removed with the box. Every failure is a `std::runtime_error`.
class Box {
 public:
  explicit Box(const BoxOptions& options = {});

  /// Commands start in this folder, and relative paths are relative to it.
  const std::string& folder() const { return jail_.roots().front(); }

  std::string read_file(const std::string& path) const;
  /// Creates missing folders.
  void write_file(const std::string& path, std::string_view content) const;

  ExecResult exec(const std::vector<std::string>& arguments,
                  std::chrono::milliseconds timeout = std::chrono::seconds(120));
  /// Runs a command with streamed output. The box overrides its `folder` and `access`.
  Outcome exec(Command command, const OutputSink& output);
  /// Ends the running commands and refuses later ones. Safe on any thread.
  void stop() { stop_.request_stop(); }

  Sandbox& sandbox() { return sandbox_; }

 private:
  std::shared_ptr<PrivateHome> make_home() const;
  Policy policy_for(const BoxOptions& options) const;

  UserFolders user_;
  TemporaryFolder storage_;
  std::optional<TemporaryFolder> fresh_folder_;
  std::vector<std::string> roots_;
  std::shared_ptr<PrivateHome> home_;
  std::unique_ptr<DraftBackend> draft_;
  Jail jail_;
  Sandbox sandbox_;
  std::stop_source stop_;
};

}  // namespace galley::sandbox
