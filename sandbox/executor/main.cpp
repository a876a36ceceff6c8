// The executor is the first program in a container or a VM. It starts commands for Galley, and
// carries their streams and their connections to the proxy over one link. It ends with that link.
// Under bubblewrap the same program is the launcher, or one command's process 1.
// Usage: galley-executor UID GID [DEVICE], or galley-executor launcher|command|relay
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <span>
#include <tuple>

#include "confinement/launch.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/listening_ports.hpp"
#include "galley/sandbox/paths.hpp"
#include "launcher.hpp"
#include "limit_guard.hpp"
#include "loopback.hpp"

namespace galley::sandbox::executor {
namespace {

using wire::Id;
using wire::Message;

/// Beyond this many streams, connections wait in the kernel's queue.
constexpr size_t stream_limit = 200;

void add_inside_root(const std::set<std::string>& paths, const std::string& root,
                     std::vector<std::string>& inside) {
  for (const std::string& path : paths) {
    inside.push_back(is_within(path, root) ? path.substr(root.size()) : path);
  }
}

class Executor {
 public:
  Executor(int input, int output, User user)
      : link_(input, output, [this](const Message& message) { handle(message); }), user_(user) {}

  void run() {
    link_.send(wire::Kind::ready, 0);
    for (bool is_open = true; is_open && !has_quit_;) {
      const std::map<int, Id> listeners = current_listeners();
      std::vector<pollfd> waits = waits_for(listeners);
      if (::poll(waits.data(), waits.size(), guard_.poll_timeout(commands_)) < 0) continue;
      for (const pollfd& wait : waits) {
        if (wait.revents != 0 && listeners.contains(wait.fd))
          accept(wait.fd, listeners.at(wait.fd));
      }
      read_reports(waits);
      is_open = link_.step(waits);
      guard_.check(commands_);
    }
    for (auto& [id, command] : commands_) {
      command.kill();
    }
  }

 private:
  /// Maps each listening socket to the id under which Galley knows it.
  std::map<int, Id> current_listeners() const {
    std::map<int, Id> found;
    if (link_.stream_count() >= stream_limit) return found;
    for (const auto& [id, socket] : listeners_) {
      found[socket.get()] = id;
    }
    for (const auto& [id, command] : commands_) {
      if (command.agent_socket() >= 0) found[command.agent_socket()] = id;
    }
    return found;
  }

  std::vector<pollfd> waits_for(const std::map<int, Id>& listeners) const {
    std::vector<pollfd> waits;
    link_.add_waits(waits);
    for (const auto& [socket, id] : listeners) {
      waits.push_back({socket, POLLIN, 0});
    }
    for (const auto& [id, command] : commands_) {
      waits.push_back({command.report(), POLLIN, 0});
    }
    return waits;
  }

  void accept(int socket, Id listener) {
    Fd client = accept_from(socket);
    if (!client) return;
    link_.send(wire::Kind::accepted, next_stream_, wire::Writer().number(listener).bytes());
    link_.attach(next_stream_++, std::move(client));
  }

  void read_reports(std::span<const pollfd> waits) {
    for (const pollfd& wait : waits) {
      if (wait.revents == 0) continue;
      const auto found = std::ranges::find(commands_, wait.fd,
                                           [](const auto& entry) { return entry.second.report(); });
      if (found != commands_.end() && !found->second.read_report()) commands_.erase(found);
    }
  }

  void handle(const Message& message) {
    using enum wire::Kind;
    if (message.kind == start) return start_command(message);
    if (message.kind >= listen) return link_.send(answer, message.id, answer_to(message));
    if (message.kind == stop_listening) listeners_.erase(message.id);
    if (message.kind == quit) has_quit_ = true;
    const auto found = commands_.find(message.id);
    if (found == commands_.end()) return;
    if (message.kind == kill) found->second.kill();
    if (message.kind == hang_up) found->second.hang_up();
    if (message.kind == resize) found->second.resize(message.body);
  }

  void start_command(const Message& message) {
    try {
      const auto request = wire::Request::decode(message.body);
      guard_.expect(request);
      commands_.try_emplace(message.id, link_, message.id, request, user_, first_cpu_);
    } catch (const std::exception& failure) {
      link_.send(wire::Kind::failed, message.id, failure.what());
    }
  }

  std::string answer_to(const Message& question) {
    if (question.kind == wire::Kind::usage) return guard_.describe_usage(commands_);
    if (question.kind == wire::Kind::open_paths) return open_paths();
    const std::uint64_t subject = wire::Reader(question.body).number();
    if (question.kind == wire::Kind::ports) return ports_of(subject);
    const auto port = static_cast<Port>(subject);
    const bool has_worked = question.kind == wire::Kind::listen ? listen_on(question.id, port)
                                                                : dial(question.id, port);
    return wire::Writer().number(has_worked ? 1 : 0).bytes();
  }

  bool listen_on(Id id, Port port) {
    for (Fd& socket : listen_on_loopback(port)) {
      listeners_.emplace(id, std::move(socket));
    }
    return listeners_.contains(id);
  }

  bool dial(Id id, Port port) {
    Fd socket = dial_loopback(port);
    if (!socket) return false;
    link_.attach(id, std::move(socket));
    return true;
  }

  std::string ports_of(Id command) const {
    wire::Writer ports;
    if (!commands_.contains(command)) return "";
    for (const Port port : listening_ports_of(commands_.at(command).pid())) {
      ports.number(port);
    }
    return ports.bytes();
  }

  std::string open_paths() const {
    std::vector<std::string> open;
    std::vector<std::string> written;
    for (const auto& [id, command] : commands_) {
      OpenPaths paths;
      add_paths_open_below(command.pid(), paths);
      add_inside_root(paths.open, command.root(), open);
      add_inside_root(paths.written, command.root(), written);
    }
    return wire::Writer().texts(open).texts(written).bytes();
  }

  wire::Multiplexer link_;
  User user_;
  Commands commands_;
  LimitGuard guard_;
  std::multimap<Id, Fd> listeners_;
  Id next_stream_ = wire::first_executor_id;
  /// Sandboxes that are limited to a few processors should not all take the same ones.
  unsigned first_cpu_ =
      static_cast<unsigned>(std::chrono::system_clock::now().time_since_epoch().count() / 1000);
  bool has_quit_ = false;
};

void serve(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[1] == launcher::resident_mode) return run_launcher();
  if (words.size() == 2 && words[1] == launcher::single_mode) run_single_command();
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  bring_loopback_up();
  if (words.size() == 2 && words[1] == wire::relay_mode)
    return Executor(STDIN_FILENO, STDOUT_FILENO, {}).run();
  if (words.size() != 3 && words.size() != 4)
    throw Error("usage: galley-executor UID GID [DEVICE]");
  const User user{static_cast<uid_t>(std::stoul(words[1])),
                  static_cast<gid_t>(std::stoul(words[2])), words.size() == 3 && words[1] != "0"};
  const Fd device = words.size() == 4 ? Fd(::open(words[3].c_str(), O_RDWR | O_CLOEXEC)) : Fd();
  if (words.size() == 4 && !device) throw_errno("cannot open {}", words[3]);
  prepare_roots();
  Executor(device ? device.get() : STDIN_FILENO, device ? device.get() : STDOUT_FILENO, user).run();
}

}  // namespace
}  // namespace galley::sandbox::executor

int main(int count, char** words) {
  try {
    galley::sandbox::executor::serve({words, words + count});
    return 0;
  } catch (const std::exception& failure) {
    std::ignore = std::fprintf(stderr, "galley-executor: %s\n", failure.what());
    return 1;
  }
}
