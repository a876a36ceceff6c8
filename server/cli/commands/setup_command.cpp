#include <fmt/core.h>

#include <cstdlib>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/setup/interview.hpp"
#include "cli/terminal/interrupts.hpp"
#include "model/choice.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

void require_set_up_to_count() {
  for (const char* name : {"GALLEY_BASE_URL", "GALLEY_API", "GALLEY_MODEL", "GALLEY_API_KEY"}) {
    if (!environment_variable(name).empty())
      throw Error("{} is set, and would override the model that you set up. Unset it first.", name);
  }
  // A mistake in the user's file is reported with that file's name, and before any question.
  workspace::load_config({});
}

/// Tries the model, and returns whether to save it. If it fails, the user says so.
bool passes_trial(const setup::Selection& selection, Terminal& terminal,
                  const std::stop_token& stop) {
  const config::Config config = setup::config_with(selection);
  if (const auto chosen = config::find_guest(config.guests, selection.choice)) {
    terminal.prose(fmt::format("Galley will run {}. If it needs a login, run: galley guest {}",
                               chosen->guest.title, chosen->guest.name),
                   Style::green);
    return true;
  }
  terminal.line("Trying the model...", Style::dim);
  std::string problem;
  try {
    const std::string name = model::check_choice(config, "default", true, stop);
    terminal.prose(fmt::format("The model is {}.", name), Style::green);
    return true;
  } catch (const model::Unavailable& failure) {
    problem = failure.cause();
  } catch (const Error& failure) {
    problem = failure.what();
  }
  if (stop.stop_requested()) return false;
  terminal.prose(problem, Style::red);
  return is_yes(terminal.read_line("Save it anyway? [y/N] ", stop).value_or(""));
}

}  // namespace

int set_up_model() {
  const Interrupts interrupts;
  Terminal terminal;
  if (!terminal.is_interactive())
    throw Error("the set-up needs a terminal. In a script, write the configuration file instead.");
  require_set_up_to_count();
  const std::stop_token stop = interrupts.token();
  while (const auto selection = setup::ask_for_model(terminal, stop)) {
    const bool is_wanted = passes_trial(*selection, terminal, stop);
    if (stop.stop_requested()) break;
    if (!is_wanted) continue;
    const setup::SavedPaths paths = setup::save(*selection);
    terminal.line("Saved in " + paths.config);
    if (!paths.key.empty()) terminal.line("Only you can read the key, in " + paths.key);
    return EXIT_SUCCESS;
  }
  terminal.line("Nothing was saved.");
  return stop.stop_requested() ? interrupted_status : EXIT_FAILURE;
}

}  // namespace galley::cli
