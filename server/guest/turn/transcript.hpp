#pragma once

#include "agent/change_recorder.hpp"
#include "galley/protocol/acp_client.hpp"
#include "process/bounded_output.hpp"
#include "secrets/masker.hpp"

namespace galley::guest {

/// A tool call of the guest's that has not finished.
struct OpenCall {
  /// All that the guest has said of it, but for its output.
  acp::client::CallUpdate known;
  frontend::Call call;
  bool is_shown = false;
  bool is_started = false;
  process::BoundedOutput output;
  /// How much of `output` came as a text that later ones repeat, and that text's hash.
  size_t text_size = 0;
  size_t text_hash = 0;
  size_t shown_output_size = 0;
  secrets::StreamMasker masker;

  acp::ToolKind kind() const { return known.kind.value_or(acp::ToolKind::other); }
};

/// Shows and stores what a guest says and does in one turn, and records what its calls change. A
/// guest runs calls side by side and names them before it knows their arguments, while a terminal
/// shows one at a time. So a call is held back until it is known and the last has ended. Only the
/// turn's thread calls it.
class Transcript {
 public:
  Transcript(const agent::AgentContext& context, frontend::Frontend& frontend,
             agent::ChangeRecorder& recorder)
      : context_(context), frontend_(frontend), recorder_(recorder) {}

  void add_text(const acp::client::Text& text);
  void add_plan(const acp::PlanUpdate& plan);
  /// Returns whether the call has finished.
  bool add_update(acp::client::CallUpdate update);
  /// Shows a call that the guest asks about. The result lasts until the next call of a method.
  const OpenCall& show_asked(acp::client::CallUpdate update);
  /// Ends a call that may not run. What the guest says of it afterwards is dropped.
  void refuse(const std::string& id, const std::string& reason);
  /// Call it when the guest has paused.
  void show_next_call();
  /// Stores the text so far, and ends the calls that are still open.
  void finish(bool is_complete, bool was_stopped);
  /// Syncs the draft, and lands what may land unless a call may be writing it.
  void record_changes(bool was_stopped);

  const std::vector<OpenCall>& open_calls() const { return open_; }
  /// The size of all its messages and thoughts.
  size_t text_size() const { return text_size_; }

 private:
  OpenCall& merge(acp::client::CallUpdate update);
  void add_output(OpenCall& open, const acp::client::CallUpdate& update);
  void show(OpenCall& open);
  void finish_call(const std::string& id, const std::string& failure, bool was_stopped);
  void store_text(bool is_last);

  const agent::AgentContext& context_;
  frontend::Frontend& frontend_;
  agent::ChangeRecorder& recorder_;
  std::string text_;
  size_t text_size_ = 0;
  std::vector<OpenCall> open_;
  /// The ids of the calls that have finished last.
  std::vector<std::string> finished_;
};

}  // namespace galley::guest
