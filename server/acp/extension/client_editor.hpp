#pragma once

#include "galley/protocol/extension_peers.hpp"
#include "tools/editor.hpp"

namespace galley::acp {

/// The buffers and diagnostics of a client that speaks the `_galley` extension.
class ClientEditor final : public tools::Editor {
 public:
  explicit ClientEditor(extension::Client& client) : client_(client) {}

  std::vector<changes::Buffer> unsaved() override;
  bool edit(const changes::Buffer& buffer, const std::vector<changes::Hunk>& hunks) override;
  void on_landed(const std::vector<std::string>& paths) override { client_.send_landed(paths); }
  std::vector<tools::Diagnostic> diagnostics() override;

 private:
  extension::Client& client_;
};

}  // namespace galley::acp
