#include "changes/draft_lock.hpp"

#include <fcntl.h>

#include <filesystem>
#include <thread>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

std::string folder_of_draft(const store::Database& database, const std::string& id) {
  return sandbox::join(database.folder(), "drafts/" + id);
}

// Unlike flock, this kind of lock can be tested without being taken.
sandbox::Fd lock_draft(const store::Database& database, const std::string& id) {
  const std::string folder = folder_of_draft(database, id);
  std::filesystem::create_directories(folder);
  sandbox::Fd file(::open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  struct flock lock = {.l_type = F_WRLCK};
  // A command such as `galley diff` holds the lock for only a moment.
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (file && ::fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
    if (!file || errno != EAGAIN) throw_errno("cannot lock {}", folder);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw Error("this session is open in another Galley process. Finish it there first.");
}

bool is_draft_locked(const store::Database& database, const std::string& id) {
  const sandbox::Fd file(
      ::open((folder_of_draft(database, id) + "/lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = {.l_type = F_WRLCK};
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace galley::changes
