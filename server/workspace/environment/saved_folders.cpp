#include "workspace/environment/saved_folders.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <filesystem>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::workspace {
namespace {

constexpr auto unused_copy_lifetime = std::chrono::days(14);
constexpr const char* project_file_name = "project";

bool is_unused_copy(const sandbox::Tree& folder) {
  const sandbox::Stat key = folder.stat("key");
  if (key.kind != sandbox::Kind::file) return !folder.list("").empty();
  return std::chrono::system_clock::now() - key.modified > unused_copy_lifetime ||
         folder.stat(project_file_name).kind != sandbox::Kind::file ||
         !std::filesystem::exists(folder.open_file(project_file_name).read());
}

/// The folder itself stays, since another process may have opened it in order to lock it.
void empty_saved_folder(const sandbox::Tree& folder) {
  folder.remove("key");
  for (const std::string& name : folder.list("")) {
    folder.remove_all(name);
  }
}

}  // namespace

sandbox::Fd lock_folder(const std::string& path, int operation) {
  std::filesystem::create_directories(path);
  sandbox::Fd folder(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  while (::flock(folder.get(), operation) != 0) {
    if (errno == EWOULDBLOCK) return {};
    if (errno != EINTR) throw_errno("cannot lock {}", path);
  }
  return folder;
}

void begin_saved_copy(const sandbox::Tree& folder, const std::string& project) {
  empty_saved_folder(folder);
  folder.create_exclusive(project_file_name, project);
}

void note_use_of_saved_copy(const sandbox::Tree& folder) {
  // `/environment --again` removes the key without taking the lock.
  std::error_code ignored;
  std::filesystem::last_write_time(sandbox::join(folder.path(), "key"),
                                   std::filesystem::file_time_type::clock::now(), ignored);
}

void delete_unused_copies(const std::string& top,
                          const std::function<bool(const sandbox::Tree&)>& release) {
  if (!std::filesystem::is_directory(top)) return;
  for (const std::string& name : sandbox::ReadOnlyTree(top).list("")) {
    try {
      const sandbox::Tree folder(sandbox::join(top, name));
      if (!is_unused_copy(folder)) continue;
      // A copy also looks incomplete while another process writes it.
      const sandbox::Fd lock = lock_folder(folder.path(), LOCK_EX | LOCK_NB);
      if (lock && is_unused_copy(folder) && release(folder)) empty_saved_folder(folder);
    } catch (const std::runtime_error& failure) {
      spdlog::warn("cannot delete the saved set-up {}: {}", name, failure.what());
    }
  }
}

}  // namespace galley::workspace
