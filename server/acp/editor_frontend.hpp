#pragma once

#include "acp/client_frontend.hpp"
#include "acp/extension/live_draft.hpp"

namespace galley::acp {

/// For a client that speaks the `_galley` extension. Only the model's words are Markdown, and the
/// user reviews the draft whenever they like.
class EditorFrontend final : public ClientFrontend {
 public:
  EditorFrontend(Connection& connection, const session::Session& session, LiveDraft& draft)
      : ClientFrontend(connection, session), draft_(draft) {}

  void on_prompt_end() override;
  void on_waiting(std::string_view text) override;

 private:
  void handle(const frontend::Event& event) override;
  frontend::Answer answer(const frontend::Question& question, const std::stop_token& stop) override;

  void show(const frontend::Notice& notice) override;
  void show(const frontend::ContextUsage& usage) override;
  void show(const frontend::Rewound& rewound) override;
  void show(const frontend::ReplyDiscarded& event) override;
  void mark_unfinished_turn(const std::string& text) override;
  ToolCall card_of(const frontend::Call& call) const override;
  std::vector<ToolContent> content_of(const frontend::Call& call,
                                      const tools::Result& result) const override;
  TextBlock output_block(const std::string& output) const override;

  LiveDraft& draft_;
};

}  // namespace galley::acp
