#include "checks/home_copy.hpp"

#include <spdlog/spdlog.h>

#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::checks {
namespace {

using sandbox::join;
using sandbox::Kind;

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
        spdlog::debug("cannot copy {} for the checks: {}", path, failure.what());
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

void copy_from_earlier_homes(const sandbox::PrivateHome& home, const std::stop_token& stop) {
  // The homes of one project differ only in the number that ends their names.
  const size_t start = home.folder().rfind('-') + 1;
  const size_t own = parse_count(home.folder().substr(start)).value_or(0);
  for (size_t number = 0; number < own; ++number) {
    const std::string earlier = home.folder().substr(0, start) + std::to_string(number);
    if (std::filesystem::is_directory(earlier)) HomeCopier(earlier, home.folder(), stop).copy();
  }
}

}  // namespace galley::checks
