#pragma once

#include <optional>
#include <string>
#include <string_view>

/// What well-known names say about git-ignored output. Paths are relative to one layer.
namespace galley::changes {

/// Whether output is a tool's cache, such as `__pycache__`, which nobody would miss.
bool is_cache(std::string_view output);

/// Returns the folder at or above a path that can only be a cache, whether or not git ignores it.
std::optional<std::string> cache_folder_of(std::string_view path);

/// Whether an ignored path looks like the work of a build, and not like a log or a database.
bool is_build_product(std::string_view path);

/// Whether any package manager installs into output of this name.
bool holds_packages(std::string_view output);
/// Whether output is in or at a place that `holds_packages`, as `vendor/bundle` is, and no cache.
bool is_among_packages(std::string_view output);
/// Whether a package manager installs what `manifest` lists into `output`, as npm does with
/// `package.json` and `node_modules`.
bool is_installed_into(std::string_view manifest, std::string_view output);

/// Whether a file pins the versions of a project's packages, as `package-lock.json` does.
bool is_lock_file(std::string_view path);

}  // namespace galley::changes
