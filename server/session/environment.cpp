#include "session/environment.hpp"

#include <fmt/ranges.h>

#include <optional>
#include <ranges>

#include "agent/approvals/command_questions.hpp"
#include "agent/modes.hpp"
#include "base/text.hpp"
#include "frontend/copy_progress.hpp"
#include "process/bounded_output.hpp"
#include "process/program.hpp"
#include "secrets/masker.hpp"
#include "workspace/environment/container_image.hpp"
#include "workspace/environment/environment_choice.hpp"
#include "workspace/environment/saved_setup.hpp"

namespace galley::session {
namespace {

/// A finished card keeps this many bytes of the start of the output, and as many of the end.
constexpr size_t kept_setup_output = size_t{8} * 1024;

/// Returns how it has failed, or an empty string.
using SetupWork = std::function<std::string(const sandbox::OutputSink&, const std::stop_token&)>;

/// The user has trusted the script, but not what the agent has made of the files that it may run.
bool needs_approval(const agent::AgentContext& context) {
  return context.runtime.setup().protection() != policy::Protection::sandbox ||
         context.workspace.has_changes_to_review();
}

void authorize_setup(agent::Approvals& approvals, const frontend::Call& call,
                     const tools::Action& action) {
  try {
    approvals.authorize(call, action);
  } catch (const Error&) {
    // The refusal's own words are for a model.
    throw Error("not allowed to run");
  }
}

/// Shows the work as a command's card, on which the user is asked about the hosts that it needs.
std::string run_on_card(const agent::AgentContext& context, const agent::Turn& turn,
                        tools::Action action, const SetupWork& work) {
  const frontend::Call call{.id = random_id(), .card = action.card};
  process::BoundedOutput output(kept_setup_output);
  const auto show = [&](std::string_view bytes) {
    output.append(bytes);
    turn.frontend.emit(frontend::CallOutput{call, bytes});
  };
  action.run = [&](const tools::Grant& grant) {
    const std::string failure = work(show, grant.stop);
    return tools::Result{.text = to_utf8(output.text()),
                         .failed = !failure.empty(),
                         .summary = failure.empty() ? "done" : failure};
  };
  agent::Approvals approvals(context, turn);
  turn.frontend.emit(frontend::CallProposed{call});
  const tools::Result result = tools::result_or_failure([&] {
    if (needs_approval(context)) authorize_setup(approvals, call, action);
    turn.frontend.emit(frontend::CallStarted{call});
    // A build is no command of the agent's, so it may ask for a host in a read-only mode too.
    std::optional<sandbox::AccessRequests::Answerer> answerer;
    if (action.request.act == policy::Act::internal &&
        context.settings.get().categories.web != policy::Permission::blocked) {
      answerer.emplace(context.runtime.sandbox().access_requests(),
                       agent::questions_of_command(context, approvals, call, action.request));
    }
    return agent::run_with_questions(context, approvals, call, action, {.stop = turn.stop});
  });
  turn.frontend.emit(frontend::CallFinished{call, result});
  approvals.report_refusals();
  if (result.failed) context.settings.stop_automatic_landing();
  if (turn.stop.stop_requested() || approvals.was_stopped()) throw process::Stopped("Stopped.");
  if (!result.failed) return "";
  return result.summary.empty() ? result.text : result.summary;
}

/// The next command then starts a container from the image that has just been built.
void leave_old_container(const agent::AgentContext& context) {
  context.runtime.servers().reset_sandboxed();
  if (!context.runtime.sandbox().machine()->stop_if_idle()) {
    throw Error(
        "The image is built, but a command still runs in the old container. Stop it, and repeat "
        "/environment --again.");
  }
}

void build_image_on_card(const agent::AgentContext& context, const agent::Turn& turn,
                         Renewal renewal) {
  const auto config = context.runtime.config();
  const auto image =
      workspace::ContainerImage::of_draft(*config, context.workspace.draft_folder(), turn.stop);
  const workspace::Rebuild rebuild{renewal == Renewal::everything && config->devcontainer.build};
  if (rebuild == workspace::Rebuild::no && !image.needs_build()) return;
  const tools::Action action{.card = {tools::Kind::execute, "Build the devcontainer's image"},
                             .request = {policy::Act::internal}};
  const auto build = [&](const sandbox::OutputSink& output, const std::stop_token& /*stop*/) {
    // A step of the build can print the project's env files.
    context.workspace.secrets().refresh_for_command();
    const auto masker = context.workspace.secrets().known()->masker();
    secrets::StreamMasker stream;
    const auto mask = [&](std::string_view bytes) { output(stream.append(*masker, bytes)); };
    sandbox::Sandbox& sandbox = context.runtime.sandbox();
    std::string failure =
        image.prepare({sandbox.rules(), &sandbox.access_requests()}, mask, rebuild);
    output(stream.finish(*masker));
    return failure;
  };
  const std::string failure = run_on_card(context, turn, action, build);
  if (!failure.empty()) throw Error("The devcontainer's image was not built: {}.", failure);
  if (rebuild == workspace::Rebuild::yes) leave_old_container(context);
}

void begin_landing_in_bypass(const agent::AgentContext& context) {
  const agent::Settings::Values settings = context.settings.get();
  // What the script writes must not count as changes that waited before `bypass` began.
  if (policy::lands_at_once(settings.mode, settings.categories) && !settings.automatic_since &&
      !settings.holds_all_changes)
    agent::start_automatic_landing(context);
}

void restore_output_on_card(const agent::AgentContext& context, const agent::Turn& turn,
                            const workspace::SavedOutput& output) {
  const workspace::WriteLease lease(context.runtime.write_leases(),
                                    StoppableMutex::Sharing::exclusive, turn.stop);
  begin_landing_in_bypass(context);
  const std::string names = fmt::to_string(fmt::join(output.names(), ", "));
  const tools::Action action{
      .card = {tools::Kind::execute,
               "Reuse what the set-up has made: " + visible_line(shorten(to_utf8(names), 200))},
      .request = {policy::Act::internal}};
  const auto restore = [&](const sandbox::OutputSink& /*output*/, const std::stop_token& /*stop*/) {
    output.restore();
    return std::string();
  };
  if (const std::string failure = run_on_card(context, turn, action, restore); !failure.empty())
    throw Error("The saved set-up was not reused ({}). /environment --again runs it anew.",
                failure);
}

void run_setup_script(const agent::AgentContext& context, const agent::Turn& turn,
                      const workspace::SetupScript& script, sandbox::Access access) {
  const workspace::WriteLease lease(context.runtime.write_leases(),
                                    StoppableMutex::Sharing::exclusive, turn.stop);
  begin_landing_in_bypass(context);
  const tools::Action action{
      .card = {tools::Kind::execute, fmt::format("# Set up {}\n{}", script.owner(), script.text()),
               script.folder()},
      .request = {policy::Act::execute, script.text()}};
  const std::string failure =
      run_on_card(context, turn, action, std::bind_front(&workspace::SetupScript::run, &script));
  if (failure.empty()) return;
  if (access == sandbox::Access::read_only) {
    turn.frontend.on_notice(
        fmt::format("The set-up of {} failed while the workspace is read-only. It runs again in a "
                    "mode that can write.",
                    script.owner()));
    return;
  }
  throw Error("The set-up of {} failed ({}), so nothing else was run. The next prompt tries again.",
              script.owner(), failure);
}

void describe_environment_to_model(const agent::AgentContext& context,
                                   const config::Environment& environment) {
  constexpr const char* key = "session environment";
  if (environment.name == config::no_environment)
    return context.conversation.unpin(key, "Commands no longer run in an environment.");
  std::string text = fmt::format("Commands run in the user's environment {}.", environment.name);
  if (!environment.description.empty()) text += fmt::format(" ({})", environment.description);
  if (!environment.variables.empty()) {
    const auto names =
        std::views::transform(environment.variables, &config::EnvironmentVariable::name);
    text += fmt::format(" It sets {}.", fmt::join(names, ", "));
  }
  if (!environment.secrets.empty()) {
    text += fmt::format(" These variables hold secrets, which you must not write to files: {}.",
                        fmt::join(std::views::keys(environment.secrets), ", "));
  }
  context.conversation.pin_note(key, text);
}

}  // namespace

std::string environment_of(const agent::AgentContext& context) {
  return workspace::environment_name(*context.runtime.config(), context.workspace.draft_id());
}

config::Environment activate_environment(const agent::AgentContext& context,
                                         const std::stop_token& stop, bool renews) {
  const auto config = context.runtime.config();
  config::Environment environment = workspace::environment_named(*config, environment_of(context));
  context.runtime.environment().activate(*config, environment, stop, renews);
  return environment;
}

void prepare_environment(const agent::AgentContext& context, const agent::Turn& turn,
                         Renewal renewal) {
  const config::Environment environment =
      activate_environment(context, turn.stop, renewal != Renewal::none);
  describe_environment_to_model(context, environment);
  workspace::SavedSetup saved(context.workspace, context.runtime, turn.stop);
  if (context.settings.is_side_chat()) return;
  build_image_on_card(context, turn, renewal);
  const agent::Settings::Values settings = context.settings.get();
  if (settings.categories.shell == policy::Permission::blocked) return;
  const sandbox::Access access = policy::access_in(settings.mode, settings.categories);
  // Only a sandbox can keep a script from writing.
  if (access == sandbox::Access::read_only && !context.runtime.sandbox().is_confined()) return;
  const std::vector<workspace::SetupScript> scripts =
      workspace::SetupScript::all_of(context.workspace, context.runtime, environment, access);
  if (scripts.empty()) return;
  context.workspace.prepare(frontend::copy_progress(turn.frontend, turn.stop));
  context.workspace.refresh();
  if (renewal == Renewal::everything) saved.forget(scripts);
  saved.restore(scripts);
  for (const workspace::SetupScript& script : scripts) {
    if (renewal != Renewal::everything && script.is_done(turn.stop)) continue;
    const bool may_write = access != sandbox::Access::read_only;
    if (const auto output = may_write ? saved.find_output(scripts) : std::nullopt)
      return restore_output_on_card(context, turn, *output);
    run_setup_script(context, turn, script, access);
  }
  if (access != sandbox::Access::read_only) saved.save(scripts);
}

}  // namespace galley::session
