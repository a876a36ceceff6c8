#include "user.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <tuple>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"

namespace galley::sandbox::executor {
namespace {

/// The executor ends a command that has too many processes. The kernel's ceiling lies above that
/// limit, and only keeps a fork bomb from starving the executor first.
constexpr std::uint64_t process_ceiling_margin = 2;

void lower_limit(int resource, std::uint64_t amount) {
  rlimit limit{};
  if (amount == 0 || ::getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(amount, limit.rlim_max);
  if (::setrlimit(resource, &limit) != 0) throw_errno("cannot set the command's limits");
}

std::vector<int> usable_cpus() {
  cpu_set_t set;
  if (::sched_getaffinity(0, sizeof set, &set) != 0) throw_errno("cannot count the processors");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

/// The call seems to succeed, since some programs end if it fails.
void ignore_changes_of_affinity() {
  std::array<sock_filter, 4> steps = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{.len = steps.size(), .filter = steps.data()};
  if (::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    throw_errno("cannot limit the command's processors");
}

/// A rootless container often has no CPU controller, so the limit is kept by affinity.
void limit_cpus(std::uint64_t count, unsigned first) {
  const std::vector<int> cpus = usable_cpus();
  if (count == 0 || count >= cpus.size()) return;
  cpu_set_t set;
  CPU_ZERO(&set);
  for (std::uint64_t taken = 0; taken < count; ++taken) {
    CPU_SET(cpus[(first + taken) % cpus.size()], &set);
  }
  if (::sched_setaffinity(0, sizeof set, &set) != 0)
    throw_errno("cannot limit the command's processors");
  ignore_changes_of_affinity();
}

}  // namespace

void volunteer_for_out_of_memory_kill() {
  const Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) std::ignore = ::write(score.get(), "1000", 4);
}

void become(const User& user) {
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if (::prctl(PR_CAPBSET_DROP, capability) != 0) throw_errno("cannot drop the capabilities");
  }
  if (user.id != ::getuid() &&
      (::setgroups(0, nullptr) != 0 || ::setgid(user.group) != 0 || ::setuid(user.id) != 0))
    throw_errno("cannot become user {}", user.id);
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  if (::syscall(SYS_capset, &header, none.data()) != 0 ||
      ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    throw_errno("cannot drop the capabilities");
  // This process is a copy of the executor, so its memory holds what other commands were sent.
  if (::prctl(PR_SET_DUMPABLE, 0) != 0) throw_errno("cannot protect the executor's memory");
}

void apply_limits(const wire::Request& request, const User& user, unsigned first_cpu) {
  lower_limit(RLIMIT_CPU, request.cpu_seconds);
  if (!user.has_other_processes)
    lower_limit(RLIMIT_NPROC, request.processes * process_ceiling_margin);
  limit_cpus(request.cpus, first_cpu);
}

std::uint64_t available_cpus() {
  return usable_cpus().size();
}

}  // namespace galley::sandbox::executor
