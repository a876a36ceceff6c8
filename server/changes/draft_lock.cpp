#include "changes/draft_lock.hpp"

#include <filesystem>
#include <thread>

#include "base/lock_file.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

std::string folder_of_draft(const store::Database& database, const std::string& id) {
  return sandbox::join(database.folder(), "drafts/" + id);
}

sandbox::Fd lock_draft(const store::Database& database, const std::string& id) {
  const std::string folder = folder_of_draft(database, id);
  std::filesystem::create_directories(folder);
  // A command such as `galley diff` holds the lock for only a moment.
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (sandbox::Fd lock = try_lock_file(folder + "/lock")) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw Error("this session is open in another Galley process. Finish it there first.");
}

bool is_draft_locked(const store::Database& database, const std::string& id) {
  return is_file_locked(folder_of_draft(database, id) + "/lock");
}

}  // namespace galley::changes
