#pragma once

#include "galley/protocol/extension_peers.hpp"
#include "tools/editor.hpp"

namespace galley::acp {

/// The buffers and diagnostics of a client that speaks the `_galley` extension.
class ClientEditor final : public tools::Editor {
 public:
  ClientEditor(extension::Client& client, bool tells_encodings)
      : client_(client), tells_encodings_(tells_encodings) {}

  std::vector<changes::Buffer> unsaved() override;
  bool edit(const changes::Buffer& buffer, const std::vector<changes::Hunk>& hunks) override;
  void on_landed(const std::vector<std::string>& paths) override { client_.send_landed(paths); }
  std::vector<tools::Diagnostic> diagnostics() override;
  std::string encoding(const std::string& path) override;

 private:
  extension::Client& client_;
  bool tells_encodings_;
};

}  // namespace galley::acp
