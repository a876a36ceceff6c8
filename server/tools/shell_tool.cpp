#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "policy/shell_script.hpp"
#include "tools/advice/command_advice.hpp"
#include "tools/extra_access.hpp"
#include "tools/reading/long_output.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

using sandbox::Command;
using sandbox::Ending;
using std::chrono::seconds;

constexpr std::int64_t longest_timeout_s = 3600;
/// Linux takes no longer argument.
constexpr size_t command_limit = size_t{128} * 1024 - 1;
/// Long enough to see a background command fail at once.
constexpr auto start_timeout = std::chrono::milliseconds(500);

std::string describe_ending(const sandbox::Outcome& outcome, const Command& command) {
  if (outcome.ending == Ending::stopped) return "stopped";
  if (outcome.ending == Ending::over_limit) return "stopped at a limit";
  if (outcome.ending == Ending::timed_out) {
    return fmt::format("timed out after {} s",
                       std::chrono::floor<seconds>(command.timeout).count());
  }
  return fmt::format("exit status {}", outcome.status);
}

Result with_status(std::string output, std::string status) {
  if (!output.empty() && !output.ends_with('\n')) output += '\n';
  return {.text = fmt::format("{}[{}]", output, status), .summary = std::move(status)};
}

/// `context` is null for a command that ran outside the sandbox.
Result conclude(const std::string& output, const sandbox::Outcome& outcome, const Command& command,
                const ToolContext* context) {
  Result result = with_status(output, describe_ending(outcome, command));
  result.failed = outcome.ending != Ending::exited || outcome.status != 0;
  if (outcome.left_processes)
    result.text +=
        "\n[Processes that it left running were stopped. For a server, set background and leave "
        "out the &.]";
  if (outcome.ending == Ending::timed_out)
    result.text += "\n[All that it started was stopped. Set timeout_s for longer, or background.]";
  if (context == nullptr) return result;
  for (const std::string& advice : advice_on(command, outcome, output, *context)) {
    result.text += fmt::format("\n[{}]", advice);
  }
  return result;
}

/// `context` is null unless the launcher starts the command in the sandbox.
Result run_now(process::Launcher& launcher, const Command& command, const Grant& grant,
               const ToolContext* context, const process::OutputFolder& folder) {
  process::CommandOutput output(folder);
  const auto collect = [&](std::string_view chunk) {
    output.append(chunk);
    grant.output(chunk);
  };
  const sandbox::Outcome outcome = launcher.run(command, collect, grant.stop);
  return conclude(output.take(), outcome, command, context);
}

Result run_outside(const Command& command, const sandbox::Environment& environment,
                   workspace::ProjectSecrets& secrets, const Grant& grant,
                   const process::OutputFolder& folder) {
  process::HostLauncher host(sandbox::unattended(environment));
  workspace::MaskingLauncher launcher(secrets, host);
  return run_now(launcher, command, grant, nullptr, folder);
}

Result report_on(ToolContext& context, std::int64_t id, std::chrono::milliseconds wait,
                 const Grant& grant) {
  const auto job = context.runtime.jobs().at(id);
  const process::JobReport report = job->report(wait, grant.stop);
  grant.output(report.output);
  if (!report.outcome) {
    Result result =
        with_status(report.output, fmt::format("running in the background, with id {}", id));
    result.is_polling = true;
    return result;
  }
  Result result = conclude(report.output, *report.outcome, job->command(), &context);
  result.failed = result.failed && report.outcome->ending != Ending::stopped;
  return result;
}

/// A model waits for a background command with `sleep`, too.
bool sleeps(const std::string& script) {
  return std::ranges::any_of(policy::parse_shell(script).commands, [](const policy::Words& words) {
    return !words.empty() && words.front() == "sleep";
  });
}

Result run_granted(ToolContext& context, Command command, const policy::Request& request,
                   const Grant& grant) {
  command.access = grant.access;
  command.ssh_servers = grant.ssh_servers;
  workspace::Runtime& runtime = context.runtime;
  const process::OutputFolder folder = output_folder(context);
  if (request.leaves_sandbox())
    return run_outside(command, runtime.sandbox().outside_environment(),
                       context.workspace.secrets(), grant, folder);
  if (request.extra_access) command.reach = reach_for(*request.extra_access);
  if (!request.in_background) {
    Result result = run_now(runtime.masking_launcher(), command, grant, &context, folder);
    result.is_polling = !runtime.jobs().commands().empty() && sleeps(request.subject);
    return result;
  }
  const std::int64_t id = runtime.jobs().start(runtime.masking_launcher(), command, folder);
  return report_on(context, id, start_timeout, grant);
}

