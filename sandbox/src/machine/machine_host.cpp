#include "machine/machine_host.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "galley/sandbox/paths.hpp"
#include "machine/executor_program.hpp"
#include "machine/machine_command.hpp"
#include "machine/machine_request.hpp"

namespace galley::sandbox {
namespace {

/// A short command, such as a search, gets this long to end before a restart is refused.
constexpr auto time_to_become_idle = std::chrono::seconds(5);

/// Returns zeros if there is no such folder, or if a link leads to it.
std::pair<dev_t, ino_t> identity_of_folder(const std::string& path) {
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0 || !S_ISDIR(info.st_mode) || resolve_links(path) != path)
    return {};
  return {info.st_dev, info.st_ino};
}

bool have_same_size(const Limits& one, const Limits& other) {
  return one.memory_bytes == other.memory_bytes && one.cpus == other.cpus &&
         one.processes == other.processes;
}

}  // namespace

/// Keeps the machine from being stopped as idle, from `begin` on and for as long as it lives.
class MachineHost::Use {
 public:
  Use(MachineHost& host, const Command& command)
      : host_(host), user_{.can_be_interrupted = command.channel >= 0 && !command.acts_unasked} {}
  ~Use() {
    const std::lock_guard lock(host_.mutex_);
    if (entry_) host_.users_.erase(*entry_);
    host_.user_left_.notify_all();
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  void begin() {
    const std::lock_guard lock(host_.mutex_);
    entry_ = host_.users_.insert(host_.users_.end(), user_);
  }
  std::stop_source& interruption() { return user_.interruption; }

 private:
  MachineHost& host_;
  User user_;
  std::optional<std::list<User>::iterator> entry_;
};

MachineHost::MachineHost(const DraftBackend& draft, const Policy& policy)
    : options_(*policy.machine),
      user_environment_(policy.environment),
      home_(Tree::create(options_.home_folder())),
      lent_(join(options_.folder, "lent")) {
  if (!draft.mirror_folder().empty()) return;
  throw Error(
      "This draft began with the native runtime, and cannot move to a {}. Accept or reject its "
      "changes with sandbox.runtime set to \"native\", or start a new session.",
      options_.driver->describe());
}

Outcome MachineHost::run(const LaunchContext& context, const Command& command,
                         const OutputSink& output, const std::stop_token& stop) {
  const Policy& policy = context.policy;
  const MachineMounts mounts(context, command.access, home_.path(), lent_, user_environment_);
  Use use(*this, command);
  const Connection connection = connection_for(mounts, policy, use, stop);
  if (!connection) return {.ending = Ending::stopped, .status = 128 + SIGKILL};
  wire::Request request = request_for(command, policy);
  request.mounts = mounts.in_terms_of(connection->spec().shares);
  const std::stop_callback pass_on_stop(stop, [&] { use.interruption().request_stop(); });
  return run_in_machine(connection, command, std::move(request), ssh_agent_of(command, policy),
                        output, use.interruption().get_token());
}

/// Returns null on `stop`, and then leaves a machine that is starting to the next command.
MachineHost::Connection MachineHost::connection_for(const MachineMounts& mounts,
                                                    const Policy& policy, Use& use,
                                                    const std::stop_token& stop) {
  std::unique_lock changing(changing_, std::defer_lock);
  while (!changing.try_lock()) {
    if (stop.stop_requested()) return nullptr;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  write_stand_ins(policy);
  if (connection_ && !can_serve(*connection_, mounts, policy.rules.limits)) stop_now();
  if (!connection_) start(mounts, policy.rules.limits);
  Connection connection = connection_;
  if (!connection->wait_until_ready(stop)) return nullptr;
  const std::lock_guard listening(listening_);
  if (!std::exchange(has_listeners_, true)) {
    for (auto& [port, listener] : listeners_) {
      open_listener(*connection, port, listener);
    }
  }
  use.begin();
  return connection;
}

/// Returns false, once no command runs, if the machine has to start again.
bool MachineHost::can_serve(const MachineConnection& connection, const MachineMounts& mounts,
                            const Limits& limits) {
  if (connection.has_ended()) return false;
  const std::vector<Share> usable = shares_still_in_place();
  const std::vector<Share> needed = mounts.add_shares_to(usable);
  std::unique_lock lock(mutex_);
  if (needed == usable) return !users_.empty() || have_same_size(connection.spec().limits, limits);
  const auto are_only_servers_left = [this] {
    return std::ranges::all_of(users_, &User::can_be_interrupted);
  };
  if (!user_left_.wait_for(lock, time_to_become_idle, are_only_servers_left)) {
    throw Error(
        "To reach {}, the {} has to start again, and other commands are running in it. Stop them "
        "first. The user can also list the path in sandbox.readable or sandbox.writable.",
        needed.at(usable.size()).path, options_.driver->describe());
  }
  for (const User& user : users_) {
    std::stop_source(user.interruption).request_stop();
  }
  user_left_.wait_for(lock, time_to_become_idle, [this] { return users_.empty(); });
  return false;
}

/// A machine keeps the folder that it was given, even once the user has put another in its place.
std::vector<Share> MachineHost::shares_still_in_place() const {
  std::vector<Share> shares = shares_;
  std::erase_if(shares, [&](const Share& share) {
    return identity_of_folder(share.path) != shared_folders_.at(share.path);
  });
  return shares;
}

/// Earlier shares stay, or commands with different needs would restart the machine in turn.
void MachineHost::start(const MachineMounts& mounts, const Limits& limits) {
  shares_ = mounts.add_shares_to(shares_still_in_place());
  for (const Share& share : shares_) {
    shared_folders_[share.path] = identity_of_folder(share.path);
  }
  MachineSpec spec{.executor = write_executor(options_.folder),
                   .shares = shares_,
                   .limits = limits,
                   .state_folder = Tree::create(options_.state_folder()).path()};
  auto connection = std::make_shared<MachineConnection>(*options_.driver, std::move(spec));
  const std::scoped_lock lock(listening_, mutex_);
  connection_ = std::move(connection);
  has_listeners_ = false;
}

void MachineHost::stop_now() {
  Connection ending;
  {
    const std::lock_guard lock(mutex_);
    ending = std::exchange(connection_, nullptr);
  }
  if (ending) ending->shut_down();
}

bool MachineHost::stop_if_idle() {
  const std::unique_lock changing(changing_, std::try_to_lock);
  if (!changing || is_in_use()) return false;
  stop_now();
  return true;
}

bool MachineHost::is_in_use() const {
  const std::lock_guard lock(mutex_);
  return !users_.empty();
}

/// A command may change its copy, so each is written only when the user's settings have changed.
void MachineHost::write_stand_ins(const Policy& policy) {
  for (const StandIn& stand_in : policy.rules.stand_ins) {
    const std::string place = place_in_machine_home(stand_in, policy.user.home);
    const auto written = written_stand_ins_.find(place);
    if (place.empty() || (written != written_stand_ins_.end() && written->second == stand_in.text))
      continue;
    try {
      home_.make_folders(parent_of(place));
      home_.write_file(place, [&](const Fd& file) { file.write(stand_in.text); });
      written_stand_ins_[place] = stand_in.text;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): see below.
      // A command has put something in the way, and the next one may be about to remove that.
    }
  }
}

MachineHost::Connection MachineHost::current_connection() const {
  const std::lock_guard lock(mutex_);
  return connection_;
}

MachineHost::Connection MachineHost::ready_connection() const {
  const Connection connection = current_connection();
  return connection && connection->is_ready() ? connection : nullptr;
}

std::optional<MachineUsage> MachineHost::usage() {
  const Connection connection = ready_connection();
  const auto answer =
      connection ? connection->ask(wire::Kind::usage, connection->reserve()) : std::nullopt;
  if (!answer || answer->size() != 4 * sizeof(std::uint64_t)) return std::nullopt;
  wire::Reader fields(*answer);
  return MachineUsage{.memory_bytes = fields.number(),
                      .processes = fields.number(),
                      .cpu_time = std::chrono::milliseconds(fields.number()),
                      .cpus = fields.number()};
}

OpenPaths MachineHost::open_paths() {
  const Connection connection = is_in_use() ? ready_connection() : nullptr;
  const auto answer =
      connection ? connection->ask(wire::Kind::open_paths, connection->reserve()) : std::nullopt;
  OpenPaths paths;
  if (!answer) return paths;
  wire::Reader fields(*answer);
  try {
    for (std::set<std::string>* set : {&paths.open, &paths.written}) {
      const std::vector<std::string> listed = fields.texts();
      set->insert(listed.begin(), listed.end());
    }
  } catch (const Error&) {
    // A machine that is broken must not keep the user from reviewing the draft.
    connection->cut_off();
  }
  return paths;
}

bool MachineHost::open_listener(MachineConnection& connection, Port port, Listener& listener) {
  listener.id = connection.listen(port, listener.acceptor);
  return listener.id.has_value();
}

bool MachineHost::listen(Port port, Acceptor acceptor) {
  const std::lock_guard lock(listening_);
  Listener listener{.acceptor = std::move(acceptor)};
  const Connection connection = has_listeners_ ? ready_connection() : nullptr;
  if (connection && !open_listener(*connection, port, listener)) return false;
  listeners_[port] = std::move(listener);
  return true;
}

void MachineHost::stop_listening(Port port) {
  const std::lock_guard lock(listening_);
  const auto listener = listeners_.extract(port);
  const Connection connection = has_listeners_ ? current_connection() : nullptr;
  if (listener && listener.mapped().id && connection)
    connection->stop_listening(*listener.mapped().id);
}

Fd MachineHost::connect(Port port) {
  const Connection connection = ready_connection();
  return connection ? connection->dial(port) : Fd();
}

}  // namespace galley::sandbox
