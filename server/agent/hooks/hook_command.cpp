#include "agent/hooks/hook_command.hpp"

#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/paths.hpp"
#include "process/bounded_output.hpp"
#include "process/program.hpp"

namespace galley::agent {
namespace {

/// Claude Code's hooks object with the same status.
constexpr int objection_status = 2;
constexpr size_t hook_output_part = size_t{4} * 1024;

/// The channel is a socket, which cannot be opened as /dev/stdin, so `cat` turns it into a pipe.
/// Both outputs go to the launcher's sink, which masks them.
constexpr const char* hook_wrapper = R"(exec >&2; cat 2>/dev/null | bash -c -- "$0" hook)";

std::string json_for(const AgentContext& context, const config::Hook& hook,
                     const HookInput& input) {
  Json data = {{"event", config::name_of(hook.event.value_or(config::HookEvent::turn_end))},
               {"session_id", context.session_id},
               {"mode", policy::info_of(context.mode()).id}};
  if (context.is_subagent()) data["agent"] = context.subagent_name;
  if (input.call == nullptr) {
    data["stop_hook_active"] = input.is_repeat;
  } else {
    data["tool_name"] = input.call->name;
    const Json arguments = parse_or_null(input.call->arguments);
    data["tool_input"] = arguments.is_object() ? arguments : Json::object();
  }
  if (input.result != nullptr)
    data["tool_response"] = context.conversation.without_secrets(input.result->text);
  return dump_json(data) + "\n";
}

/// Writes a hook's input on a thread of its own, since the hook may never read it.
class HookInputWriter {
 public:
  explicit HookInputWriter(std::string text)
      : thread_([this, bytes = std::move(text)] { write(bytes); }) {}
  ~HookInputWriter() { ::shutdown(channel_.theirs.get(), SHUT_RDWR); }
  HookInputWriter(const HookInputWriter&) = delete;
  HookInputWriter& operator=(const HookInputWriter&) = delete;

  int fd() const { return channel_.theirs.get(); }

 private:
  void write(const std::string& bytes) const {
    try {
      channel_.ours.write(bytes);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the hook has ended.
    }
    ::shutdown(channel_.ours.get(), SHUT_WR);
  }

  process::Channel channel_;
  std::jthread thread_;
};

HookResult result_of_hook(const config::Hook& hook, const sandbox::Outcome& outcome,
                          const std::string& output) {
  using Kind = HookResult::Kind;
  if (outcome.ending == sandbox::Ending::stopped) return {Kind::stopped};
  std::string cause = "it was stopped at one of the sandbox's limits";
  if (outcome.ending == sandbox::Ending::timed_out)
    cause = fmt::format("it ran for over {} s, its timeout_s", hook.timeout.count());
  if (outcome.ending == sandbox::Ending::exited) {
    if (outcome.status == 0) return {Kind::passed, output};
    if (outcome.status == objection_status) return {Kind::objected, output};
    cause = fmt::format("exit status {}", outcome.status);
  }
  return {Kind::failed, fmt::format("{}{}{}", cause, output.empty() ? "" : "\n", output)};
}

}  // namespace

std::string folder_of_hook(const AgentContext& context, const config::Hook& hook) {
  // The top of a repository can lie above the roots, where the draft does not reach.
  const std::vector<std::string>& roots = context.workspace.jail().roots();
  const auto root = std::ranges::find_if(roots, [&](const std::string& candidate) {
    return !hook.project.empty() && sandbox::is_within(candidate, hook.project);
  });
  return root != roots.end() ? *root : roots.front();
}

HookResult run_hook_command(const AgentContext& context, const config::Hook& hook,
                            const HookInput& input, sandbox::Access access,
                            const std::stop_token& stop) {
  try {
    const HookInputWriter writer(json_for(context, hook, input));
    const sandbox::Command command{.arguments = {"bash", "-c", hook_wrapper, hook.command},
                                   .folder = folder_of_hook(context, hook),
                                   .access = access,
                                   .timeout = hook.timeout,
                                   .channel = writer.fd(),
                                   .variables = {{"GALLEY_FILE", input.file}}};
    process::BoundedOutput output(hook_output_part);
    const sandbox::Outcome outcome = context.runtime.masking_launcher().run(
        command, [&](std::string_view bytes) { output.append(bytes); }, stop);
    return result_of_hook(hook, outcome, to_utf8(trim(output.text())));
  } catch (const std::runtime_error& failure) {
    return {HookResult::Kind::failed, failure.what()};
  }
}

}  // namespace galley::agent
