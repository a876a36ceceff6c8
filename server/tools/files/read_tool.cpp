#include <algorithm>
#include <limits>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "changes/diff/abridgement.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "model/image.hpp"
#include "tools/files/draft_file.hpp"
#include "tools/reading/outside_file.hpp"
#include "tools/text/long_lines.hpp"
#include "tools/text/seen_file.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

using changes::Draft;
using sandbox::Intent;
using sandbox::Place;

constexpr std::int64_t default_lines = 2000;
constexpr size_t read_limit = size_t{50} * 1024;
/// Room for the remarks that end a read, besides the file's name.
constexpr size_t remarks_size = 500;

/// Lines and columns count from 1.
struct Selection {
  size_t first = 1;
  size_t count = 0;
  /// If set, only the first line is shown, from this byte on.
  std::optional<size_t> column;
  /// How many bytes the lines may take.
  size_t room = 0;
};

struct Excerpt {
  std::string text;
  size_t lines = 0;
  /// The first line that is cut.
  std::optional<CutLine> cut;
};

/// Where in a line a column is, moved back to the start of its character.
size_t offset_of_column(std::string_view line, const Selection& selection) {
  const size_t offset = selection.column.value_or(1) - 1;
  if (offset > line.size())
    throw Error("Line {} has only {}.", selection.first, count_of(line.size(), "byte"));
  return shown_part(line, offset).size();
}

/// `seen` counts in the real text, which stays the same when a further secret becomes known.
Excerpt show_lines(const secrets::MaskedText& masked, const Selection& selection, SeenFile& seen) {
  const std::string_view body = masked.text();
  Excerpt excerpt;
  size_t start = changes::size_of_lines(body, selection.first - 1);
  for (; start < body.size() && excerpt.lines < selection.count; ++excerpt.lines) {
    const std::string_view whole =
        body.substr(start, changes::size_of_lines(body.substr(start), 1));
    const std::string_view line = without_ending(whole);
    const size_t skipped = offset_of_column(line, selection);
    const std::string_view shown =
        shown_part(line.substr(skipped), selection.column ? selection.room : line_limit);
    const size_t end = skipped + shown.size();
    const size_t number = selection.first + excerpt.lines;
    const std::string row =
        fmt::format("{}\t{}{}\n", number, shown, end < line.size() ? cut_marker : "");
    if (excerpt.lines > 0 && excerpt.text.size() + row.size() > selection.room) break;
    excerpt.text += row;
    if (end < line.size() && !excerpt.cut) excerpt.cut = {number, end + 1};
    seen.add_shown(masked.real_offset(start + skipped),
                   masked.real_offset(start + (end < line.size() ? end : whole.size())),
                   masked.real_offset(body.size()));
    start += whole.size();
  }
  return excerpt;
}

Result show_text(const std::string& name, const Content& content, const Selection& selection,
                 SeenFile& seen) {
  const std::string_view body = content.body();
  auto [text, count, cut] = show_lines(content.shown, selection, seen);
  const auto total =
      static_cast<size_t>(std::ranges::count(body, '\n')) + (body.ends_with('\n') ? 0 : 1);
  if (body.empty()) return {.text = fmt::format("{} is empty.", name), .summary = "empty"};
  if (count == 0) throw Error("{} has only {}.", name, count_of(total, "line"));

  if (to_utf8(text) != text) {
    text += fmt::format("[{} is not UTF-8. Each {} stands for bytes that cannot be shown. {}]\n",
                        name, replacement_character, content.codec.advice());
  }
  if (cut) text += fmt::format("[A long line is cut at its {}. {}]\n", cut_marker, cut->advice());
  if (const size_t next = selection.first + count; next <= total && !selection.column)
    text += fmt::format("[{} has {} lines. Go on with offset {}.]", name, total, next);
  return {.text = std::move(text), .summary = count_of(count, "line")};
}

Result show_image(const std::string& name, std::string_view bytes) {
  model::Image image = model::image_of(bytes);
  std::string summary = fmt::format("{}, {}", image.type, size_text(bytes.size()));
  return {.text = fmt::format("{} is an image ({}).", name, summary),
          .summary = std::move(summary),
          .images = {std::move(image)}};
}

/// Returns nothing unless the file is an image.
std::optional<std::string> read_image_bytes(const Draft& draft, const File& file) {
  const sandbox::ReadOnlyTree& view = draft.backend().view(file.place.layer);
  if (view.stat(file.place.path).kind != sandbox::Kind::file) return std::nullopt;
  const sandbox::Fd fd = view.open_file(file.place.path);
  const std::string start = fd.read(8000);
  if (!model::is_image(start)) return std::nullopt;
  return start + fd.read(changes::text_limit);
}

