#include "tools/search/ignore_fifos.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <condition_variable>
#include <deque>
#include <filesystem>

#include "base/countdown.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::tools {
namespace {

/// The files in each folder from which ripgrep reads ignore rules.
constexpr std::array<std::string_view, 4> ignore_files = {".gitignore", ".ignore", ".rgignore",
                                                          ".git/info/exclude"};

/// Most searches end sooner, and so never pay for a second walk through the folders.
constexpr auto first_look_after = std::chrono::milliseconds(800);
constexpr auto wake_interval = std::chrono::milliseconds(10);

/// Follows links.
std::filesystem::file_type host_type(const std::string& path) {
  std::error_code missing;
  return std::filesystem::status(path, missing).type();
}

[[noreturn]] void refuse_ignore_file(std::string_view name) {
  throw Error(
      "{} is a pipe or device, on which ripgrep would wait for ignore rules. Remove it, or search "
      "a path that it does not apply to.",
      name);
}

/// Opening fails at once if nothing is reading. Returns false if it is not permitted.
bool wake_reader(int folder, const std::string& name) {
  const sandbox::Fd fifo(
      ::openat(folder, name.c_str(), O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC));
  return fifo || errno != EACCES;
}

bool is_fifo_in(const sandbox::Fd& folder, const std::string& name) {
  struct stat info{};
  return ::fstatat(folder.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISFIFO(info.st_mode);
}

}  // namespace

IgnoreFifos::IgnoreFifos(const ToolContext& context, sandbox::Place target, std::stop_source search)
    : context_(context),
      target_(std::move(target)),
      search_(std::move(search)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void IgnoreFifos::finish() {
  thread_.request_stop();
  thread_.join();
  if (!failure_.empty()) throw Error("{}", failure_);
}

void IgnoreFifos::watch(const std::stop_token& stop) {
  try {
    // A command may make a FIFO at any time, so the look is repeated.
    for (auto delay = first_look_after;; delay *= 2) {
      for (auto waited = delay.zero(); waited < delay; waited += wake_interval) {
        if (!sleep_for(wake_interval, stop)) return;
        wake_readers();
      }
      look_outside();
      look_through(stop);
    }
  } catch (const std::exception& failure) {
    failure_ = failure.what();
    search_.request_stop();
  }
}

/// Ripgrep also reads the folders above the workspace, and git's settings.
void IgnoreFifos::look_outside() {
  const sandbox::UserFolders& user = context_.runtime.user();
  const sandbox::DraftBackend& backend = context_.workspace.backend();
  std::vector<std::string> paths = {user.home + "/.gitconfig", user.xdg_config + "/git/config"};
  const std::string top = context_.runtime.sandbox().is_in_place()
                              ? backend.layers()[target_.layer].path
                              : backend.view_path(target_.layer);
  for (std::string_view folder = top; folder != "/";) {
    folder = sandbox::parent_of(folder);
    // Commands may be able to put links in a mirror's folders.
    if (!backend.mirror_folder().empty() && sandbox::is_within(folder, backend.mirror_folder()))
      continue;
    for (const std::string_view name : ignore_files) {
      paths.push_back(sandbox::join(folder, name));
    }
  }
  // A linked worktree shares the rules in its repository's git folder.
  for (size_t layer = 0; layer < backend.layers().size(); ++layer) {
    if (backend.layers()[layer].is_git_folder) in_view_.insert({layer, "info/exclude"});
  }
  for (const std::string& path : paths) {
    if (host_type(path) == std::filesystem::file_type::fifo)
      on_host_.insert(sandbox::resolve_links(path));
  }
}

void IgnoreFifos::look_through(const std::stop_token& stop) {
  const sandbox::ReadOnlyTree& tree = context_.workspace.backend().view(target_.layer);
  for (std::string_view folder = target_.path; !folder.empty();) {
    folder = sandbox::parent_of(folder);
    look_in(folder);
  }
  for (std::deque pending = {target_.path}; !pending.empty() && !stop.stop_requested();
       pending.pop_front()) {
    try {
      look_in(pending.front());
      for (const auto& [name, stat] : tree.children(pending.front())) {
        if (stat.kind == sandbox::Kind::folder && name != ".git")
          pending.push_back(sandbox::join(pending.front(), name));
      }
    } catch (const std::system_error&) {
      // Ripgrep passes over a folder that it cannot read, too.
      continue;
    }
  }
}

void IgnoreFifos::look_in(std::string_view folder) {
  const sandbox::ReadOnlyTree& tree = context_.workspace.backend().view(target_.layer);
  for (const std::string_view name : ignore_files) {
    const sandbox::Place place{target_.layer, sandbox::join(folder, name)};
    const sandbox::Kind kind = tree.stat(place.path).kind;
    if (kind != sandbox::Kind::special && kind != sandbox::Kind::symlink) continue;
    if (kind == sandbox::Kind::symlink) follow_link(place);
    if (kind == sandbox::Kind::special) in_view_.insert(place);
    wake_readers();
  }
}

/// What a link in the workspace leads to outside it is never opened, since an agent chose it.
void IgnoreFifos::follow_link(const sandbox::Place& link) {
  const sandbox::DraftBackend& backend = context_.workspace.backend();
  const std::filesystem::path path = context_.jail.absolute(link);
  try {
    const sandbox::Place place = context_.jail.resolve(path, sandbox::Intent::read);
    if (backend.view(place.layer).stat(place.path).kind == sandbox::Kind::special)
      in_view_.insert(place);
  } catch (const Error&) {
    const std::string target =
        sandbox::resolve_links(path.parent_path() / backend.view(link.layer).read_link(link.path));
    const auto type = host_type(target);
    if (type == std::filesystem::file_type::fifo ||
        (type == std::filesystem::file_type::character && target != "/dev/null"))
      refuse_ignore_file(context_.jail.display(link));
  }
}

void IgnoreFifos::wake_readers() const {
  for (const std::string& path : on_host_) {
    if (host_type(path) == std::filesystem::file_type::fifo && !wake_reader(AT_FDCWD, path))
      refuse_ignore_file(path);
  }
  for (const sandbox::Place& place : in_view_) {
    const sandbox::ReadOnlyTree& view = context_.workspace.backend().view(place.layer);
    if (view.stat(place.path).kind != sandbox::Kind::special) continue;
    const sandbox::Fd folder = view.open_folder(sandbox::parent_of(place.path));
    const std::string name(sandbox::name_of(place.path));
    if (is_fifo_in(folder, name) && !wake_reader(folder.get(), name))
      refuse_ignore_file(context_.jail.display(place));
  }
}

}  // namespace galley::tools
