#include "confinement/home/cache_seeding.hpp"

#include <algorithm>
#include <array>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

struct DownloadCache {
  const char* manifest;
  /// This is the end of the path of one of `ToolFolders::caches`.
  const char* cache;
  /// This part holds the downloads. The tool unpacks them again by itself.
  const char* downloads;
};

constexpr auto download_caches = std::to_array<DownloadCache>({
    {"Cargo.toml", "/registry", "cache"},
    {"Cargo.toml", "/registry", "index"},
    {"Cargo.toml", "/git", "db"},
    {"go.mod", "/mod", "cache/download"},
    {"pom.xml", "/.m2/repository", ""},
});

bool is_archive(std::string_view name) {
  constexpr std::array endings = {".crate", ".idx", ".jar", ".pack", ".zip"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

/// Looks at the top of the root, and in the folders there.
bool has_manifest(const std::string& root, const char* manifest) {
  const ReadOnlyTree tree(root);
  const auto holds_it = [&](const std::string& folder) {
    return tree.stat(join(folder, manifest)).kind == Kind::file;
  };
  return holds_it("") || std::ranges::any_of(tree.list(""), holds_it);
}

void seed_folder(const ReadOnlyTree& real, const Tree& copy, const std::string& folder) {
  copy.make_folders(folder);
  const std::vector<std::string> present = copy.list(folder);
  for (const auto& [name, stat] : real.children(folder)) {
    const std::string path = join(folder, name);
    if (stat.kind == Kind::folder) seed_folder(real, copy, path);
    if (stat.kind != Kind::file || std::ranges::binary_search(present, name)) continue;
    if (is_archive(name)) {
      copy.write_link(path, "/" + path);
    } else {
      copy.write_file(path, [&](const Fd& file) { file.copy_from(real.open_file(path)); });
    }
  }
}

}  // namespace

std::vector<std::string> caches_to_seed(const ToolFolders& tools,
                                        const std::vector<std::string>& roots) {
  std::vector<std::string> folders;
  for (const DownloadCache& known : download_caches) {
    const auto needs_it = [&](const std::string& root) {
      return has_manifest(root, known.manifest);
    };
    for (const std::string& cache : tools.caches) {
      if (cache.ends_with(known.cache) && std::ranges::any_of(roots, needs_it))
        folders.push_back(join(cache, known.downloads));
    }
  }
  return folders;
}

void seed_cache(const PrivateHome& home, const std::string& cache) {
  try {
    seed_folder(ReadOnlyTree("/"), Tree::create(home.files()),
                std::string(relative_to(cache, "/")));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): tools download the rest.
  }
}

}  // namespace galley::sandbox
