#include "base/text.hpp"
#include "model/offers.hpp"
#include "session/commands/commands.hpp"
#include "session/commands/listings.hpp"
#include "session/environment.hpp"
#include "workspace/environment/environment_choice.hpp"

namespace galley::session {
namespace {

void list_environments(Invocation& call) {
  const auto config = call.context.runtime.config();
  if (config->environments.empty()) {
    return call.frontend.on_notice(fmt::format(
        "There is no environment. Add one as [environments.NAME] in {}.", config->path));
  }
  std::vector<model::Offer> offers = {{config::no_environment, "No environment"}};
  for (const auto& [name, environment] : config->environments) {
    offers.push_back({name, environment.description});
  }
  call.frontend.on_listing(list_offers(offers, environment_of(call.context)));
}

}  // namespace

void environment_command(Invocation& call) {
  // The user may have just added an environment, or mended a script that failed.
  call.context.reload_config();
  if (call.argument.empty()) {
    call.frontend.emit(frontend::SettingsChanged{});
    return list_environments(call);
  }
  const auto [word, rest] = split_first_word(call.argument);
  const bool runs_again = word == "--again" || rest == "--again";
  const std::string name(word == "--again" ? rest : word);
  if (!runs_again && !rest.empty()) throw Error("Write /environment [NAME] [--again].");
  if (!name.empty()) {
    // A script may be passing on somebody else's text, and an environment hands out secrets.
    if (!call.is_from_keyboard) {
      throw Error(
          "/environment NAME works only in a prompt that you have typed, with nothing attached. In "
          "a script, use --environment NAME.");
    }
    call.context.settings.require_writable();
    workspace::pick_environment(*call.context.runtime.config(), call.context.workspace.draft_id(),
                                name);
  }
  call.frontend.emit(frontend::SettingsChanged{});
  prepare_environment(call.context, call.turn, runs_again ? Renewal::everything : Renewal::secrets);
  const bool has_jobs = !call.context.runtime.jobs().commands().empty();
  call.frontend.on_notice(
      fmt::format("The environment is now {}.{}", environment_of(call.context),
                  has_jobs ? " Background commands keep the one that they started in." : ""));
}

}  // namespace galley::session
