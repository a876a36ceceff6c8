#include "session/port_offers.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace galley::session {
namespace {

constexpr size_t offered_command_limit = 60;

frontend::PortListening offer_for(const workspace::ListeningPort& listening,
                                  const std::string& script) {
  const auto& [port, url] = listening;
  const std::string command = visible_line(shorten(script, offered_command_limit));
  const std::string text =
      url.empty() ? fmt::format(
                        "Port {0} is open in the sandbox ({1}). /forward {0} lets your "
                        "browser reach it.",
                        port, command)
                  : fmt::format("Port {} is open ({}), at {}", port, command, url);
  return {.port = port, .command = command, .url = url, .text = text};
}

}  // namespace

PortOffers::PortOffers(const Session& session, frontend::Frontend& frontend)
    : subscription_(session.ports(), [&session, &frontend](const auto& port, const auto& script) {
        if (!session.settings().is_side_chat()) frontend.emit(offer_for(port, script));
      }) {}

}  // namespace galley::session
