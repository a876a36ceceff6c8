#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "secrets/masks.hpp"
#include "tools/text/file_codec.hpp"
#include "tools/text/seen_file.hpp"
#include "tools/tool.hpp"

/// How every file tool reads a text file of the draft, and checks what it would write there.
namespace galley::tools {

struct File {
  sandbox::Place place;
  std::string name;
  std::string absolute_path;
  NamedEncoding encoding;
};

/// A text file as the model sees it, with the user's unsaved edits.
struct Content {
  /// Both are unset if there is no such file.
  std::optional<std::string> hash;
  std::optional<std::string> text;
  FileCodec codec;
  /// Only one of the unsaved text and the saved file is UTF-8. The editor names no encoding or
  /// another than the file's, or the user has typed a character that the encoding lacks.
  bool is_recoded = false;
  /// The draft's change is a conflict, so this is the user's text, on which to redo it.
  bool is_for_redo = false;
  /// The body with its secrets masked, which is what the model reads and edits.
  secrets::MaskedText shown;

  std::string_view body() const { return text ? without_bom(*text) : ""; }
  std::string shown_with_bom() const {
    return text && text->starts_with(byte_order_mark) ? std::string(byte_order_mark) + shown.text()
                                                      : shown.text();
  }
};

/// An edit that has been worked out, with what to tell the model once it is made.
struct Proposal {
  Content before;
  /// The new text, and the same in the file's own encoding.
  std::string after;
  std::string bytes;
  std::string report;
  /// Whether the model has given all of the text.
  bool is_whole = false;

  Edit edit(const File& file) && {
    return {std::move(before.text), std::move(after), file.absolute_path};
  }
};

/// Call it with the workspace unlocked.
File file_at(const sandbox::Place& place, const ToolContext& context);
/// A failed match quotes the file, so an edit is a read too.
Step read_before_edit(const File& file);
[[noreturn]] void refuse_binary(const std::string& name, std::string_view start,
                                std::uint64_t size);

Content read_content(const ToolContext& context, const changes::Draft& draft, const File& file);
Content read_existing(const ToolContext& context, const changes::Draft& draft, const File& file);
/// What the model has seen of this very version.
SeenFile seen_of(const ToolContext& context, const File& file, const Content& content);
/// A write would end the conflict, and with it drop the lines that the model believes are there.
void require_read_for_redo(const ToolContext& context, const File& file, const Content& content);
/// Throws if the model last read an older text. A call that replaces or deletes all of the text
/// checks this.
void require_fresh(const ToolContext& context, const File& file, const Content& content);

/// Throws if the file cannot hold `after`.
Proposal propose_text(Content before, std::string after, std::string report);
void note_written(ToolContext& context, const File& file, const Proposal& proposal);
Result result_of_edits(std::string report, std::vector<Edit> edits);

}  // namespace galley::tools
