#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/api/quirks.hpp"
#include "model/model.hpp"

namespace galley::model {

/// Remembers the JSON text of each message of the last request. The next has the same messages and
/// a few more, so only those need encoding.
class EncodedMessages {
 public:
  /// It must depend only on the message, the API and the quirks.
  using Encoder = std::function<std::string(const Message&)>;

  /// Call it before each request. `api` is a codec's title.
  void begin_request(std::string_view api, const Quirks& quirks);
  /// Returns the text of each message, which is valid until the next call.
  std::vector<std::string_view> of(const std::vector<Message>& history, const Encoder& encode);

 private:
  struct Encoded {
    /// Unset for a message with images, which is too large to keep a copy of.
    std::optional<Message> message;
    std::string text;
  };

  std::string_view api_;
  Quirks quirks_;
  std::vector<Encoded> known_;
};

}  // namespace galley::model
