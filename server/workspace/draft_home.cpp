#include "workspace/draft_home.hpp"

#include <spdlog/spdlog.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::workspace {
namespace {

using sandbox::join;
using sandbox::Kind;

constexpr const char* used_homes_file_name = "homes";

class HomeCopier {
 public:
  HomeCopier(const std::string& source, const std::string& target, std::stop_token stop)
      : source_(source), target_(target), stop_(std::move(stop)) {}

  void copy() {
    // The sandbox makes these links, mount points and stand-ins anew for each draft.
    if (source_.stat("entries").kind == Kind::file) {
      for (const std::string& path : split(source_.open_file("entries").read(), '\0')) {
        left_out_.insert("files" + path);
      }
    }
    copy_folder("files");
    for (const std::string& overlay : source_.list("overlays")) {
      copy_folder(join(join("overlays", overlay), "upper"));
    }
  }

 private:
  void copy_folder(const std::string& folder) const {
    for (const auto& [name, stat] : source_.children(folder)) {
      const std::string path = join(folder, name);
      if (stop_.stop_requested()) return;
      if (left_out_.contains(path)) continue;
      try {
        stat.kind == Kind::folder ? copy_folder(path) : copy_file(path, stat);
      } catch (const std::runtime_error& failure) {
        // The session's commands may be changing it, and a tool can fetch it again.
        spdlog::debug("cannot copy {} to another private home: {}", path, failure.what());
      }
    }
  }

  void copy_file(const std::string& path, const sandbox::Stat& stat) const {
    if (stat.kind != Kind::file && stat.kind != Kind::symlink) return;
    const sandbox::Stat own = target_.stat(path);
    if (own.kind != Kind::absent && own.modified >= stat.modified) return;
    target_.make_folders(sandbox::parent_of(path));
    if (stat.kind == Kind::symlink) return target_.write_link(path, source_.read_link(path));
    const auto fill = [&](const sandbox::Fd& file) { file.copy_from(source_.open_file(path)); };
    target_.write_file(path, fill, {.mode = stat.mode, .modified = stat.modified});
  }

  sandbox::ReadOnlyTree source_;
  sandbox::Tree target_;
  std::stop_token stop_;
  std::set<std::string> left_out_;
};

}  // namespace

std::shared_ptr<sandbox::PrivateHome> open_private_home(const std::vector<std::string>& roots,
                                                        sandbox::HomeChoice choice) {
  const auto user = sandbox::UserFolders::from_environment();
  return std::make_shared<sandbox::PrivateHome>(
      join(user.galley_state, "homes"), roots,
      sandbox::ToolFolders::find(user, sandbox::current_environment(), roots), choice);
}

std::optional<UsedHomes> homes_used_by(const std::string& draft_folder) {
  std::ifstream file(join(draft_folder, used_homes_file_name));
  UsedHomes used;
  return file >> used.first >> used.last ? std::optional(used) : std::nullopt;
}

void remember_home(const std::string& draft_folder, const sandbox::PrivateHome& home) {
  const std::optional<UsedHomes> used = homes_used_by(draft_folder);
  if (used && used->last == home.number()) return;
  std::ofstream(join(draft_folder, used_homes_file_name))
      << (used ? used->first : home.number()) << ' ' << home.number();
}

void fill_home(const sandbox::PrivateHome& home, size_t number, const std::stop_token& stop) {
  const std::string source = home.folder_of(number);
  if (source != home.folder() && std::filesystem::is_directory(source))
    HomeCopier(source, home.folder(), stop).copy();
}

}  // namespace galley::workspace
