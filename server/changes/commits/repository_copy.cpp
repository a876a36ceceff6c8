#include "changes/commits/repository_copy.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/commits/ref_changes.hpp"
#include "changes/git/git_data.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::join;

namespace {

/// Git may have to walk all that a large fetch has brought.
constexpr auto history_time_limit = std::chrono::seconds(60);

std::vector<sandbox::GitLayout> repositories_of_layers(const sandbox::DraftBackend& backend) {
  std::vector<sandbox::GitLayout> found;
  for (const sandbox::Layer& layer : backend.layers()) {
    const auto repository =
        layer.is_git_folder ? std::nullopt : sandbox::repository_around(layer.path);
    if (!repository) continue;
    found.push_back(*repository);
    std::ranges::move(sandbox::submodules_of(*repository), std::back_inserter(found));
  }
  return found;
}

}  // namespace

sandbox::GitLayout repository_with_data_at(const sandbox::DraftBackend& backend,
                                           const Place& folder) {
  const std::string path = join(backend.layers().at(folder.layer).path, folder.path);
  for (const sandbox::GitLayout& repository : repositories_of_layers(backend)) {
    if (repository.common_folder == path) return repository;
  }
  const bool is_nested = sandbox::name_of(path) == ".git";
  return {is_nested ? std::string(sandbox::parent_of(path)) : "", path, path};
}

RepositoryCopy::RepositoryCopy(const sandbox::DraftBackend& backend, const Blobs& blobs,
                               const Change& change, Version FileChange::* side,
                               const std::string& scratch_folder)
    : original_(repository_with_data_at(backend, change.place)),
      temporary_(Tree::create(scratch_folder).path()),
      repository_(temporary_.path(), format_of(original_)) {
  const ReadOnlyTree& real = backend.real(change.place.layer);
  const std::string& top = change.place.path;
  std::set<std::string> paths = {"HEAD",     "packed-refs", "refs",           "logs/refs/stash",
                                 "reftable", "shallow",     own_path("HEAD"), own_path("reftable")};
  for (const std::string& name : real.list(join(top, own_path("")))) {
    if (name.starts_with("sharedindex.")) paths.insert(own_path(name));
  }
  for (const std::string& path : paths) {
    copy(real, top, path);
  }
  // A path that goes may be in the way of one that comes.
  for (const bool exists : {false, true}) {
    for (const FileChange& file : change.files) {
      const std::string path(sandbox::relative_to(file.place.path, top));
      if ((file.*side).exists() == exists && path != "config") put(blobs, path, file.*side);
    }
  }
  if (side == &FileChange::after) {
    const RefChanges refs(blobs, real, change.files);
    for (const auto& [path, text] : refs.packed_refs()) {
      put(blobs, "packed-refs", blobs.keep(text, 0600));
    }
  }
  folder().write_link("users-objects", join(original_.common_folder, "objects"));
  write_scratch_file(folder(), "objects/info/alternates", "../users-objects\n");
  // Otherwise a committed .gitattributes could keep a file out of a patch.
  write_scratch_file(folder(), "info/attributes", "* !diff\n");
  if (!own_path("").empty()) write_scratch_file(folder(), own_path("commondir"), "../..\n");
  folder().make_folders("refs");
}

std::string RepositoryCopy::own_path(std::string_view name) const {
  return join(sandbox::relative_to(original_.git_folder, original_.common_folder), name);
}

void RepositoryCopy::copy(const ReadOnlyTree& real, const std::string& real_folder,
                          const std::string& path) const {
  const std::string source = join(real_folder, path);
  if (real.stat(source).kind == Kind::file) {
    folder().remove(path);
    write_scratch_file(folder(), path, real.open_file(source).read());
  }
  for (const std::string& name : real.list(source)) {
    if (!name.ends_with(".lock")) copy(real, real_folder, join(path, name));
  }
}

void RepositoryCopy::put(const Blobs& blobs, const std::string& path,
                         const Version& version) const {
  if (version.is_folder()) {
    if (folder().stat(path).kind == Kind::file) folder().remove(path);
    return folder().make_folders(path);
  }
  if (is_object_data(path) && !version.exists()) return;
  folder().remove_all(path);
  if (!version.is_file()) return;
  if (!is_object_data(path)) return write_scratch_file(folder(), path, blobs.read(version));
  folder().make_folders(sandbox::parent_of(path));
  folder().write_link(path, blobs.path_of(version));
}

process::ProgramResult RepositoryCopy::try_run(const std::vector<std::string>& arguments,
                                               std::string_view input, size_t limit) const {
  if (!has_git()) throw Error("git is not installed");
  std::vector<std::string> all = {
      "--no-replace-objects",       "--literal-pathspecs", "-c", "core.quotePath=false", "-c",
      "core.logAllRefUpdates=false"};
  all.insert(all.end(), arguments.begin(), arguments.end());
  sandbox::Command command = repository_.command(all);
  command.variables["GIT_DIR"] = join(folder().path(), own_path(""));
  command.variables["GIT_FLUSH"] = "0";
  command.timeout = history_time_limit;
  return process::run_program(git_launcher(), std::move(command), input, {}, limit);
}

std::string RepositoryCopy::run(const std::vector<std::string>& arguments, std::string_view input,
                                size_t limit) const {
  process::ProgramResult result = try_run(arguments, input, limit);
  if (result.status != 0) throw Error("{}", result.error_text());
  return std::move(result.output);
}

Refs RepositoryCopy::refs() const {
  const process::ProgramResult listing =
      try_run({"for-each-ref", "--format=%(refname) %(objectname) %(symref)"});
  if (listing.status != 0) throw Error("{}", listing.error_text());
  Refs refs{.warnings = listing.errors};
  for (const std::string_view line : split_lines(listing.output)) {
    const auto [name, rest] = split_first_word(line);
    const auto [id, target] = split_first_word(rest);
    if (target.empty()) refs.ids.emplace(name, id);
  }
  refs.branch = trim(try_run({"symbolic-ref", "--quiet", "HEAD"}).output);
  if (refs.branch.empty()) {
    refs.head = trim(run({"rev-parse", "--verify", "HEAD^{commit}"}));
  } else if (refs.ids.contains(refs.branch)) {
    refs.head = refs.ids.at(refs.branch);
  }
  return refs;
}

std::string RepositoryCopy::head_or_empty_tree(const Refs& refs) const {
  if (!refs.head.empty()) return refs.head;
  return std::string(trim(run({"hash-object", "-t", "tree", "--stdin"})));
}

}  // namespace galley::changes
