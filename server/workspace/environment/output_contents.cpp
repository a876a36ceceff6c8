#include "workspace/environment/output_contents.hpp"

#include <algorithm>
#include <array>

#include "changes/output/output_names.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::workspace {
namespace {

constexpr int workspace_member_depth = 2;
constexpr size_t scanned_chunk_size = size_t{1} << 20U;
/// Chunks overlap by more than any spelling of a secret's line is likely to need.
constexpr size_t scanned_overlap = size_t{128} * 1024;

/// In a `package.json` these are the scripts that an install runs, a package that is copied from
/// the project, and one that generates its code from the project's schema.
constexpr auto signs_of_install_from_sources =
    std::to_array<std::string_view>({R"("preinstall")", R"("install")", R"("postinstall")",
                                     R"("prepare")", R"("file:)", R"("@prisma/client")"});

void collect_manifests(const sandbox::ReadOnlyTree& view, std::string_view folder, int depth,
                       const std::string& output, std::vector<std::string>& manifests) {
  for (const auto& [name, stat] : view.children(folder)) {
    const std::string path = sandbox::join(folder, name);
    if (stat.kind == sandbox::Kind::file && changes::is_installed_into(path, output))
      manifests.push_back(path);
    const bool may_hold_members = !name.starts_with('.') && !changes::holds_packages(path);
    if (stat.kind == sandbox::Kind::folder && depth > 0 && may_hold_members)
      collect_manifests(view, path, depth - 1, output, manifests);
  }
}

}  // namespace

std::vector<std::string> manifests_of_output(const sandbox::ReadOnlyTree& view,
                                             const std::string& output) {
  std::vector<std::string> manifests;
  if (!changes::holds_packages(output)) return manifests;
  std::string_view folder = sandbox::parent_of(output);
  collect_manifests(view, folder, workspace_member_depth, output, manifests);
  while (!folder.empty()) {
    folder = sandbox::parent_of(folder);
    collect_manifests(view, folder, 0, output, manifests);
  }
  return manifests;
}

bool installs_from_sources(const sandbox::ReadOnlyTree& view, const std::string& manifest) {
  if (sandbox::name_of(manifest) != "package.json") return false;
  const std::string text = view.open_file(manifest).read();
  return std::ranges::any_of(signs_of_install_from_sources, [&](std::string_view sign) {
    return text.find(sign) != std::string::npos;
  });
}

bool records_copy_of_sources(const sandbox::ReadOnlyTree& view, const std::string& path) {
  if (sandbox::name_of(path) != "direct_url.json" || view.stat(path).kind != sandbox::Kind::file)
    return false;
  std::string record = view.open_file(path).read();
  std::erase(record, ' ');
  return record.find(R"("dir_info")") != std::string::npos &&
         record.find(R"("editable":true)") == std::string::npos;
}

bool reveals_secret(const sandbox::ReadOnlyTree& view, const std::string& path,
                    const secrets::Masker& masker) {
  const auto has_secret = [&](const std::string& text) { return masker.mask(text) != text; };
  if (has_secret(path)) return true;
  const sandbox::Kind kind = view.stat(path).kind;
  if (kind == sandbox::Kind::symlink) return has_secret(view.read_link(path));
  if (kind != sandbox::Kind::file) return false;
  const sandbox::Fd file = view.open_file(path);
  std::string window;
  while (true) {
    const std::string chunk = file.read(scanned_chunk_size);
    if (chunk.empty()) return false;
    window.erase(0, window.size() - std::min(window.size(), scanned_overlap));
    window += chunk;
    if (has_secret(window)) return true;
  }
}

}  // namespace galley::workspace
