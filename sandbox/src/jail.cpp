#include "galley/sandbox/jail.hpp"

#include <fmt/ranges.h>

#include <climits>
#include <filesystem>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

constexpr int link_limit = 40;

/// Stacks the components of `path` so that its first is taken next.
void push_components(std::vector<std::string>& stack, std::string_view path) {
  const auto names = components(path);
  stack.insert(stack.end(), names.rbegin(), names.rend());
}

}  // namespace

Jail::Jail(const DraftBackend& draft, std::vector<std::string> roots,
           std::vector<std::string> hidden)
    : PathNames(draft.layers(), std::move(roots)), draft_(draft), hidden_(std::move(hidden)) {}

std::string PathNames::absolute(const Place& place) const {
  return join(layers_.at(place.layer).path, place.path);
}

std::string PathNames::display(const Place& place) const {
  const std::string path = absolute(place);
  if (path == roots().front()) return ".";
  return is_within(path, roots().front()) ? std::string(relative_to(path, roots().front())) : path;
}

std::optional<Place> Jail::locate(const std::string& absolute_path) const {
  auto place = sandbox::locate(draft_.layers(), absolute_path);
  if (place && draft_.layers()[place->layer].is_git_folder) return std::nullopt;
  return place;
}

std::optional<std::string> Jail::link_target(const std::string& absolute_path) const {
  if (const auto place = locate(absolute_path)) {
    const ReadOnlyTree& view =
        draft_.is_prepared() ? draft_.view(place->layer) : draft_.real(place->layer);
    if (view.stat(place->path).kind != Kind::symlink) return std::nullopt;
    return view.read_link(place->path);
  }
  std::error_code no_link;
  std::string target = std::filesystem::read_symlink(absolute_path, no_link);
  if (no_link) return std::nullopt;
  return target;
}

void Jail::check_step(const std::string& absolute_path, Intent intent) const {
  for (const std::string& hidden : hidden_) {
    if (is_within(absolute_path, hidden)) throw Error("{} is hidden from the agent.", hidden);
  }
  const auto place = locate(absolute_path);
  if (!place) return;
  if (protected_prefix(place->path)) {
    throw Error("{} is protected: only the user may open or change it.", display(*place));
  }
  if (intent == Intent::write && dot_git_prefix(place->path)) {
    throw Error("{} is git's own data. Use git commands to change it.", display(*place));
  }
}

std::string Jail::follow(const std::string& path, Intent intent) const {
  std::string current = path.starts_with('/') ? "/" : roots().front();
  std::vector<std::string> remaining;
  push_components(remaining, path);
  for (int links = 0; !remaining.empty();) {
    const std::string name = std::move(remaining.back());
    remaining.pop_back();
    if (name == "." || name == "..") {
      if (name == "..") current = std::string(parent_of(current));
      continue;
    }
    const std::string next = join(current, name);
    check_step(next, intent);
    const auto target = link_target(next);
    if (!target) {
      current = next;
      continue;
    }
    if (++links > link_limit) throw Error("{} is a loop of links.", path);
    if (target->starts_with('/')) current = "/";
    push_components(remaining, *target);
  }
  return current;
}

Place Jail::resolve(const std::string& path, Intent intent) const {
  if (path.find('\0') != std::string::npos) throw Error("A path cannot hold a NUL character.");
  if (path.size() >= PATH_MAX) throw Error("The path is longer than {} bytes.", PATH_MAX - 1);
  if (path == "~" || path.starts_with("~/")) {
    throw Error("{} is not expanded. Give a path relative to {}.", path, roots().front());
  }
  const std::string target = follow(path, intent);
  if (auto place = locate(target)) return *std::move(place);
  const std::string subject =
      target == path ? path : fmt::format("{} leads to {}, which", path, target);
  throw Error(
      "{} is outside the workspace, which is {}. Only the user can add a folder: to the editor's "
      "workspace, or with `galley run --add-dir`.",
      subject, fmt::join(roots(), " and "));
}

}  // namespace galley::sandbox