Command bash(const std::string& script, const std::string& folder, seconds timeout) {
  if (trim(script).empty()) throw Error("The command is empty.");
  if (script.find('\0') != std::string::npos) throw Error("A command cannot hold a NUL character.");
  if (script.size() > command_limit)
    throw Error("The command is longer than 128 KiB. Write it to a file and run that.");
  return {.arguments = {"bash", "-c", "--", script}, .folder = folder, .timeout = timeout};
}

Action prepare_command(const Arguments& arguments, ToolContext& context) {
  const policy::Request request{.act = policy::Act::execute,
                                .subject = arguments.text("command"),
                                .extra_access = extra_access_in(arguments, context),
                                .in_background = arguments.flag("background")};
  if (request.in_background && arguments.flag("unsandboxed"))
    throw Error("A background command cannot be unsandboxed.");
  const auto timeout = arguments.number("timeout_s", 1, longest_timeout_s);
  const Command command =
      bash(request.subject, context.jail.roots().front(),
           seconds(timeout.value_or(request.in_background ? 0 : default_timeout_s)));
  return {.card = Card{Kind::execute, request.subject, command.folder},
          .request = request,
          .run = [=, &context](const Grant& grant) {
            return run_granted(context, command, request, grant);
          }};
}

std::int64_t job_in(const Arguments& arguments, ToolContext& context) {
  const std::int64_t id = arguments.number("id", 0, 1'000'000'000).value_or(0);
  context.runtime.jobs().at(id);
  return id;
}

Action prepare_output(const Arguments& arguments, ToolContext& context) {
  const std::int64_t id = job_in(arguments, context);
  const seconds wait(arguments.number("wait_s", 0, longest_timeout_s).value_or(0));
  return {.card = Card{Kind::other, fmt::format("Read background command {}", id)},
          .request = policy::Request{policy::Act::manage_job},
          .run = [=, &context](const Grant& grant) { return report_on(context, id, wait, grant); }};
}

Action prepare_stop(const Arguments& arguments, ToolContext& context) {
  const std::int64_t id = job_in(arguments, context);
  const auto run = [=, &context](const Grant& grant) {
    context.runtime.jobs().at(id)->stop();
    return report_on(context, id, {}, grant);
  };
  return {.card = Card{Kind::other, fmt::format("Stop background command {}", id)},
          .request = policy::Request{policy::Act::manage_job},
          .run = run};
}

}  // namespace

Result run_for_user(const std::string& script, const std::string& folder,
                    workspace::ProjectSecrets& secrets, const Grant& grant) {
  return run_outside(bash(script, folder, {}), sandbox::current_environment(), secrets, grant, {});
}

Tool shell_execute_tool() {
  return {
      {"shell_execute",
       "Run a bash command in the workspace. It has no input, and each call is a new shell. If the "
       "sandbox blocks it, you can ask the user for one of allow_host, allow_port, allow_read, "
       "allow_write or unsandboxed, with a reason.",
       R"({
    "type": "object", "required": ["command"], "properties": {
      "command": {"type": "string"},
      "timeout_s": {"type": "integer", "description": "Default 120"},
      "background": {"type": "boolean", "description": "Keep it running, as for a server"},
      "allow_host": {"type": "string"},
      "allow_port": {"type": "integer", "description": "On the user's machine"},
      "allow_read": {"type": "string", "description": "A path outside the workspace"},
      "allow_write": {"type": "string"},
      "unsandboxed": {"type": "boolean"},
      "reason": {"type": "string"}}})"},
      prepare_command};
}

Tool shell_output_tool() {
  return {{"shell_output", "Read the new output of a background command.", R"({
    "type": "object", "required": ["id"], "properties": {
      "id": {"type": "integer"},
      "wait_s": {"type": "integer", "description": "Wait up to this long for some"}}})"},
          prepare_output};
}

Tool shell_stop_tool() {
  return {{"shell_stop", "Stop a background command.",
           R"({"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}})"},
          prepare_stop};
}

}  // namespace galley::tools
