#include "model/api/encoded_messages.hpp"

namespace galley::model {

void EncodedMessages::begin_request(std::string_view api, const Quirks& quirks) {
  if (api == api_ && quirks == quirks_) return;
  known_.clear();
  api_ = api;
  quirks_ = quirks;
}

std::vector<std::string_view> EncodedMessages::of(const std::vector<Message>& history,
                                                  const Encoder& encode) {
  known_.resize(history.size());
  std::vector<std::string_view> texts;
  texts.reserve(history.size());
  for (const Message& message : history) {
    Encoded& known = known_[texts.size()];
    if (known.message != message)
      known = {message.images.empty() ? std::optional(message) : std::nullopt, encode(message)};
    texts.emplace_back(known.text);
  }
  return texts;
}

}  // namespace galley::model
