#pragma once

#include <optional>

#include "model/model.hpp"

namespace galley::model {

/// Filters one reply's text on its way to a listener, on the thread that streams it. It passes
/// `<think>` text on as thoughts, and holds back what may be a printed call until the reply ends.
class TextFilter final : public Listener {
 public:
  /// Only calls to `tools` are recovered. `opens_thinking` is for a model whose template writes the
  /// `<think>` for it. Without `reads_think_tags`, those tags are text like any other.
  TextFilter(Listener& listener, const std::vector<ToolSpec>& tools, bool opens_thinking,
             bool reads_think_tags = true)
      : listener_(listener),
        tools_(tools),
        opens_thinking_(opens_thinking),
        reads_think_tags_(reads_think_tags) {}

  void on_text(std::string_view text) override;
  void on_thought(std::string_view text) override;
  void on_notice(std::string_view text) override { listener_.on_notice(text); }

  /// Gives the reply the text that the user has seen, and the calls that were printed.
  void finish(Reply& reply);

  /// Whether starting over would repeat something.
  bool has_shown_anything() const { return has_thought_ || !shown_.empty(); }
  /// The value to construct the next reply's filter with.
  bool opens_thinking() const { return opens_thinking_; }

 private:
  enum class State : std::uint8_t { starting, thinking, speaking, holding };

  /// Each returns whether the state has changed, so that there may be more to do.
  bool start();
  bool think();
  bool speak();
  void show(size_t size);

  Listener& listener_;
  const std::vector<ToolSpec>& tools_;
  bool opens_thinking_;
  bool reads_think_tags_;
  State state_ = State::starting;
  bool has_thought_ = false;
  /// Text that has not been passed on yet.
  std::string pending_;
  std::string shown_;
  /// Text that was taken for a thought, although no tag said so.
  std::optional<std::string> presumed_thought_;
};

}  // namespace galley::model
