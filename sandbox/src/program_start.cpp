#include "program_start.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <tuple>

#include "argument_list.hpp"
#include "galley/sandbox/error.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

/// Forks and executes a program. Boost's launcher would allocate in the child, and on a failure run
/// this process's exit handlers there, neither of which is safe beside other threads.
class Starter {
 public:
  explicit Starter(const ProgramStart& program) : program_(program) {
    const size_t count = program.descriptors.size();
    for (const int source : program.descriptors) {
      fds_.push_back(copy_above(source, count));
    }
    failure_.writer = copy_above(failure_.writer.get(), count);
  }

  pid_t start() && {
    ArgumentList arguments(program_.arguments);
    ArgumentList variables(program_.environment);
    const pid_t pid = ::fork();
    if (pid < 0) throw_errno("cannot start {}", program_.arguments.front());
    if (pid == 0) exec_child(arguments.get(), variables.get());
    failure_.writer = Fd();
    const std::string failure = failure_.reader.read();
    if (failure.empty()) return pid;
    ::waitpid(pid, nullptr, 0);
    throw Error("cannot {}: {}", failure.substr(1),
                std::generic_category().message(static_cast<unsigned char>(failure.front())));
  }

 private:
  /// Above every target, so that moving one descriptor into place cannot close another.
  static Fd copy_above(int source, size_t targets) {
    Fd copy(::fcntl(source, F_DUPFD_CLOEXEC, static_cast<int>(targets)));
    if (!copy) throw_errno("cannot prepare a command's descriptors");
    return copy;
  }

  [[noreturn]] void exec_child(char* const* arguments, char* const* variables) const {
    detach();
    SetupStep step{"start ", arguments[0]};
    if ((!program_.prepare || program_.prepare(step)) && step.begin("start ", arguments[0]) &&
        place_descriptors())
      ::execve(arguments[0], arguments, variables);
    const auto failure = static_cast<char>(errno);
    for (const std::string_view part :
         {std::string_view(&failure, 1), std::string_view(step.action),
          std::string_view(step.subject)}) {
      std::ignore = ::write(failure_.writer.get(), part.data(), part.size());
    }
    ::_exit(EXIT_FAILURE);
  }

  void detach() const {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::ignore = std::signal(SIGPIPE, SIG_DFL);
    // Ctrl-C at the terminal is for Galley, which then stops the command properly.
    ::setsid();
    system::die_with_parent();
    if (::getppid() != parent_) ::_exit(EXIT_FAILURE);
  }

  bool place_descriptors() const {
    int target = 0;
    for (const Fd& fd : fds_) {
      if (::dup2(fd.get(), target++) < 0) return false;
    }
    return system::close_on_exec_from(target);
  }

  const ProgramStart& program_;
  pid_t parent_ = ::getpid();
  /// Carries the `errno` of a failure and then its step, and is closed by a successful exec.
  Pipe failure_ = Pipe::open();
  std::vector<Fd> fds_;
};

}  // namespace

int start_program(const ProgramStart& program) {
  return Starter(program).start();
}

}  // namespace galley::sandbox
