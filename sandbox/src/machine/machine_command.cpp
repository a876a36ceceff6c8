#include "machine/machine_command.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "machine/command_streams.hpp"

namespace galley::sandbox {
namespace {

/// A program on a terminal gets this long between its hang-up and its death, to save its state.
constexpr auto time_after_hang_up = std::chrono::seconds(3);
/// A machine that takes longer to kill a command is broken, and is ended as a whole.
constexpr auto time_to_kill = std::chrono::seconds(10);
/// Once a command has been killed, its remaining output is awaited only this long.
constexpr auto time_to_drain = std::chrono::seconds(1);

/// The machine chose these words, and they may go to a terminal.
std::string printable_start_of(std::string words) {
  constexpr size_t longest = 1000;
  words.resize(std::min(words.size(), longest));
  std::ranges::replace_if(words, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
  return words;
}

PortLister port_lister_for(std::weak_ptr<MachineConnection> machine, wire::Id command) {
  return [machine = std::move(machine), command] {
    std::set<Port> ports;
    const auto connection = machine.lock();
    if (!connection) return ports;
    const std::string answer =
        connection
            ->ask(wire::Kind::ports, connection->reserve(), wire::Writer().number(command).bytes())
            .value_or("");
    wire::Reader fields(answer);
    for (size_t left = answer.size() / sizeof(std::uint64_t); left > 0; --left) {
      ports.insert(static_cast<Port>(fields.number()));
    }
    return ports;
  };
}

/// Follows one command in a machine, and ends it when time is up or on request.
class MachineCommand {
 public:
  MachineCommand(std::shared_ptr<MachineConnection> connection, const Command& command)
      : connection_(std::move(connection)), command_(command) {
    connection_->subscribe(id_, wakeup_.far.get());
  }
  ~MachineCommand() {
    if (!has_exited_) connection_->send(wire::Kind::kill, id_);
    connection_->forget(id_);
  }
  MachineCommand(const MachineCommand&) = delete;
  MachineCommand& operator=(const MachineCommand&) = delete;

  Outcome run(wire::Request request, const MachineConnection::Acceptor& open_agent,
              const OutputSink& output, const std::stop_token& stop) {
    request.has_agent_socket = static_cast<bool>(open_agent);
    if (open_agent) connection_->accept_for(id_, open_agent);
    CommandStreams streams(*connection_, id_, command_, request, output);
    const std::string encoded = request.encode();
    if (encoded.size() > wire::message_size_limit) throw Error("The command is too long to run.");
    connection_->send(wire::Kind::start, id_, encoded);
    const std::stop_callback on_stop(stop, [this] { wire::write_some(wakeup_.far.get(), "!"); });
    while (true) {
      const bool has_machine_ended = connection_->has_ended();
      take_messages();
      if (has_exited_ && (streams.is_drained() || Clock::now() >= give_up_at_)) return outcome_;
      if (has_machine_ended && !has_exited_) return outcome_without_machine();
      if (stop.stop_requested()) end(Ending::stopped);
      if (Clock::now() >= deadline()) end(Ending::timed_out);
      escalate();
      streams.copy(wakeup_.near.get(), poll_timeout());
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point never = Clock::time_point::max();

  Clock::time_point deadline() const {
    if (command_.timeout.count() == 0 || is_ending_) return never;
    const auto uncounted = command_.uncounted_time ? command_.uncounted_time() : Clock::duration();
    return started_ + command_.timeout + uncounted;
  }

  std::chrono::milliseconds poll_timeout() const {
    using std::chrono::milliseconds;
    const Clock::time_point next = std::min({deadline(), kill_at_, give_up_at_});
    return std::clamp(std::chrono::ceil<milliseconds>(next - Clock::now()), milliseconds(20),
                      milliseconds(std::chrono::hours(1)));
  }

  void end(Ending ending) {
    if (std::exchange(is_ending_, true)) return;
    if (has_exited_) {
      give_up_at_ = Clock::now() + time_to_drain;
      return;
    }
    outcome_.ending = ending;
    kill_at_ = Clock::now();
    if (!command_.terminal) return;
    connection_->send(wire::Kind::hang_up, id_);
    kill_at_ += time_after_hang_up;
  }

  void escalate() {
    if (has_exited_) return;
    if (Clock::now() >= give_up_at_) connection_->cut_off();
    if (Clock::now() < kill_at_) return;
    connection_->send(wire::Kind::kill, id_);
    kill_at_ = never;
    give_up_at_ = Clock::now() + time_to_kill;
  }

  void take_messages() {
    std::array<char, 64> wakeups{};
    ::recv(wakeup_.near.get(), wakeups.data(), wakeups.size(), MSG_DONTWAIT);
    for (const wire::Message& message : connection_->take_messages(id_)) {
      if (message.kind == wire::Kind::started && command_.watch_ports)
        command_.watch_ports(port_lister_for(connection_, id_));
      if (message.kind == wire::Kind::exited) record_exit(wire::Reader(message.body));
      if (message.kind == wire::Kind::failed)
        throw Error("The sandbox could not start the command, so nothing was run: {}",
                    printable_start_of(message.body));
    }
  }

  void record_exit(wire::Reader fields) {
    has_exited_ = true;
    kill_at_ = never;
    if (is_ending_) give_up_at_ = Clock::now() + time_to_drain;
    outcome_.status = static_cast<std::uint8_t>(fields.number());
    outcome_.left_processes = fields.number() != 0 && !is_ending_;
    if (fields.is_at_end()) return;
    outcome_.overrun =
        Overrun{.resource = fields.number() != 0 ? Resource::memory : Resource::processes,
                .limit = fields.number(),
                .used_by_others = fields.number()};
  }

  Outcome outcome_without_machine() const {
    if (is_ending_) return {.ending = outcome_.ending, .status = 128 + SIGKILL};
    throw Error("The sandbox ended while this command ran. The next command starts it again.");
  }

  const std::shared_ptr<MachineConnection> connection_;
  const Command& command_;
  const wire::Id id_ = connection_->reserve(wire::ids_per_command);
  const SocketPair wakeup_ = SocketPair::open();
  const Clock::time_point started_ = Clock::now();
  Clock::time_point kill_at_ = never;
  Clock::time_point give_up_at_ = never;
  bool is_ending_ = false;
  bool has_exited_ = false;
  Outcome outcome_;
};

}  // namespace

Outcome run_in_machine(const std::shared_ptr<MachineConnection>& connection, const Command& command,
                       wire::Request request, const MachineConnection::Acceptor& open_agent,
                       const OutputSink& output, const std::stop_token& stop) {
  return MachineCommand(connection, command).run(std::move(request), open_agent, output, stop);
}

}  // namespace galley::sandbox
