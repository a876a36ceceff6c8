#include "linux/seccomp/program.hpp"

#include <linux/seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

std::vector<std::uint32_t> narrower_architectures() {
  switch (seccomp_arch_native()) {
    case SCMP_ARCH_X86_64:
      return {SCMP_ARCH_X86, SCMP_ARCH_X32};
    case SCMP_ARCH_AARCH64:
      return {SCMP_ARCH_ARM};
    default:
      return {};
  }
}

/// libseccomp returns a negated `errno`.
void check_libseccomp(int result) {
  if (result >= 0) return;
  errno = -result;
  throw_errno("cannot build the system-call filter");
}

}  // namespace

std::string name_of_call(const seccomp_data& call) {
  constexpr unsigned x32_bit = 0x40000000;
  const bool is_x32 =
      call.arch == SCMP_ARCH_X86_64 && (static_cast<unsigned>(call.nr) & x32_bit) != 0;
  const std::unique_ptr<char, decltype(&std::free)> name(
      seccomp_syscall_resolve_num_arch(is_x32 ? SCMP_ARCH_X32 : call.arch, call.nr), &std::free);
  return name ? name.get() : "";
}

SeccompRules::SeccompRules(Programs programs)
    : context_(seccomp_init(SCMP_ACT_ALLOW), &seccomp_release) {
  if (!context_) check_libseccomp(-ENOMEM);
  check_libseccomp(
      seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
  if (programs == Programs::native) return;
  for (const std::uint32_t architecture : narrower_architectures()) {
    check_libseccomp(seccomp_arch_add(context_.get(), architecture));
  }
}

void SeccompRules::refuse(std::initializer_list<int> calls, int failure, Tests tests) {
  for (const int call : calls) {
    add(call, SCMP_ACT_ERRNO(static_cast<unsigned>(failure)), tests);
  }
}

void SeccompRules::notify(std::initializer_list<int> calls, Tests tests) {
  for (const int call : calls) {
    add(call, SCMP_ACT_NOTIFY, tests);
  }
}

void SeccompRules::add(int call, std::uint32_t action, Tests tests) {
  check_libseccomp(seccomp_rule_add_array(context_.get(), action, call,
                                          static_cast<unsigned>(tests.size()), tests.begin()));
}

SeccompProgram SeccompRules::compile() const {
  // libseccomp before 2.6 exports only to a descriptor.
  const Fd file(::memfd_create("seccomp", MFD_CLOEXEC));
  if (!file) check_libseccomp(-errno);
  check_libseccomp(seccomp_export_bpf(context_.get(), file.get()));
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string bytes = file.read();
  std::vector<sock_filter> code(bytes.size() / sizeof(sock_filter));
  std::memcpy(code.data(), bytes.data(), code.size() * sizeof(sock_filter));
  return SeccompProgram(std::move(code));
}

}  // namespace galley::sandbox
