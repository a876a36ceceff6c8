#pragma once

#include <functional>

#include "conversation/history.hpp"
#include "process/saved_output.hpp"

/// Keeps a history within the model's context. Sizes are in tokens.
namespace galley::conversation {

/// What the next request would take: the server's last count, and an estimate for what came since.
std::int64_t tokens_in(const History& history, const std::vector<model::ToolSpec>& tools);

bool needs_compaction(const History& history, const std::vector<model::ToolSpec>& tools,
                      std::int64_t context);

/// Cuts the middle out of a tool's result that would take over a quarter of the context, and
/// saves the whole in `folder`.
std::string fit_result(const std::string& text, std::int64_t context,
                       const process::OutputFolder& folder);

/// Returns how many bytes of text take a part of the context.
size_t bytes_for(std::int64_t context, double part);

/// Sends messages to the model, without tools.
using Summarizer = std::function<model::Reply(const std::vector<model::Message>& messages)>;

struct Compaction {
  /// If its reply has no text, the ends of the transcript stand in for a summary.
  Summarizer summarize;
  const std::vector<model::ToolSpec>& tools;
  std::int64_t context = 0;
  /// What the user wants the summary to dwell on.
  std::string focus;
  /// The background commands that are running, each as "id: command".
  std::vector<std::string> background_commands;
};

/// Returns a shorter history: the user's prompts, the pinned notes, the to-do list and the
/// background commands word for word, the model's summary of the rest, and the latest steps.
Compacted compact(const History& history, const Compaction& compaction);

}  // namespace galley::conversation
