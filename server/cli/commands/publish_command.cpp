#include <filesystem>

#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "session/session.hpp"

namespace galley::cli {

int publish_session(const PublishOptions& options) {
  publish::Request request = options.request;
  for (std::string& path : request.skipped)
    path = std::filesystem::absolute(path);
  if (!request.repository.empty())
    request.repository = std::filesystem::absolute(request.repository);

  const Interrupts interrupts;
  session::Session session(options_for_stored(options.session_id, session::Origin::resume));
  Terminal terminal;
  TerminalFrontend frontend(terminal, {});
  session.publish(request, frontend.turn(interrupts.token()));
  return interrupts.token().stop_requested() ? interrupted_status : 0;
}

}  // namespace galley::cli
