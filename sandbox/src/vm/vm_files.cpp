#include "vm/vm_files.hpp"

#include <filesystem>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/tree.hpp"
#include "vm/scripts.hpp"

namespace galley::sandbox::vm {
namespace {

/// The disk is a sparse file, so it takes only the room that the guest has used.
constexpr std::uint64_t disk_capacity = std::uint64_t{256} << 30U;

/// A disk's changes fit only the image that they were made on, so a VM keeps that image when the
/// system is built again. A hard link takes no room.
void keep_root_image(const std::string& image, const Tree& machine) {
  std::error_code refusal;
  std::filesystem::create_hard_link(image, join(machine.path(), "root.squashfs"), refusal);
  if (!refusal) return;
  const Fd source = ReadOnlyTree(std::string(parent_of(image))).open_file(name_of(image));
  machine.write_file("root.squashfs", [&](const Fd& copy) { copy.copy_from(source); });
}

void make_disk(const Tree& state, Environment environment) {
  environment["PATH"] += ":/usr/sbin:/sbin";
  const auto program = find_program("mkfs.ext4", environment);
  if (!program) {
    throw Error(
        "The VM needs mkfs.ext4, which is not on PATH. On Debian or Ubuntu: sudo apt install "
        "e2fsprogs");
  }
  const std::string unfinished = join(state.path(), "new-disk");
  state.remove("new-disk");
  state.create_file("new-disk");
  std::filesystem::resize_file(unfinished, disk_capacity);
  // These options leave all but a few megabytes of the file unwritten.
  const Command command{
      .arguments = {*program, "-q", "-m0", "-N4000000", "-Jsize=32", "-Osparse_super2",
                    "-Enodiscard,lazy_itable_init=1,lazy_journal_init=1,num_backup_sb=0",
                    unfinished},
      .folder = "/"};
  std::string output;
  const auto collect = [&](std::string_view chunk) { output += chunk; };
  if (run_outside(command, {}, collect, {}).status != 0)
    throw Error("The VM's disk could not be made in {}: {}", state.path(), output);
  state.move("new-disk", state, "disk");
}

}  // namespace

Files prepare_files(const VmOptions& options, const std::string& state_folder) {
  const Tree state = Tree::create(state_folder);
  // All in the state folder counts against the disk limit, and commands did not write the image.
  const Tree machine{std::string(parent_of(state_folder))};
  if (machine.stat("root.squashfs").kind == Kind::absent)
    keep_root_image(join(options.system_folder, "root.squashfs"), machine);
  if (state.stat("disk").kind == Kind::absent) make_disk(state, options.environment);
  state.write_file("boot.sh", [](const Fd& file) { file.write(boot_script); });
  return {.boot_script = join(state_folder, "boot.sh"),
          .root = join(machine.path(), "root.squashfs"),
          .disk = join(state_folder, "disk")};
}

}  // namespace galley::sandbox::vm
