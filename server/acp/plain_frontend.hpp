#pragma once

#include "acp/client_frontend.hpp"

namespace galley::acp {

/// For a client that speaks only ACP. All text is Markdown, and each of Galley's questions is a
/// permission request.
class PlainFrontend final : public ClientFrontend {
 public:
  using ClientFrontend::ClientFrontend;

  /// Names the folders of ignored output that it has not named before.
  void on_prompt_end() override;

 private:
  using Choice = frontend::Choice;

  frontend::Answer answer(const frontend::Question& question, const std::stop_token& stop) override;
  Choice choose(const frontend::CallQuestion& question, const std::stop_token& stop);
  Choice choose(const frontend::AccessQuestion& question, const std::stop_token& stop);
  Choice choose(const frontend::TrustQuestion& question, const std::stop_token& stop);
  Choice choose(const frontend::RewindQuestion& question, const std::stop_token& stop);
  Choice choose(const frontend::PlanQuestion& question, const std::stop_token& stop);
  Choice choose(const frontend::ReviewQuestion& question, const std::stop_token& stop);
  frontend::Answer choose(const frontend::ModelQuestion& question, const std::stop_token& stop);
  std::optional<OptionKind> ask_on_new_card(const ToolCall& card,
                                            const std::vector<PermissionOption>& options,
                                            const std::stop_token& stop);

  void show(const frontend::Notice& notice) override;
  void show(const frontend::ContextUsage& usage) override;
  ToolCall card_of(const frontend::Call& call) const override;
  std::vector<ToolContent> content_of(const frontend::Call& call,
                                      const tools::Result& result) const override;
  TextBlock output_block(const std::string& output) const override;

  std::set<std::string> mentioned_output_;
};

}  // namespace galley::acp