Result read_in_workspace(ToolContext& context, const File& file, const Selection& selection) {
  const std::optional<std::string> image = read_image_bytes(context.workspace.lock().draft(), file);
  if (image) return show_image(file.name, *image);
  const Content content = read_existing(context, context.workspace.lock().draft(), file);
  SeenFile seen = seen_of(context, file, content);
  Result result = show_text(file.name, content, selection, seen);
  context.seen[file.absolute_path] = seen.stored();
  return result;
}

Result read_outside_workspace(ToolContext& context, const OutsidePath& path,
                              const Selection& selection, const Grant& grant) {
  OutsideFile file = read_outside(path, context, grant.stop);
  // A link counts as its target, for the jail and for rules.
  std::optional<Place> place;
  if (sandbox::locate(context.jail.layers(), file.path))
    place = context.jail.resolve(file.path, Intent::read);
  if (file.path != path.normal && !grant.may_show(policy::Act::read, file.path))
    grant.authorize({{Kind::read, "Read " + file.path, file.path}, {policy::Act::read, file.path}});
  if (place) return read_in_workspace(context, file_at(*place, context), selection);

  if (model::is_image(file.bytes)) return show_image(path.normal, file.bytes);
  if (file.bytes.size() > changes::text_limit)
    throw Error("{} is too large for the file tools. Use a command such as tail.", path.normal);
  if (encoding_of(file.bytes) == Encoding::binary)
    refuse_binary(path.normal, std::string_view(file.bytes).substr(0, 8000), file.bytes.size());
  Content content{.codec = FileCodec(file.bytes, {})};
  content.text = content.codec.decode(std::move(file.bytes));
  content.shown = context.secrets.masker()->mask_reversibly(content.body());
  // No tool writes this file, so what the model has seen of it is not kept.
  SeenFile seen("");
  return show_text(path.normal, content, selection, seen);
}

Selection selection_in(const Arguments& arguments, const ToolContext& context,
                       const std::string& name) {
  constexpr std::int64_t most = std::numeric_limits<int>::max();
  const size_t remarks = remarks_size + 2 * name.size();
  Selection selection{
      .first = static_cast<size_t>(
          std::max<std::int64_t>(arguments.number("offset", 0, most).value_or(1), 1)),
      .count = static_cast<size_t>(arguments.number("limit", 1, most).value_or(default_lines)),
      .room =
          std::clamp(std::max(context.result_limit, remarks) - remarks, line_limit, read_limit)};
  // Some models fill in every argument, and mean nothing by a column of 0 or 1.
  if (const auto column = arguments.number("column", 0, most).value_or(1); column > 1) {
    selection.column = static_cast<size_t>(column);
    selection.count = 1;
  }
  return selection;
}

Action prepare_outside_read(const OutsidePath& path, const Arguments& arguments,
                            ToolContext& context) {
  const Selection selection = selection_in(arguments, context, path.normal);
  return {.card = Card{Kind::read, "Read " + path.normal, path.normal},
          .request = policy::Request{policy::Act::read, path.normal},
          .run = [=, &context](const Grant& grant) {
            return read_outside_workspace(context, path, selection, grant);
          }};
}

Action prepare_read(const Arguments& arguments, ToolContext& context) {
  const std::string path = expand_folder(arguments.text("path"), context);
  Place place;
  try {
    place = context.jail.resolve(path, Intent::read);
  } catch (const Error& refusal) {
    return prepare_outside_read(outside_path(path, refusal.what(), context), arguments, context);
  }
  const File file = file_at(place, context);
  const Selection selection = selection_in(arguments, context, file.name);
  return {
      .card = Card{Kind::read, "Read " + file.name, file.absolute_path},
      .request = policy::Request{policy::Act::read, file.absolute_path},
      .run = [=, &context](const Grant&) { return read_in_workspace(context, file, selection); }};
}

}  // namespace

Tool file_read_tool() {
  return {{"file_read",
           "Read a text file or an image, wherever commands can read. Each line is shown after its "
           "number and a tab.",
           R"({
    "type": "object", "required": ["path"], "properties": {
      "path": {"type": "string"},
      "offset": {"type": "integer", "description": "First line, from 1"},
      "limit": {"type": "integer", "description": "Number of lines"},
      "column": {"type": "integer", "description": "To go on in a cut line"}}})"},
          prepare_read};
}

}  // namespace galley::tools
