#include "linux/seccomp/open_calls.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

struct FileSoughtUpwards {
  std::string_view name;
  std::string_view empty_text;
};

/// The tools find the user's settings in the private home's stand-ins. Yarn 1 crashes on a YAML
/// file that has no mapping.
constexpr auto files_sought_upwards = std::to_array<FileSoughtUpwards>({{".npmrc", ""},
                                                                        {".yarnrc", ""},
                                                                        {".yarnrc.yml", "{}\n"},
                                                                        {"package.json", "{}\n"},
                                                                        {"pyproject.toml", ""}});

Fd file_holding(std::string_view text) {
  Fd file(::memfd_create("no-settings", MFD_CLOEXEC));
  require_success(static_cast<bool>(file));
  file.write(text);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Returns a folder that has been removed, and so stays empty.
Fd empty_folder_in(const std::string& parent) {
  std::string path = join(parent, "empty-XXXXXX");
  require_success(::mkdtemp(path.data()) != nullptr);
  Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  ::rmdir(path.c_str());
  require_success(static_cast<bool>(folder));
  return folder;
}

}  // namespace

OpensAboveMirror::OpensAboveMirror(const LaunchContext& context, const Rights& rights)
    : temp_(context.policy.temp) {
  if (context.policy.confiner != Confiner::landlock || !context.is_relocated || rights.empty())
    return;
  std::filesystem::path folder = resolve_links(context.draft.mirror_folder());
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    for (const auto& [name, empty_text] : files_sought_upwards) {
      const std::string path = folder / name;
      std::error_code unknown;
      if (std::filesystem::is_regular_file(path, unknown) &&
          right_at(rights, resolve_links(path)) == Right::none)
        texts_.emplace(path, empty_text);
    }
  }
}

std::optional<std::int64_t> OpensAboveMirror::answer(const PendingSyscall& pending,
                                                     bool is_openat) const {
  const std::string path = pending.text(is_openat ? 1 : 0);
  // The filter reports only the calls that ask for O_CLOEXEC.
  if (const auto found = texts_.find(path); found != texts_.end())
    return pending.give(file_holding(found->second), true);
  // Yarn 1 lists the folder of a package.json, to check the case of its name.
  if (texts_.contains(path + "/package.json")) return pending.give(empty_folder_in(temp_), true);
  return std::nullopt;
}

}  // namespace galley::sandbox
