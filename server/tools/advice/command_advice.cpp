#include "tools/advice/command_advice.hpp"

#include <algorithm>
#include <csignal>

#include "tools/advice/closed_paths.hpp"
#include "tools/advice/relocation_advice.hpp"
#include "workspace/tool_settings/credential_advice.hpp"

namespace galley::tools {
namespace {

using sandbox::Access;
using sandbox::Command;

const char* read_only_advice(Access access) {
  if (access == Access::read_only) return "The workspace is read-only in this mode.";
  return "The sandbox lets you write only /tmp and the workspace, except its protected folders "
         "such as .claude and .git/hooks. For a path outside, call again with allow_write.";
}

std::string sandbox_advice(std::string_view output, Access access, sandbox::Confiner confiner) {
  const auto mentions = [&](std::initializer_list<std::string_view> texts) {
    return std::ranges::any_of(
        texts, [&](std::string_view text) { return output.find(text) != std::string_view::npos; });
  };
  if (mentions({"docker.sock", "the Docker daemon", "podman.sock", "connect to Podman"})) {
    return "The container daemon's socket is closed to commands, since it gives full rights on the "
           "user's machine. Call again with unsandboxed, which works on the real files. For a "
           "container that is already running, ask for its published port with allow_port.";
  }
  if (mentions({"gpg failed to sign", "unable to sign the tag", "failed to sign the data"})) {
    return "Commands cannot use the user's signing key. Commit without -S: Galley signs commits as "
           "they land. Leave a signed tag to the user.";
  }
  if (mentions({"Read-only file system", "read-only file system"})) return read_only_advice(access);
  if ((confiner == sandbox::Confiner::landlock || confiner == sandbox::Confiner::seatbelt) &&
      mentions({"ermission denied", "peration not permitted"})) {
    if (access == Access::read_only) return read_only_advice(access);
    return "If it was a write: the sandbox lets you write only $TMPDIR, not /tmp, and the "
           "workspace. Use relative paths there. For a path outside, call again with allow_write.";
  }
  if (mentions({"apply_patch: command not found"}))
    return "The patch was not applied. Send apply_patch in a call of its own, with no other "
           "command.";
  if (mentions({"Invalid cross-device link"}))
    return "Existing folders cannot be renamed in place. Use mv.";
  if (mentions({"Could not resolve", "name resolution", "Network is unreachable", "EAI_AGAIN",
                "ENETUNREACH"})) {
    return "The sandbox reaches the network only through the proxy in HTTP_PROXY, which this "
           "program ignores. Point it there, or call again with unsandboxed.";
  }
  if (mentions({"onnection refused", "ECONNREFUSED", "Failed to connect to",
                "Couldn't connect to server"})) {
    return "The sandbox has its own localhost. For a server on the user's machine, call again with "
           "allow_port.";
  }
  return "";
}

/// A process that uses up its CPU time is killed, and nothing in its output says why.
std::string limit_advice(int status, const sandbox::Limits& limits) {
  const bool was_killed = status == 128 + SIGKILL || status == 128 + SIGXCPU;
  if (limits.cpu_seconds == 0 || !was_killed) return "";
  return fmt::format("The user limits each process to {} s of CPU, with sandbox.cpu_s.",
                     limits.cpu_seconds);
}

std::string registry_advice(std::string_view output, const Command& command,
                            workspace::Runtime& runtime) {
  if (!runtime.sandbox().is_confined() || runtime.sandbox().has_refusals()) return "";
  sandbox::Reach reach = runtime.sandbox().rules().reach;
  reach.add(command.reach);
  return workspace::credential_advice(output, runtime.tool_settings().credential_files,
                                      reach.readable);
}

/// Returns the first explanation that fits.
std::string failure_advice(const Command& command, int status, std::string_view output,
                           workspace::Runtime& runtime) {
  const auto confiner = runtime.sandbox().confiner();
  std::string advice = confiner ? sandbox_advice(output, command.access, *confiner) : "";
  if (advice.empty()) advice = limit_advice(status, runtime.sandbox().rules().limits);
  return advice.empty() ? registry_advice(output, command, runtime) : advice;
}

}  // namespace

std::vector<std::string> advice_on(const Command& command, const sandbox::Outcome& outcome,
                                   std::string_view output, const ToolContext& context) {
  const sandbox::Sandbox& sandbox = context.runtime.sandbox();
  const std::string& script = command.arguments.back();
  const bool has_failed = outcome.ending == sandbox::Ending::exited && outcome.status != 0;
  std::vector<std::string> advice = {
      has_failed ? failure_advice(command, outcome.status, output, context.runtime) : "",
      closed_path_advice({script, output, has_failed, command.reach.readable}, context)};
  if (!sandbox.is_in_place()) {
    advice.push_back(relocation_advice({.script = script,
                                        .output = output,
                                        .has_failed = has_failed,
                                        .is_confined = sandbox.is_confined()},
                                       context.jail.roots(), context.runtime.user().home));
  }
  std::erase(advice, "");
  return advice;
}

}  // namespace galley::tools
