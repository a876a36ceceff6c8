#include "galley/sandbox/roots.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <optional>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

/// These folders cannot be roots themselves, though a project below one can.
constexpr std::array shared_folders = {
    "/home",      "/Users",   "/Volumes",     "/mnt",       "/media",         "/tmp",
    "/var",       "/opt",     "/srv",         "/usr",       "/run",           "/var/tmp",
    "/var/www",   "/var/lib", "/root",        "/usr/local", "/usr/local/src", "/usr/src",
    "/run/media", "/private", "/private/tmp", "/dev/shm"};

/// Neither these nor anything below them.
constexpr std::array system_folders = {
    // The base system
    "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/sbin", "/sys",
    // Installed programs
    "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share",
    "/usr/local/bin", "/usr/local/sbin", "/usr/local/lib", "/usr/local/etc",
    // System state, macOS and Nix
    "/var/log", "/var/spool", "/var/cache", "/run/user", "/System", "/Library", "/nix/store"};

/// By identity, so that a bind mount or another spelling is no way round.
bool is_same_folder(const std::string& left, std::string_view right) {
  std::error_code missing;
  return left == right || fs::equivalent(left, right, missing);
}

bool is_or_holds(const std::string& root, std::string_view path) {
  for (; !is_same_folder(root, path); path = parent_of(path)) {
    if (path == "/" || path.empty()) return false;
  }
  return true;
}

bool is_system_or_shared(const std::string& path) {
  const auto is_it = [&](const char* folder) { return is_same_folder(path, folder); };
  const auto holds_it = [&](const char* folder) { return is_within(path, folder); };
  return std::ranges::any_of(shared_folders, is_it) ||
         std::ranges::any_of(system_folders, holds_it);
}

bool is_a_home_folder(const std::string& path) {
  return parent_of(path) == "/home" || parent_of(path) == "/Users";
}

std::optional<std::string> objection_to(const std::string& root, const UserFolders& user) {
  if (is_or_holds(root, user.home) || is_or_holds(root, user.account_home)) {
    return "it is your home folder or holds it";
  }
  if (is_system_or_shared(root)) return "it is a system folder";
  if (is_a_home_folder(root)) return "it is a home folder";
  if (is_or_holds(root, user.galley_state) || is_or_holds(root, user.galley_config)) {
    return "it holds Galley's own configuration or state";
  }
  for (const std::string& secret : user.secrets()) {
    if (is_within(root, secret)) return fmt::format("{} is private", secret);
  }
  return std::nullopt;
}

void add_layer(std::vector<Layer>& layers, const Layer& layer) {
  const auto covers_it = [&](const Layer& other) { return is_within(layer.path, other.path); };
  if (std::ranges::any_of(layers, covers_it)) return;
  std::erase_if(layers, [&](const Layer& other) { return is_within(other.path, layer.path); });
  layers.push_back(layer);
}

}  // namespace

std::optional<Place> locate(const std::vector<Layer>& layers, std::string_view path) {
  for (size_t index = 0; index < layers.size(); ++index) {
    if (!layers[index].is_detached && is_within(path, layers[index].path)) {
      return Place{index, std::string(relative_to(path, layers[index].path))};
    }
  }
  return std::nullopt;
}

std::string check_root(const std::string& path, const UserFolders& user) {
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) {
    throw Error("cannot work in {}: it is not an absolute path", path);
  }
  std::error_code failure;
  std::string root = fs::canonical(path, failure);
  if (failure) throw Error("cannot work in {}: {}", path, failure.message());
  if (!fs::is_directory(root)) throw Error("cannot work in {}: it is not a folder", path);
  if (dot_git_prefix(root)) throw Error("cannot work in {}: it is git's own data", path);
  if (name_of(root) == protected_prefix(name_of(root))) {
    throw Error("cannot work in {}: it is a protected folder", path);
  }
  if (const auto objection = objection_to(root, user)) {
    throw Error(
        "cannot work in {}: {}. Open a project's folder, or use a scratch folder "
        "(galley run --scratch).",
        root, *objection);
  }
  return root;
}

bool is_shared_folder(const std::string& path, const UserFolders& user) {
  return is_within(user.home, path) || is_within(user.account_home, path) ||
         is_a_home_folder(path) || std::ranges::count(shared_folders, path) > 0;
}

void check_readable(const std::string& path, const std::vector<std::string>& hidden,
                    const UserFolders& user) {
  if (is_within(path, "/dev") || is_within(path, "/proc") || path == "/tmp" || path == "/run")
    throw Error("{} cannot be readable: commands have one of their own.", path);
  // The user may open a tool's credentials by their exact name, unless they have hidden them too.
  const auto is_or_holds_it = [&](const std::string& other) { return is_within(path, other); };
  if (std::ranges::count_if(hidden, is_or_holds_it) >
      std::ranges::count(user.tool_credentials(), path))
    throw Error("{} cannot be readable: it is hidden from commands for good.", path);
}

void check_writable(const std::string& path, const std::vector<Layer>& layers,
                    const UserFolders& user) {
  for (const Layer& layer : layers) {
    if (is_within(path, layer.path) || is_within(layer.path, path)) {
      throw Error("{} cannot be writable: it overlaps {}, which only a landing may change.", path,
                  layer.path);
    }
  }
  auto objection = objection_to(path, user);
  if (protected_prefix(path) || dot_git_prefix(path)) objection = "it is protected";
  if (objection) throw Error("{} cannot be writable: {}.", path, *objection);
}

std::vector<Layer> layers_for(const std::vector<std::string>& roots, const UserFolders& user) {
  std::vector<Layer> layers;
  for (const std::string& root : roots) {
    add_layer(layers, {.path = root});
  }
  for (const std::string& root : roots) {
    const auto repository = repository_around(root);
    // A repository of the whole home folder is not this project's to change.
    if (!repository || (repository->worktree != root && objection_to(repository->worktree, user))) {
      continue;
    }
    const auto holds_it = [&](const std::string& other) {
      return is_within(other, repository->common_folder);
    };
    if (std::ranges::any_of(roots, holds_it) || objection_to(repository->common_folder, user))
      continue;
    add_layer(layers, {.path = repository->common_folder, .is_git_folder = true});
  }
  return layers;
}

std::optional<std::string> worktree_around(const std::string& root,
                                           const std::vector<Layer>& layers) {
  const auto repository = repository_around(root);
  if (!repository || repository->worktree == root || !locate(layers, repository->common_folder))
    return std::nullopt;
  return repository->worktree;
}

std::string make_scratch_folder(const UserFolders& user) {
  const std::string parent = join(user.home, "agent-workspace");
  fs::create_directories(parent);
  const std::time_t now = std::time(nullptr);
  std::tm today{};
  ::localtime_r(&now, &today);
  std::string path = fmt::format("{}/{:%Y-%m-%d}-XXXXXX", parent, today);
  if (::mkdtemp(path.data()) == nullptr) throw_errno("cannot create a folder in {}", parent);
  return path;
}

}  // namespace galley::sandbox
