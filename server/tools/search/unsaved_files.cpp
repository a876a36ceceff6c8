#include "tools/search/unsaved_files.hpp"

#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::tools {
namespace {

std::optional<sandbox::Place> readable_place(const sandbox::Jail& jail, const std::string& path) {
  try {
    return jail.resolve(path, sandbox::Intent::read);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

UnsavedFiles unsaved_files_in(const ToolContext& context, const std::string& target) {
  if (context.editor == nullptr) return {};
  UnsavedFiles files;
  for (const changes::Buffer& buffer : context.editor->unsaved()) {
    const auto place = readable_place(context.jail, buffer.path);
    if (!place || !sandbox::is_within(context.jail.absolute(*place), target)) continue;
    if (auto text = context.workspace.lock().draft().read_unsaved(*place))
      files[context.jail.absolute(*place)] = decode_text(*std::move(text));
  }
  return files;
}

UnsavedCopies::UnsavedCopies(const ToolContext& context, const UnsavedFiles& files)
    : context_(context),
      temp_(sandbox::join(context.workspace.draft_folder(), "temp")),
      name_(".galley-unsaved-" + random_id()) {
  temp_.make_folders(name_ + context.jail.roots().front());
  // With a `.git` the folder is the top of a repository, so ignore rules from above it do not
  // apply.
  temp_.make_folders(name_ + "/.git");
  std::set<std::string_view> folders;
  for (const auto& [path, text] : files) {
    temp_.make_folders(sandbox::parent_of(name_ + path));
    temp_.create_file(name_ + path).write(text);
    for (std::string_view folder = path; folder != "/";) {
      folder = sandbox::parent_of(folder);
      folders.insert(folder);
    }
  }
  for (const std::string_view folder : folders) {
    link_ignore_rules(folder);
  }
}

UnsavedCopies::~UnsavedCopies() {
  try {
    temp_.remove_all(name_);
  } catch (const std::exception&) {
    // The temp folder goes with the session.
    return;
  }
}

std::string UnsavedCopies::top() const {
  const bool has_mounts = context_.runtime.sandbox().has_mounts();
  return sandbox::join(has_mounts ? "/tmp" : temp_.path(), name_);
}

/// Ripgrep reads rules through a link, and never lists the link itself.
void UnsavedCopies::link_ignore_rules(std::string_view folder) const {
  const sandbox::DraftBackend& backend = context_.workspace.backend();
  const std::string mirror =
      context_.runtime.sandbox().is_in_place() ? "" : backend.mirror_folder();
  for (const std::string_view name : ignore_rule_names) {
    const std::string path = sandbox::join(folder, name);
    const auto place = sandbox::locate(backend.layers(), path);
    std::error_code missing;
    const bool exists =
        place ? backend.view(place->layer).stat(place->path).kind != sandbox::Kind::absent
              : std::filesystem::exists(mirror + path, missing);
    if (exists && temp_.stat(name_ + path).kind == sandbox::Kind::absent)
      temp_.write_link(name_ + path, mirror + path);
  }
}

}  // namespace galley::tools
