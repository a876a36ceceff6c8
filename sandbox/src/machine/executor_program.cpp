#include "machine/executor_program.hpp"

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/machine.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

// The executor is a part of this library, so that no package can lack it or have another version.
#ifdef GALLEY_EXECUTOR_FILE
asm(".pushsection .rodata\n"
    "galley_executor_start: .incbin \"" GALLEY_EXECUTOR_FILE
    "\"\n"
    "galley_executor_end:\n"
    ".popsection");
// NOLINTBEGIN(modernize-avoid-c-arrays): only the assembler knows the size.
extern "C" __attribute__((visibility("hidden"))) const char galley_executor_start[];
extern "C" __attribute__((visibility("hidden"))) const char galley_executor_end[];
// NOLINTEND(modernize-avoid-c-arrays)
#endif

namespace galley::sandbox {

EmbeddedExecutor embedded_executor() {
#ifdef GALLEY_EXECUTOR_FILE
  return {{galley_executor_start, galley_executor_end}, GALLEY_EXECUTOR_IS_STATIC != 0};
#else
  return {};
#endif
}

std::string_view executor_program() {
  if (embedded_executor().is_static) return embedded_executor().bytes;
  throw Error(
      "This build of Galley cannot run commands in a container or a VM. That needs a build for "
      "Linux with the static C and C++ libraries installed. Set sandbox.runtime to \"native\".");
}

std::string write_executor(const std::string& folder) {
  const std::string_view program = executor_program();
  const Tree tree(folder);
  if (tree.stat("executor").kind != Kind::file || tree.open_file("executor").read() != program)
    tree.write_file("executor", [&](const Fd& file) { file.write(program); }, {.mode = 0755});
  return join(folder, "executor");
}

}  // namespace galley::sandbox
