#include "changes/output/output_names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Each is a list of patterns for a file's name, with spaces between them.
struct PackageManager {
  std::string_view manifests;
  std::string_view outputs;
};

constexpr auto package_managers = std::to_array<PackageManager>({
    {"package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock "
     "bun.lockb",
     "node_modules .pnp.* .yarn"},
    {"pyproject.toml setup.py setup.cfg requirements*.txt Pipfile Pipfile.lock uv.lock poetry.lock "
     "pdm.lock",
     ".venv* venv* env *.egg-info"},
    {"composer.json composer.lock go.mod go.sum Gemfile Gemfile.lock", "vendor"},
    {"mix.exs mix.lock", "deps"},
    {"Podfile Podfile.lock", "Pods"},
    {"pubspec.yaml pubspec.lock", ".dart_tool"},
});

constexpr std::string_view lock_file_names =
    "*.lock *-lock.json *-lock.yaml npm-shrinkwrap.json bun.lockb go.sum *requirements*.txt";

constexpr std::array<std::string_view, 4> cache_folders = {"__pycache__", ".pytest_cache",
                                                           ".mypy_cache", ".ruff_cache"};
/// These are caches if git ignores them.
constexpr std::string_view cache_names =
    "*.pyc .pytype .hypothesis .cache .ccache .eslintcache .stylelintcache .parcel-cache "
    ".sass-cache .turbo .vite .gradle *.tsbuildinfo";

constexpr std::string_view build_names =
    "*.o *.lo *.obj *.a *.so *.dylib *.class *.jar *.beam *.hi *.wasm .ninja_log build build-* "
    "_build cmake-build-* out target dist obj bin lib";

bool has_name_in(std::string_view path, std::string_view patterns) {
  const std::string name(sandbox::name_of(path));
  return std::ranges::any_of(split(patterns, ' '), [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace

bool is_cache(std::string_view output) {
  return cache_folder_of(output) || has_name_in(output, cache_names);
}

std::optional<std::string> cache_folder_of(std::string_view path) {
  std::string folder;
  for (const std::string_view name : sandbox::components(path)) {
    folder = sandbox::join(folder, name);
    if (std::ranges::count(cache_folders, name) > 0) return folder;
  }
  return std::nullopt;
}

bool is_build_product(std::string_view path) {
  return !has_name_in(path, "*.log") &&
         std::ranges::any_of(sandbox::components(path),
                             [](std::string_view name) { return has_name_in(name, build_names); });
}

bool holds_packages(std::string_view output) {
  return std::ranges::any_of(package_managers, [&](const PackageManager& manager) {
    return has_name_in(output, manager.outputs);
  });
}

bool is_among_packages(std::string_view output) {
  return std::ranges::any_of(sandbox::components(output), holds_packages) && !is_cache(output) &&
         !has_name_in(output, "*.log");
}

bool is_installed_into(std::string_view manifest, std::string_view output) {
  const std::string_view own_folder = sandbox::parent_of(manifest);
  const std::string_view output_folder = sandbox::parent_of(output);
  // The packages of one workspace install both at its top and in their own folders.
  if (!sandbox::is_within(own_folder, output_folder) &&
      !sandbox::is_within(output_folder, own_folder))
    return false;
  return std::ranges::any_of(package_managers, [&](const PackageManager& manager) {
    return has_name_in(output, manager.outputs) && has_name_in(manifest, manager.manifests);
  });
}

bool is_lock_file(std::string_view path) {
  const bool is_among_requirements = sandbox::name_of(sandbox::parent_of(path)) == "requirements";
  return has_name_in(path, is_among_requirements ? "*.txt" : lock_file_names);
}

}  // namespace galley::changes
