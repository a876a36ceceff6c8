#include "changes/output/output_copy.hpp"

#include <ranges>

#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// A file keeps its time, so that a build which was up to date stays so. A socket or FIFO is left
/// out, and a folder gets its mode later.
void copy_output_path(const ReadOnlyTree& source, const Tree& target, const std::string& path) {
  const sandbox::Stat stat = source.stat(path);
  if (stat.kind != target.stat(path).kind) target.remove_all(path);
  if (stat.kind == Kind::folder) {
    target.make_folders(path);
  } else if (stat.kind == Kind::symlink) {
    target.write_link(path, source.read_link(path));
  } else if (stat.kind == Kind::file) {
    target.write_file(path,
                      [&](const sandbox::Fd& file) { file.copy_from(source.open_file(path)); },
                      {.mode = stat.mode, .modified = stat.modified});
  }
}

}  // namespace

std::vector<std::string> changed_paths_of_output(Tracker& tracker,
                                                 const sandbox::DraftBackend& backend,
                                                 const Place& output) {
  std::vector<std::string> paths = {output.path};
  tracker.scan(output, [&](const std::string& path) {
    paths.push_back(path);
    return backend.view(output.layer).stat(path).kind == Kind::folder;
  });
  return paths;
}

void copy_output(const ReadOnlyTree& source, const Tree& target,
                 const std::vector<std::string>& paths,
                 const std::function<void(const std::string&)>& before) {
  target.make_folders(sandbox::parent_of(paths.at(0)));
  for (const std::string& path : paths) {
    before(path);
    copy_output_path(source, target, path);
  }
  for (const std::string& path : paths | std::views::reverse) {
    const sandbox::Stat stat = source.stat(path);
    if (stat.kind == Kind::folder) target.set_mode(path, stat.mode);
  }
}

}  // namespace galley::changes
