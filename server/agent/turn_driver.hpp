#pragma once

#include <optional>

#include "conversation/event.hpp"
#include "frontend/frontend.hpp"

namespace galley::agent {

/// A file that the editor has sent along with a prompt.
struct Attachment {
  std::string uri;
  std::string text;
};

/// Text that the user has selected in the editor.
struct Selection {
  /// Lines count from 1, and both are included.
  std::int64_t first_line = 1;
  std::int64_t last_line = 1;
  /// The text is as in the buffer, which may be unsaved. The agent cuts a long selection short.
  std::string text;
};

/// The file that the user is looking at in the editor. The agent decides what of it a model may
/// see.
struct OpenFile {
  /// An absolute path, not a URI.
  std::string path;
  /// Counts from 1.
  std::optional<std::int64_t> cursor_line;
  std::optional<Selection> selection;
};

/// What the user has sent.
struct Prompt {
  /// Only the typed text can be a slash command.
  std::string typed;
  std::vector<Attachment> attachments;
  std::vector<model::Image> images;
  /// The front end knows that a person typed all of it, so it may be a `!` command.
  bool is_from_keyboard = false;
  /// Unset outside an editor, and when no file is open there.
  std::optional<OpenFile> open_file;
};

/// What a turn is to do.
struct Task {
  /// How the task is shown to the user, and what a compaction keeps of it.
  conversation::Prompted prompted;
  /// What the model is sent.
  std::string text;
  std::vector<model::Image> images;
  /// The secrets of the attached env files, which may be unsaved or lie outside the workspace.
  secrets::Secrets secrets;
  std::optional<OpenFile> open_file;

  /// Throws if the prompt is empty, or has an image that no model takes.
  static Task of(const Prompt& prompt);
};

/// The user's side of one prompt.
struct Turn {
  frontend::Frontend& frontend;
  std::stop_token stop;
  /// If set, it returns the messages that the user has sent since it was last called.
  std::function<std::vector<Prompt>()> take_steering;
  /// If set, it is called with the turn's number once the prompt is stored.
  std::function<void(size_t turn_number)> on_stored;
  /// If set, it has the front end go on in another stored session once the prompt has ended.
  std::function<void(const std::string& session_id)> go_to_session;
};

/// Why a turn ended. `command_failed` is only for a `!` command of the user's own.
enum class Stop : std::uint8_t { done, out_of_tokens, cut_off, refused, cancelled, command_failed };

struct TurnResult {
  Stop stop = Stop::done;
  /// The mode that the agent was last told of, which is the one that its answer was written for.
  policy::Mode mode = policy::Mode::ask;
};

/// Turns a task into events: replies, tool calls and questions. Galley's own `Agent` is one driver.
/// What surrounds a turn, such as its checkpoint and its review, is not the driver's concern. One
/// thread calls it at a time.
class TurnDriver {
 public:
  virtual ~TurnDriver() = default;

  /// Throws if the task cannot be started, as when no model is in reach. Nothing is stored yet.
  virtual void prepare(const Task& task, const Turn& turn) = 0;
  /// Returns once the agent has answered. An empty task has it go on, with any pending system
  /// notes.
  virtual TurnResult run(Task task, const Turn& turn) = 0;
};

}  // namespace galley::agent
