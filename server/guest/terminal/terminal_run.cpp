#include "guest/terminal/terminal_run.hpp"

#include <fmt/ranges.h>

#include <cctype>
#include <optional>
#include <ranges>
#include <set>
#include <thread>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "guest/terminal/terminal_relay.hpp"

namespace galley::guest {
namespace {

constexpr auto login_port_interval = std::chrono::milliseconds(200);
constexpr size_t login_ports_limit = 20;

/// The name becomes that of the program's private home, which no `[agents.NAME]` may share.
std::string guest_name_of_program(std::string_view program) {
  std::string name = "command-";
  for (const char letter : sandbox::name_of(program).substr(0, 64)) {
    name += std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '-';
  }
  return name;
}

config::Guest guest_of_program(const std::string& program, const config::Config& config) {
  for (config::Guest guest : config.guests | std::views::values) {
    if (guest.terminal_command.empty()) continue;
    // An interpreter such as `node` may be the program of a guest, but does not stand for it.
    const std::string_view own = sandbox::name_of(guest.terminal_command.front());
    if (own != sandbox::name_of(program) || own != guest.name) continue;
    if (program.find('/') != std::string::npos) guest.terminal_command.front() = program;
    return guest;
  }
  return {.name = guest_name_of_program(program),
          .title = std::string(sandbox::name_of(program)),
          .terminal_command = {program}};
}

/// The kernel has no event for a port that starts to listen, so this polls.
void forward_login_ports(const std::stop_token& stop, sandbox::Sandbox& sandbox,
                         const sandbox::PortLister& list_ports) {
  std::set<sandbox::Port> seen;
  while (seen.size() < login_ports_limit && sleep_for(login_port_interval, stop)) {
    try {
      for (const sandbox::Port port : list_ports()) {
        if (!seen.insert(port).second || sandbox.forward(port) == port) continue;
        throw Error("port {} is in use on this machine", port);
      }
    } catch (const std::exception& failure) {
      fmt::print(stderr, "\r\ngalley: a browser cannot reach the guest: {}\r\n", failure.what());
    }
  }
}

}  // namespace

config::Guest guest_for(const TerminalRequest& request, const config::Config& config) {
  const std::string& first = request.words.at(0);
  if (request.is_command) return guest_of_program(first, config);
  if (const auto found = config.guests.find(first); found != config.guests.end())
    return found->second;
  throw Error(
      "there is no guest \"{0}\". galley guest lists them, and galley guest -- {0} runs "
      "any program as one.",
      visible_line(first));
}

sandbox::Outcome run_on_terminal(workspace::Runtime& runtime, sandbox::Command command,
                                 bool forwards_ports, const std::stop_token& stop) {
  std::optional<TerminalRelay> relay;
  if (UserTerminal::exists()) command.terminal = relay.emplace(stop).for_command();
  command.inherits_stdio = true;
  std::jthread forwarder;
  if (forwards_ports) {
    command.watch_ports = [&](sandbox::PortLister list) {
      forwarder = std::jthread(forward_login_ports, std::ref(runtime.sandbox()), std::move(list));
    };
  }
  return runtime.environment().run(
      command, [](std::string_view) {}, relay ? relay->kill_token() : stop);
}

}  // namespace galley::guest
