#pragma once

#include <seccomp.h>

#include <memory>
#include <string>
#include <vector>

#include "linux/seccomp/installation.hpp"

namespace galley::sandbox {

/// Returns the name of a call, which is the same for 64-bit and 32-bit programs, or "".
std::string name_of_call(const seccomp_data& call);

/// Collects rules with libseccomp. A call that matches none is allowed. libseccomp does not try
/// rules in order, so two that can match the same call must have the same action.
class SeccompRules {
 public:
  enum class Programs : std::uint8_t {
    /// Every call through another architecture's entry point fails.
    native,
    /// The rules also cover the 32-bit entry points.
    any,
  };
  using Tests = std::initializer_list<scmp_arg_cmp>;

  explicit SeccompRules(Programs programs);

  void refuse(std::initializer_list<int> calls, int failure, Tests tests = {});
  void notify(std::initializer_list<int> calls, Tests tests = {});
  SeccompProgram compile() const;

 private:
  void add(int call, std::uint32_t action, Tests tests);

  std::unique_ptr<void, decltype(&seccomp_release)> context_;
};

/// Tests only the lower 32 bits, since the kernel ignores the rest of an `int` argument.
constexpr scmp_arg_cmp argument_is(unsigned index, unsigned value, unsigned mask = ~0U) {
  return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

constexpr scmp_arg_cmp argument_exceeds(unsigned index, unsigned value) {
  return {index, SCMP_CMP_GT, value, 0};
}

}  // namespace galley::sandbox
