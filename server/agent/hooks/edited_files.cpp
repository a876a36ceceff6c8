#include "agent/hooks/edited_files.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/diff/hunks.hpp"
#include "tools/files/named_encoding.hpp"
#include "tools/text/seen_file.hpp"

namespace galley::agent {

EditedFiles::EditedFiles(tools::ToolContext& tools, const std::set<std::string>& paths)
    : tools_(tools) {
  for (const std::string& path : paths) {
    const auto seen = tools.seen.find(path);
    if (seen == tools.seen.end()) continue;
    auto version = read(path);
    if (version && version->hash == tools::SeenFile(seen->second).hash())
      before_[path] = *std::move(version);
  }
}

/// Unset if there is no text file at the path any more.
std::optional<EditedFiles::Version> EditedFiles::read(const std::string& path) const {
  try {
    const sandbox::Place place = tools_.jail.resolve(path, sandbox::Intent::read);
    // A link may lead to a file that a rule keeps from the model.
    if (tools_.jail.absolute(place) != path) return std::nullopt;
    const tools::NamedEncoding encoding = tools::named_encoding(tools_, place);
    const workspace::LockedWorkspace locked = tools_.workspace.lock();
    std::optional<std::string> bytes = locked.draft().read_unsaved(place);
    const sandbox::ReadOnlyTree& view = locked.draft().backend().view(place.layer);
    if (!bytes && view.stat(place.path).kind == sandbox::Kind::file)
      bytes = view.open_file(place.path).read(changes::text_limit);
    if (!bytes || encoding_of(*bytes) == Encoding::binary) return std::nullopt;
    const std::string text = tools::FileCodec(bytes, encoding).decode(*bytes);
    return Version{changes::hash_of(*bytes), std::string(without_bom(text))};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

/// Both sides are masked first, since a hunk could cut a secret of several lines in two.
std::string EditedFiles::patch_between(const Version& before, const Version& after) const {
  std::string patch;
  for (const changes::Hunk& hunk :
       changes::diff_lines(tools_.secrets.mask(before.text), tools_.secrets.mask(after.text), 1)) {
    patch += changes::format_hunk(hunk);
  }
  return patch;
}

std::string EditedFiles::describe_changes() {
  size_t room = std::min(size_t{16} * 1024, tools_.result_limit / 2);
  std::string description;
  for (const auto& [path, before] : before_) {
    const auto after = read(path);
    if (!after || after->hash == before.hash) continue;
    const std::string patch = patch_between(before, *after);
    if (patch.size() > room) {
      description +=
          fmt::format("A hook has rewritten {}. Read it again before you edit it.\n", path);
      continue;
    }
    room -= patch.size();
    description += fmt::format("A hook has changed {}:\n{}", path, patch);
    tools::SeenFile seen(tools_.seen[path]);
    seen.follow_edit(after->hash, before.text, after->text);
    tools_.seen[path] = seen.stored();
  }
  return description;
}

}  // namespace galley::agent
