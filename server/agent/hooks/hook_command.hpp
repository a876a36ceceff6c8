#pragma once

#include "agent/context.hpp"

namespace galley::agent {

/// What a hook is told. All but the file goes to its standard input, as JSON.
struct HookInput {
  /// Null at the end of a turn.
  const model::ToolCall* call = nullptr;
  /// The absolute path that a file tool's call concerns.
  std::string file;
  /// Null unless the call has run.
  const tools::Result* result = nullptr;
  /// Whether a hook has already sent the model back to work in this turn.
  bool is_repeat = false;
};

struct HookResult {
  enum class Kind : std::uint8_t { passed, objected, failed, stopped };

  Kind kind = Kind::passed;
  /// The hook's output, masked and cut to size. For a failure, its cause comes first.
  std::string text;
};

/// Runs one hook in the sandbox. One that cannot be started has failed.
HookResult run_hook_command(const AgentContext& context, const config::Hook& hook,
                            const HookInput& input, sandbox::Access access,
                            const std::stop_token& stop);

/// The folder that a hook starts in.
std::string folder_of_hook(const AgentContext& context, const config::Hook& hook);

}  // namespace galley::agent
