#include "remote/records.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/file_names.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::remote {
namespace {

constexpr auto hang_up_timeout = std::chrono::seconds(10);

std::string folder_of_records(const char* name) {
  const std::string state = sandbox::UserFolders::from_environment().galley_state;
  if (std::filesystem::create_directories(state)) ::chmod(state.c_str(), 0700);
  std::string folder = sandbox::join(state, name);
  std::filesystem::create_directory(folder);
  return folder;
}

std::string incoming_path_of(const std::string& id) {
  if (id.empty() || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Error("a connection's id is damaged.");
  return sandbox::join(folder_of_records("connections-in"), id);
}

sandbox::Fd create_record(const std::string& path) {
  sandbox::Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw_errno("cannot create {}", path);
  return file;
}

/// Returns 0 if no process has it locked.
pid_t holder_of(const sandbox::Fd& file) {
  struct flock lock = {.l_type = F_WRLCK};
  const bool is_held = ::fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  return is_held && lock.l_pid > 0 ? lock.l_pid : 0;
}

void signal_holder_and_wait(const sandbox::Fd& file, int signal) {
  if (const pid_t holder = holder_of(file); holder != 0) ::kill(holder, signal);
  const auto deadline = std::chrono::steady_clock::now() + hang_up_timeout;
  while (holder_of(file) != 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

OutgoingRecord::OutgoingRecord(const std::string& host)
    : folder_(folder_of_records("connections-out")), id_(random_id()) {
  for (const std::string& id : names_in(folder_)) {
    const sandbox::Fd file(::open(sandbox::join(folder_, id).c_str(), O_RDONLY | O_CLOEXEC));
    // A new record has no text until it is locked.
    if (file && file.read() == host && ::flock(file.get(), LOCK_SH | LOCK_NB) == 0)
      dropped_ids_.push_back(id);
  }
  file_ = create_record(sandbox::join(folder_, id_));
  if (::flock(file_.get(), LOCK_EX) != 0) throw_errno("cannot lock a file in {}", folder_);
  file_.write(host);
}

void OutgoingRecord::remove_dropped() const {
  for (const std::string& id : dropped_ids_) {
    ::unlink(sandbox::join(folder_, id).c_str());
  }
}

void OutgoingRecord::remove() const {
  ::unlink(sandbox::join(folder_, id_).c_str());
}

IncomingRecord::IncomingRecord(const std::string& id)
    : path_(incoming_path_of(id)), file_(create_record(path_)) {
  struct flock lock = {.l_type = F_WRLCK};
  if (::fcntl(file_.get(), F_SETLK, &lock) != 0) throw_errno("cannot lock {}", path_);
}

IncomingRecord::~IncomingRecord() {
  ::unlink(path_.c_str());
}

void end_dropped_connection(const std::string& id) {
  const std::string path = incoming_path_of(id);
  const sandbox::Fd file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file) return;
  signal_holder_and_wait(file, SIGHUP);
  // The process may be stuck writing to the dead connection. The store and the journal are safe
  // from a kill.
  signal_holder_and_wait(file, SIGKILL);
  ::unlink(path.c_str());
}

}  // namespace galley::remote
