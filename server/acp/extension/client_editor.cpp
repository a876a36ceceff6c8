#include "acp/extension/client_editor.hpp"

namespace galley::acp {

std::vector<changes::Buffer> ClientEditor::unsaved() {
  std::vector<changes::Buffer> buffers;
  for (auto& [path, version, text, encoding] : client_.unsaved()) {
    buffers.push_back({std::move(path), version, std::move(text), std::move(encoding)});
  }
  return buffers;
}

bool ClientEditor::edit(const changes::Buffer& buffer, const std::vector<changes::Hunk>& hunks) {
  std::vector<extension::LineEdit> edits;
  for (const changes::Hunk& hunk : hunks) {
    edits.push_back({hunk.old_offset + 1, hunk.old_count});
    for (const auto& [origin, text] : hunk.lines) {
      if (origin == '+') edits.back().text += text;
    }
  }
  return client_.edit_buffer(buffer.path, buffer.version, edits);
}

std::vector<tools::Diagnostic> ClientEditor::diagnostics() {
  std::vector<tools::Diagnostic> diagnostics;
  for (const auto& [path, line, severity, message, source] : client_.diagnostics()) {
    diagnostics.push_back({path, line, severity, message, source});
  }
  return diagnostics;
}

std::string ClientEditor::encoding(const std::string& path) {
  return tells_encodings_ ? client_.encoding(path) : "";
}

}  // namespace galley::acp
