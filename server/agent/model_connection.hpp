#pragma once

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"
#include "model/choice.hpp"

namespace galley::agent {

using ModelConnector = std::function<decltype(model::connect)>;

/// One agent's model. It sends the conversation, records the replies, and compacts the history to
/// keep it within the model's context. Only the agent's thread calls it.
class ModelConnection {
 public:
  ModelConnection(const AgentContext& context, ModelConnector connector)
      : context_(context), connector_(std::move(connector)) {}

  /// Connects to `choice`, and keeps the present model if that throws. The methods below need this.
  void connect(const std::string& choice, const Turn& turn);
  bool is_connected_to(const std::string& choice) const { return model_ && choice == choice_; }
  void disconnect() { model_.reset(); }
  model::Model& model() const { return *model_; }

  /// Sets what every request starts with.
  void set_system_prompt(const std::string& text, std::vector<model::ToolSpec> tools);
  /// In tokens, or 0 if unknown.
  std::int64_t context_size(const std::stop_token& stop) const;
  frontend::ContextUsage usage(const std::stop_token& stop) const;

  /// Gets the next reply and adds it to the conversation.
  model::Reply ask(frontend::Frontend& frontend, const std::stop_token& stop);
  /// Compacts the history because the user asks for it.
  void compact_now(const std::string& focus, const Turn& turn);

 private:
  /// Makes a request from a history, and returns whether the server has answered it.
  using Trial = std::function<bool(const conversation::History& history)>;
  /// What a compaction does if the server will not summarize even without the newest messages.
  enum class IfRefused : std::uint8_t { fail, cut_transcript };

  std::int64_t tokens_used() const;
  model::Reply send(const std::vector<model::Message>& messages,
                    const std::vector<model::ToolSpec>& tools, model::Listener& listener,
                    const std::stop_token& stop);
  void count(const model::Usage& usage);
  model::Reply complete(frontend::Frontend& frontend, const std::stop_token& stop);
  model::Reply complete_once(frontend::Frontend& frontend, const std::stop_token& stop);
  std::optional<model::Reply> complete_without_cause(model::Refused::Reason reason,
                                                     const std::string& said, const Turn& turn);
  bool leave_out_cause(model::Refused::Reason reason, const std::string& said,
                       const Trial& is_answered, const Turn& turn);
  model::Reply summarize(const std::vector<model::Message>& messages, const Turn& turn);
  void compact(std::int64_t context_size, const std::string& focus, IfRefused if_refused,
               const Turn& turn);

  const AgentContext& context_;
  ModelConnector connector_;
  std::unique_ptr<model::Model> model_;
  std::string choice_;
  bool has_failed_to_connect_ = false;
  std::vector<model::ToolSpec> tools_;
  /// The size of a request that the server has refused as too long, or zero.
  std::int64_t overflowed_at_ = 0;
  /// After a refused summary, `ask` tries no other until the conversation has this many tokens.
  std::int64_t compaction_put_off_until_ = 0;
};

}  // namespace galley::agent
