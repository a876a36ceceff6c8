#include "tools/files/draft_file.hpp"

#include <algorithm>

#include "base/charset.hpp"
#include "base/encoding.hpp"
#include "changes/diff/abridgement.hpp"
#include "galley/sandbox/error.hpp"
#include "secrets/files.hpp"
#include "tools/files/named_encoding.hpp"

namespace galley::tools {
namespace {

using changes::Draft;
using sandbox::Place;

/// A text file's content, in its own encoding. Unset if there is no such file.
std::optional<std::string> read_from_view(const Draft& draft, const File& file) {
  const sandbox::ReadOnlyTree& view = draft.backend().view(file.place.layer);
  const sandbox::Stat stat = view.stat(file.place.path);
  if (stat.kind == sandbox::Kind::absent) return std::nullopt;
  if (stat.kind == sandbox::Kind::folder) throw Error("{} is a folder. Use file_list.", file.name);
  if (stat.kind == sandbox::Kind::special)
    throw Error("{} is a pipe, socket or device.", file.name);
  const sandbox::Fd fd = view.open_file(file.place.path);
  const std::string start = fd.read(8000);
  if (is_binary(start) && !has_utf16_bom(start)) refuse_binary(file.name, start, stat.size);
  if (stat.size > changes::text_limit) {
    throw Error(
        "{} is {}, too large for the file tools. Use file_search, or a command such as head.",
        file.name, size_text(stat.size));
  }
  std::string content = start + fd.read(changes::text_limit);
  if (encoding_of(content) == Encoding::binary) refuse_binary(file.name, start, stat.size);
  return content;
}

bool is_saved_as_legacy(const Draft& draft, const File& file) {
  const sandbox::ReadOnlyTree& view = draft.backend().view(file.place.layer);
  std::optional<std::string> bytes;
  if (view.stat(file.place.path).kind == sandbox::Kind::file)
    bytes = view.open_file(file.place.path).read(changes::text_limit);
  return FileCodec(bytes, file.encoding).is_legacy();
}

bool is_stale(const ToolContext& context, const File& file, const Content& content) {
  const auto seen = context.seen.find(file.absolute_path);
  return content.hash && seen != context.seen.end() &&
         SeenFile(seen->second).hash() != *content.hash;
}

}  // namespace

File file_at(const Place& place, const ToolContext& context) {
  return {place, context.jail.display(place), context.jail.absolute(place),
          named_encoding(context, place)};
}

Step read_before_edit(const File& file) {
  return {Card{Kind::read, "Read " + file.name, file.absolute_path},
          policy::Request{policy::Act::read, file.absolute_path}};
}

[[noreturn]] void refuse_binary(const std::string& name, std::string_view start,
                                std::uint64_t size) {
  // ASCII in UTF-16 or UTF-32 is half NULs or more.
  const auto nuls = static_cast<size_t>(std::ranges::count(start, '\0'));
  const bool may_be_wide =
      has_utf16_bom(start) || (nuls * 5 >= start.size() * 2 && nuls < start.size());
  throw Error("{} is a binary file of {}{}. Use a command to inspect or convert it.", name,
              size_text(size),
              may_be_wide ? ", or else UTF-32, or UTF-16 that is damaged or has no BOM" : "");
}

Content read_content(const ToolContext& context, const Draft& draft, const File& file) {
  const std::optional<std::string> for_redo = draft.read_for_redo(file.place);
  std::optional<std::string> bytes = for_redo ? std::nullopt : draft.read_unsaved(file.place);
  const bool is_unsaved = bytes.has_value();
  if (!bytes) bytes = for_redo ? for_redo : read_from_view(draft, file);
  Content content{.codec = FileCodec(bytes, file.encoding), .is_for_redo = for_redo.has_value()};
  content.is_recoded = is_unsaved && content.codec.is_legacy() != is_saved_as_legacy(draft, file);
  if (!bytes) return content;
  content.hash = changes::hash_of(*bytes);
  content.text = content.codec.decode(*std::move(bytes));
  context.secrets.add(secrets::secrets_in_file(file.absolute_path, content.body()));
  content.shown = context.secrets.masker()->mask_reversibly(content.body());
  return content;
}

Content read_existing(const ToolContext& context, const Draft& draft, const File& file) {
  Content content = read_content(context, draft, file);
  if (!content.text) throw Error("{} does not exist. Use file_list to find it.", file.name);
  return content;
}

void require_read_for_redo(const ToolContext& context, const File& file, const Content& content) {
  if (content.is_for_redo &&
      (!context.seen.contains(file.absolute_path) || is_stale(context, file, content)))
    throw Error(
        "Nothing changed: your change to {} conflicts with the user's text. Read it again first.",
        file.name);
}

SeenFile seen_of(const ToolContext& context, const File& file, const Content& content) {
  const auto seen = context.seen.find(file.absolute_path);
  if (!content.hash || seen == context.seen.end() || is_stale(context, file, content))
    return SeenFile(content.hash.value_or(""));
  return SeenFile(seen->second);
}

void require_fresh(const ToolContext& context, const File& file, const Content& content) {
  require_read_for_redo(context, file, content);
  if (is_stale(context, file, content)) {
    throw Error("Nothing changed: {} has changed since you read it. Read it again first.",
                file.name);
  }
}

Proposal propose_text(Content before, std::string after, std::string report) {
  if (before.is_recoded && count_beyond_ascii(after) > count_beyond_ascii(before.body())) {
    throw Error(
        "Nothing changed: the user's unsaved edits are not in the file's encoding, so characters "
        "beyond ASCII could be garbled in it. Ask the user to save it first.");
  }
  before.codec.require_one_encoding(before.body(), after);
  std::string bytes = before.codec.encode(after);
  if (bytes.size() > changes::text_limit) throw Error("The file would be larger than 16 MiB.");
  return {std::move(before), std::move(after), std::move(bytes), std::move(report)};
}

void note_written(ToolContext& context, const File& file, const Proposal& proposal) {
  // An edit does not show the model what else has changed.
  if (is_stale(context, file, proposal.before)) return;
  const std::string_view body = without_bom(proposal.after);
  SeenFile seen = seen_of(context, file, proposal.before);
  seen.follow_edit(changes::hash_of(proposal.bytes), proposal.before.body(), body);
  if (proposal.is_whole) seen.add_shown(0, body.size(), body.size());
  context.seen[file.absolute_path] = seen.stored();
}

Result result_of_edits(std::string report, std::vector<Edit> edits) {
  size_t added = 0;
  size_t removed = 0;
  for (const Edit& edit : edits) {
    const auto counts =
        changes::count_lines(changes::diff_lines(edit.before.value_or(""), edit.after, 0));
    added += counts.added;
    removed += counts.removed;
  }
  return {.text = std::move(report),
          .summary = fmt::format("+{} -{}", added, removed),
          .edits = std::move(edits)};
}

}  // namespace galley::tools
