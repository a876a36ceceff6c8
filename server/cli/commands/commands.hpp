#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/piped_input.hpp"
#include "publish/request.hpp"

/// The program's commands, each with its options as `command_line` parses them. Each returns the
/// exit status. An empty session id stands for the current folder's latest session.
namespace galley::cli {

/// What the commands that start a session share: its further folders, settings and network access.
struct WorkspaceOptions {
  std::vector<std::string> more_roots;
  std::string environment;
  std::vector<std::string> overrides;
  std::vector<std::string> hosts;
  std::vector<int> forwarded_ports;
  std::vector<std::string> ssh_servers;
};

struct RunOptions {
  std::vector<std::string> words;
  std::string mode;
  std::optional<std::string> model;
  std::vector<std::string> images;
  std::string session_id;
  bool continues = false;
  bool forks = false;
  bool copies_draft = false;
  bool is_side_chat = false;
  std::optional<size_t> attempts;
  std::vector<std::string> attempt_models;
  bool json = false;
  bool waits_for_input = false;
  bool scratch = false;
  bool approves_edits = false;
  WorkspaceOptions workspace;
  /// With `--remote`, the user's own machine has read standard input, and has sent this of it.
  bool is_input_sent = false;
  std::optional<PipedInput> sent_input;
};

/// Returns the text on standard input that goes with the task.
std::optional<PipedInput> input_for(const RunOptions& options, const std::stop_token& stop);
int run_task(const RunOptions& options);
/// Needs a terminal, and uses neither the task nor the options that go with one.
int run_conversation(const RunOptions& options);

struct AttemptsOptions {
  std::string session_id;
  std::string number;
  std::string other_number;
  bool json = false;
};

int compare_attempts(const AttemptsOptions& options);
int diff_attempts(const AttemptsOptions& options);
int pick_attempt(const AttemptsOptions& options);

struct DraftOptions {
  std::string session_id;
  std::vector<std::string> paths;
  bool interactive = false;
  bool with_ignored = false;
  bool shows_stat = false;
  bool skip_conflicts = false;
  bool requires_checks = false;
  bool saves_checks = false;
  bool sends_failures = false;
};

int print_status(const DraftOptions& options);
int print_diff(const DraftOptions& options);
int check_changes(const DraftOptions& options);
int land_changes(const DraftOptions& options);
int discard_changes(const DraftOptions& options);
int undo_landing(const DraftOptions& options);
int redo_reversal(const DraftOptions& options);
int restore_changes(const DraftOptions& options);

struct ReviewOptions {
  std::vector<std::string> focus;
  std::optional<std::string> base;
  std::optional<std::string> commit;
  bool of_draft = false;
  std::string session_id;
  std::string format = "text";
  std::string fail_on = "error";
  std::optional<std::string> model;
  std::string environment;
  std::vector<std::string> overrides;
};

int review_code(const ReviewOptions& options);

struct PublishOptions {
  std::string session_id;
  publish::Request request;
};

int publish_session(const PublishOptions& options);

struct SessionOptions {
  std::string id;
  std::vector<std::string> ids;
  std::vector<std::string> title;
  std::optional<size_t> turn;
  bool of_all_folders = false;
  bool copies_draft = false;
  bool json = false;
  bool without_asking = false;
};

int list_sessions(const SessionOptions& options);
int rename_session(const SessionOptions& options);
int fork_session(const SessionOptions& options);
int export_session(const SessionOptions& options);
int delete_sessions(const SessionOptions& options);
int rewind_session(const SessionOptions& options);

struct SandboxOptions {
  std::vector<std::string> words;
  bool keeps_draft = false;
  bool is_temporary = false;
  WorkspaceOptions workspace;
};

/// Returns the sandboxed command's own exit status.
int run_in_sandbox(const SandboxOptions& options);

struct GuestOptions {
  /// A guest's name or, if `is_command`, any program. Its arguments follow.
  std::vector<std::string> words;
  bool is_command = false;
  std::string mode;
  std::string session_id;
  bool continues = false;
  bool resumes = false;
  bool logs_in = false;
  WorkspaceOptions workspace;
};

/// Returns the guest's own exit status. Without `words`, it allows the `hosts` for a guest that is
/// running or, if there are none, lists the guests.
int run_guest(const GuestOptions& options);

struct TrustOptions {
  bool without_asking = false;
  bool revokes = false;
};

int trust_project(const TrustOptions& options);

struct LoginOptions {
  std::string name;
  bool without_browser = false;
};

int log_in_to_server(const LoginOptions& options);
int log_out_of_server(const LoginOptions& options);

int print_models();
/// Asks for a model in the terminal, and saves it. Returns 0 only if it has.
int set_up_model();

struct DoctorOptions {
  bool as_json = false;
  bool applies_fix = false;
};

/// Returns 1 if anything keeps Galley from working in the current folder.
int run_doctor(const DoctorOptions& options);

/// Builds the system that VMs boot, with these further Debian packages.
int build_vm_system(const std::vector<std::string>& packages);

}  // namespace galley::cli
