#include <filesystem>

#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal.hpp"
#include "model/offers.hpp"
#include "session/choices.hpp"
#include "session/commands/listings.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {

int print_models() {
  const config::Config config = workspace::load_config({std::filesystem::current_path()});
  const auto offers = model::list_models(config, {}, model::KeyCommands::run);
  Terminal().write(session::list_offers(session::with_guests(offers, config), "default"));
  return 0;
}

}  // namespace galley::cli
