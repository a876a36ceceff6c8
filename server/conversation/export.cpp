#include "conversation/export.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/markdown.hpp"
#include "base/text.hpp"
#include "conversation/event_log.hpp"

namespace galley::conversation {
namespace {

class Exporter {
 public:
  explicit Exporter(const std::string& title)
      : text_(fmt::format("# {}\n", escape_markdown(visible_line(title)))) {}

  std::string finish() && { return make_visible(text_); }

  void operator()(const Prompted& event) {
    speaker_ = "";
    add("You", event.typed);
  }
  void operator()(const Said& event) {
    if (event.message.role == model::Role::assistant) add("Galley", event.message.text);
  }
  void operator()(const Noticed& event) { add("Galley", "> " + escape_markdown(trim(event.text))); }
  void operator()(const Compacted& /*event*/) {
    add("Galley", "> The conversation was compacted.");
  }
  void operator()(const Called& event) {
    const auto& [tool, card, result, seen, further_seen] = event;
    if (result.todos) {
      add("Galley", code_block(tools::format_todos(*result.todos)));
    } else if (result.finding) {
      add("Galley", code_block(tools::format_finding(*result.finding)));
    } else if (card.kind == tools::Kind::execute) {
      add("Galley", code_block(fmt::format("$ {}\n{}", card.title, result.text)));
    } else {
      add("Galley",
          "- " + escape_markdown(fmt::format("{}: {}", visible_line(card.title),
                                             result.failed ? result.text : result.summary)));
    }
  }
  /// The other events were meant for the model alone.
  void operator()(const auto& /*event*/) {}

 private:
  void add(std::string_view speaker, std::string_view block) {
    if (trim(block).empty()) return;
    if (std::exchange(speaker_, speaker) != speaker) text_ += fmt::format("\n## {}\n", speaker);
    text_ += fmt::format("\n{}\n", trim(block));
  }

  std::string text_;
  std::string_view speaker_;
};

}  // namespace

std::string export_markdown(const std::string& session_id, const std::string& title) {
  Exporter exporter(title);
  EventLog(session_id).read_shown([&](std::int64_t /*id*/, const Event& event) {
    std::visit(exporter, event);
  });
  return std::move(exporter).finish();
}

}  // namespace galley::conversation
