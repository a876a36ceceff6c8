#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The patch format that OpenAI's models are trained on. It has no line numbers.
namespace galley::tools {

struct PatchLine {
  /// A space for context, `-` or `+`.
  char origin = ' ';
  /// Without its ending.
  std::string text;
};

struct PatchHunk {
  /// Lines of the file that come before the hunk, from the outermost scope inwards.
  std::vector<std::string> anchors;
  std::vector<PatchLine> lines;
  bool is_at_end = false;
};

struct PatchSection {
  enum class Operation : std::uint8_t { add, update, remove };

  Operation operation = Operation::update;
  std::string path;
  /// Empty unless an update moves the file.
  std::string new_path;
  /// The text of an added file.
  std::string content;
  std::vector<PatchHunk> hunks;
};

/// The text that a hunk expects if `omitted` is `+`, or leaves if it is `-`.
std::string side_of(const PatchHunk& hunk, char omitted);

/// Returns at least one section. Throws, in words for the model, at the first fault.
std::vector<PatchSection> parse_patch(std::string_view patch);

}  // namespace galley::tools
