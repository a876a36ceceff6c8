#include "cli/chat/port_notices.hpp"

#include <fmt/core.h>

#include <utility>

namespace galley::cli {

void PortNotices::handle(const frontend::Event& event) {
  const auto& opened = std::get<frontend::PortListening>(event);
  if (!has_key_ || !opened.url.empty()) return shown_by_.on_notice(opened.text);
  offered_.update([&](std::vector<sandbox::Port>& ports) { ports.push_back(opened.port); });
  shown_by_.on_notice(
      fmt::format("Port {0} is open in the sandbox ({1}).\nCtrl-O or /forward {0} lets your "
                  "browser reach it.",
                  opened.port, opened.command));
}

void PortNotices::accept_offers() {
  const auto ports = offered_.update([](auto& offered) { return std::exchange(offered, {}); });
  if (ports.empty()) shown_by_.on_notice("No new port is on offer. /forward PORT forwards any.");
  for (const sandbox::Port port : ports) {
    shown_by_.on_notice(
        fmt::format("The sandbox's port {} is at {}", port, session_.ports().forward(port)));
  }
}

}  // namespace galley::cli
