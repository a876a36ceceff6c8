#include "checks/throwaway_draft.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/paths.hpp"
#include "process/bounded_output.hpp"
#include "process/ending_text.hpp"
#include "process/program.hpp"
#include "workspace/draft_home.hpp"
#include "workspace/environment/environment_choice.hpp"
#include "workspace/environment/saved_setup.hpp"

namespace galley::checks {
namespace {

/// A result keeps this many bytes of the start of the output, and as many of the end.
constexpr size_t kept_output_part = size_t{6} * 1024;

std::shared_ptr<sandbox::PrivateHome> home_for(const Environment& environment,
                                               const std::stop_token& stop) {
  if (environment.session.is_temporary) return nullptr;
  const size_t number =
      workspace::homes_used_by(environment.draft_folder).value_or(workspace::UsedHomes()).last;
  auto home = workspace::open_private_home(environment.session.roots,
                                           {.number = number, .takes_spare = true});
  workspace::fill_home(*home, number, stop);
  return home;
}

changes::DraftSettings settings_for(const Environment& environment,
                                    std::shared_ptr<sandbox::PrivateHome> home) {
  const auto user = sandbox::UserFolders::from_environment();
  const config::Sandbox& configured = environment.config.sandbox;
  std::vector<std::string> hidden = user.secrets();
  hidden.insert(hidden.end(), configured.hide.begin(), configured.hide.end());
  std::ranges::sort(hidden);
  return {.layers = sandbox::layers_for(environment.session.roots, user),
          .home = std::move(home),
          .hidden = std::move(hidden),
          .omitted = configured.omit,
          .kind = configured.draft_kind(),
          .is_temporary = environment.session.is_temporary};
}

std::string take_refusals_as_text(sandbox::Sandbox& sandbox) {
  std::string text;
  for (const sandbox::Refusal& refusal : sandbox.take_refusals()) {
    text += fmt::format("\ngalley: The sandbox refused a connection to {}.",
                        to_utf8(refusal.destination.short_text()));
  }
  return text;
}

/// Without this, a check that only lacks a tool would seem to show a fault in the project.
std::string describe_new_machine(const sandbox::Sandbox& sandbox) {
  if (sandbox.machine() == nullptr) return "";
  return fmt::format(
      "\ngalley: Checks run in a new {}, without what the agent has installed. A tool that they "
      "need belongs in the image or in an environment's set-up script.",
      sandbox.confiner() == sandbox::Confiner::vm ? "VM" : "container");
}

}  // namespace

ThrowawayDraft::ThrowawayDraft(const Environment& environment, const std::stop_token& stop)
    : environment_(workspace::environment_named(environment.config, environment.name)),
      home_(home_for(environment, stop)),
      workspace_("", environment.session.roots, settings_for(environment, home_), nullptr),
      runtime_(workspace_, {environment.config, environment.session.overrides, home_}) {
  if (runtime_.setup().protection() == policy::Protection::missing)
    throw Error("Checks run unreviewed code, and no sandbox works here. See galley doctor.");
  runtime_.grant(environment.session.granted);
  for (const std::string& variable : environment.session.withheld_variables) {
    runtime_.sandbox().withhold(variable);
  }
  workspace_.secrets().known()->add(runtime_.secrets());
  runtime_.environment().activate(environment.config, environment_, stop);
}

void ThrowawayDraft::prepare(const std::vector<changes::FileChange>& files,
                             const sandbox::PathNames& paths, const changes::Blobs& blobs,
                             const std::stop_token& stop) {
  const auto end_if_stopped = [&] {
    if (stop.stop_requested()) throw process::Stopped("The checks were cancelled.");
  };
  workspace_.prepare([&](const sandbox::Progress&) { end_if_stopped(); });
  const sandbox::DraftBackend& backend = workspace_.backend();
  for (const changes::FileChange& file : files) {
    end_if_stopped();
    const std::string path = paths.absolute(file.place);
    const auto place = sandbox::locate(backend.layers(), path);
    if (!place) throw Error("{} is outside the session's folders, so it cannot be checked.", path);
    changes::make_changeable(backend, *place);
    changes::put_in_view(blobs, backend.view(place->layer), place->path, file.after);
  }
  workspace_.refresh();
}

/// Returns the ending and the output of a script that has failed.
std::optional<Result> ThrowawayDraft::set_up(const std::stop_token& stop) {
  const std::vector<workspace::SetupScript> scripts = workspace::SetupScript::all_of(
      workspace_, runtime_, environment_, sandbox::Access::read_write);
  workspace::SavedSetup saved(workspace_, runtime_, stop);
  saved.restore(scripts);
  for (const workspace::SetupScript& script : scripts) {
    if (script.is_done(stop)) continue;
    if (const auto saved_output = saved.find_output(scripts)) {
      saved_output->restore();
      return std::nullopt;
    }
    process::BoundedOutput output(kept_output_part);
    const std::string failure =
        script.run([&](std::string_view bytes) { output.append(bytes); }, stop);
    if (failure.empty()) continue;
    return Result{.ending = fmt::format("the set-up of {} failed, {}", script.owner(), failure),
                  .output = to_utf8(output.text()) + take_refusals_as_text(runtime_.sandbox())};
  }
  saved.save(scripts);
  return std::nullopt;
}

Result ThrowawayDraft::run(const config::Check& check, const std::stop_token& stop) {
  Result result{check.name, check.command, check.folder, State::passed};
  try {
    if (!std::exchange(is_set_up_, true)) failed_setup_ = set_up(stop);
  } catch (const process::Stopped&) {
    result.state = State::cancelled;
    return result;
  }
  if (failed_setup_) {
    return {check.name,    check.command,         check.folder,
            State::failed, failed_setup_->ending, failed_setup_->output};
  }
  const sandbox::Command command{.arguments = {"bash", "-c", "--", check.command},
                                 .folder = check.folder,
                                 .access = sandbox::Access::read_write,
                                 .timeout = check.timeout};
  workspace_.secrets().refresh_for_command();
  process::BoundedOutput output(kept_output_part);
  const auto started = std::chrono::steady_clock::now();
  const sandbox::Outcome outcome = runtime_.masking_launcher().run(
      command, [&](std::string_view bytes) { output.append(bytes); }, stop);
  const auto spent = std::chrono::steady_clock::now() - started;

  result.milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(spent).count();
  result.output = to_utf8(output.text()) + take_refusals_as_text(runtime_.sandbox());
  if (outcome.ending == sandbox::Ending::stopped) {
    result.state = State::cancelled;
  } else if (outcome.ending != sandbox::Ending::exited || outcome.status != 0) {
    result.state = State::failed;
    result.ending = process::describe_ending(outcome, check.timeout);
    result.output += describe_new_machine(runtime_.sandbox());
  }
  return result;
}

}  // namespace galley::checks
