#include "cli/piped_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "cli/attached_text.hpp"
#include "cli/commands/command_review.hpp"

namespace galley::cli {
namespace {

using InputClock = std::chrono::steady_clock;

constexpr size_t sent_input_limit = size_t{256} << 10U;
/// An input without an end is read only this far.
constexpr size_t read_input_limit = size_t{32} << 20U;
constexpr int poll_milliseconds = 50;
constexpr auto silence_timeout = std::chrono::milliseconds(2000);
/// A socket is nearly always a parent program's default, and not meant as input.
constexpr auto socket_timeout = std::chrono::milliseconds(500);

struct RawInput {
  std::string bytes;
  bool is_whole = false;
  /// Nothing was offered as input, so its lack needs no notice.
  bool is_absent = false;
};

/// A shell with job control gives a pipeline a process group, which its first program leads.
bool is_in_typed_pipeline() {
  const sandbox::Fd terminal(::open("/dev/tty", O_RDONLY | O_CLOEXEC));
  const pid_t group = ::getpgrp();
  return terminal && ::tcgetpgrp(terminal.get()) == group && group != ::getpid() &&
         group != ::getpgid(::getppid());
}

/// A shell that builds a pipeline keeps neither end of the pipe. A parent that has one has only
/// handed on its own input, or may never close it. False where the system does not tell.
bool is_pipe_from_sibling(const struct stat& pipe) {
  std::error_code failure;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", ::getppid()), failure);
  const std::string name = fmt::format("pipe:[{}]", pipe.st_ino);
  for (; !failure && entry != std::filesystem::directory_iterator(); entry.increment(failure)) {
    std::error_code unread;
    if (std::filesystem::read_symlink(entry->path(), unread) == name) return false;
    if (unread == std::errc::permission_denied) return false;
  }
  return !failure;
}

struct stat standard_input_kind() {
  struct stat kind{};
  ::fstat(STDIN_FILENO, &kind);
  return kind;
}

bool is_own_pipe(const struct stat& kind) {
  return S_ISFIFO(kind.st_mode) && (is_in_typed_pipeline() || is_pipe_from_sibling(kind));
}

std::string redirected_path() {
#ifdef __APPLE__
  std::array<char, PATH_MAX> path{};
  return ::fcntl(STDIN_FILENO, F_GETPATH, path.data()) == 0 ? path.data() : "";
#else
  std::error_code unread;
  return std::filesystem::read_symlink("/proc/self/fd/0", unread);
#endif
}

/// Leaves the file's position alone. One that is not at the start belongs to a script that reads
/// the file itself, as `while read task; do galley run "$task"; done < tasks` does.
RawInput read_redirected_file(bool takes_rest) {
  const off_t start = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (start != 0 && !takes_rest) return {.is_absent = true};
  std::string bytes = sandbox::Fd::closing_on_exec(::dup(STDIN_FILENO)).read(read_input_limit);
  ::lseek(STDIN_FILENO, start, SEEK_SET);
  const bool is_whole = bytes.size() < read_input_limit;
  return {std::move(bytes), is_whole};
}

/// Gives up after a silence, unless `waits` is set or the pipe is this command's own.
RawInput read_stream(const struct stat& kind, bool waits, const std::stop_token& stop) {
  RawInput input;
  bool has_said_why = false;
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  std::array<char, 65536> piece{};
  const InputClock::time_point start = InputClock::now();
  InputClock::time_point deadline =
      start + (S_ISSOCK(kind.st_mode) ? socket_timeout : silence_timeout);
  while (!stop.stop_requested() && input.bytes.size() < read_input_limit) {
    if (::poll(&request, 1, poll_milliseconds) > 0) {
      const ssize_t size = ::read(STDIN_FILENO, piece.data(), piece.size());
      input.is_whole = size == 0;
      if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN)) break;
      if (size > 0) input.bytes.append(piece.data(), static_cast<size_t>(size));
      deadline = InputClock::now() + silence_timeout;
    } else if (!waits && InputClock::now() >= deadline) {
      waits = is_own_pipe(kind);
      if (!waits) break;
    }
    const bool is_slow = waits && InputClock::now() >= start + silence_timeout;
    if (is_slow && !std::exchange(has_said_why, true))
      print_notices({"Waiting for the end of standard input."});
  }
  input.is_absent = input.is_whole && input.bytes.empty() && !waits && S_ISSOCK(kind.st_mode);
  return input;
}

RawInput read_standard_input(bool waits, const std::stop_token& stop) {
  const struct stat kind = standard_input_kind();
  if (S_ISREG(kind.st_mode)) return read_redirected_file(waits);
  if (!waits && !S_ISFIFO(kind.st_mode) && !S_ISSOCK(kind.st_mode)) return {.is_absent = true};
  return read_stream(kind, waits, stop);
}

}  // namespace

bool has_piped_input() {
  const struct stat kind = standard_input_kind();
  if (S_ISREG(kind.st_mode)) return kind.st_size > 0 && ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
  if (S_ISCHR(kind.st_mode)) return false;
  int unread = 0;
  return is_own_pipe(kind) || (::ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread > 0);
}

std::optional<PipedInput> read_piped_input(bool waits, const std::stop_token& stop) {
  const auto [bytes, is_whole, is_absent] = read_standard_input(waits, stop);
  if (stop.stop_requested() || is_absent) return std::nullopt;
  if (trim(bytes).empty()) {
    print_notices(
        {is_whole ? "Standard input is empty, so the task goes without it."
                  : "Nothing came on standard input, so the task goes without it. --stdin waits "
                    "for it, and </dev/null saves the wait."});
    return std::nullopt;
  }
  std::optional<AttachedText> attached = attached_text(bytes, sent_input_limit);
  if (!attached) {
    print_notices({"Standard input is not text, so the task goes without it."});
    return std::nullopt;
  }
  std::string notice = fmt::format("Standard input goes with the task: {}.", attached->summary);
  if (!is_whole) {
    attached->text += "\n[The input had not ended here.]";
    notice += bytes.size() < read_input_limit
                  ? " It fell silent without an end, which --stdin waits for."
                  : " The rest was not read.";
  }
  print_notices({notice});
  return PipedInput{std::move(attached->text), redirected_path()};
}

void take_keyboard_after_pipe() {
  if (S_ISCHR(standard_input_kind().st_mode) || !is_in_typed_pipeline()) return;
  // macOS cannot poll /dev/tty, so this opens the terminal by its own name.
  const char* name = ::ttyname(STDOUT_FILENO);
  const sandbox::Fd terminal(name != nullptr ? ::open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1);
  if (terminal) ::dup2(terminal.get(), STDIN_FILENO);
}

}  // namespace galley::cli
