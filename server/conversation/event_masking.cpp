#include "conversation/event_masking.hpp"

#include <utility>

namespace galley::conversation {
namespace {

/// Goes field by field, since a secret could also match a part of the stored JSON or of an image.
class FieldMasker {
 public:
  explicit FieldMasker(const secrets::Masker& masker) : masker_(masker) {}

  bool has_changed() const { return has_changed_; }

  void operator()(Prompted& event) {
    mask(event.typed);
    mask(event.task);
  }
  void operator()(Said& event) { (*this)(event.message); }
  void operator()(Called& event) {
    mask(event.card.title);
    (*this)(event.result);
  }
  void operator()(Noticed& event) { mask(event.text); }
  void operator()(SystemNote& event) { mask(event.text); }
  void operator()(PinnedNote& event) { mask(event.text); }
  void operator()(ReviewNote& event) {
    mask(event.heading);
    mask(event.text);
  }
  void operator()(ReviewNoteEdited& event) { mask(event.text); }
  void operator()(FindingClosed& /*event*/) {}
  void operator()(LeftOut& event) { mask(event.reason); }
  void operator()(NetworkRefused& event) { mask(event.destination); }
  void operator()(Compacted& event) {
    for (model::Message& message : event.messages) {
      (*this)(message);
    }
  }
  void operator()(Instructed& event) {
    for (Instructions& each : event.instructions) {
      mask(each.text);
    }
  }
  void operator()(SystemPromptChanged& /*event*/) {}
  void operator()(ReviewBegan& /*event*/) {}
  void operator()(Spent& /*event*/) {}
  void operator()(Planned& /*event*/) {}
  void operator()(Unpinned& /*event*/) {}
  void operator()(GuestLinked& /*event*/) {}
  void operator()(GuestOptionChosen& /*event*/) {}
  void operator()(TurnFinished& /*event*/) {}

  void operator()(model::Message& message) {
    mask(message.text);
    for (model::ToolCall& call : message.calls) {
      mask(call.arguments);
    }
    // The data is signed, so it can only be dropped.
    if (mask(message.provider_state.data)) message.provider_state = {};
  }

  void operator()(tools::Result& result) {
    mask(result.text);
    mask(result.summary);
    if (result.finding) {
      mask(result.finding->explanation);
      mask(result.finding->fix);
    }
    if (!result.todos) return;
    for (tools::Todo& todo : *result.todos) {
      mask(todo.text);
    }
  }

 private:
  bool mask(std::string& text) {
    const std::string before = std::exchange(text, masker_.mask(text));
    has_changed_ = has_changed_ || text != before;
    return text != before;
  }

  const secrets::Masker& masker_;
  bool has_changed_ = false;
};

}  // namespace

bool mask_event(Event& event, const secrets::Masker& masker) {
  FieldMasker fields(masker);
  std::visit([&fields](auto& kind) { fields(kind); }, event);
  return fields.has_changed();
}

void mask_result(tools::Result& result, const secrets::Masker& masker) {
  FieldMasker fields(masker);
  fields(result);
}

}  // namespace galley::conversation
