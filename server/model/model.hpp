#pragma once

#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

namespace galley::model {

struct ToolSpec {
  std::string name;
  std::string description;
  /// A JSON Schema, as text.
  std::string parameters;

  bool operator==(const ToolSpec&) const = default;
};

struct ToolCall {
  std::string id;
  std::string name;
  /// As the model wrote them, so not always JSON.
  std::string arguments;
};

enum class Role : std::uint8_t { system, user, assistant, tool };

struct Image {
  /// Such as `image/png`.
  std::string type;
  std::string base64;
};

/// What a provider wants back with a reply of its own, such as signed reasoning. It holds only
/// while all that came before it is unchanged.
struct ProviderState {
  /// Who may be sent it.
  std::string source;
  std::string data;
};

/// In tokens. Zero where the server does not say.
struct Usage {
  /// All of the request, cached or not.
  std::int64_t input = 0;
  std::int64_t cached = 0;
  std::int64_t output = 0;
};

struct Message {
  Role role = Role::user;
  std::string text;
  /// What an assistant's message calls.
  std::vector<ToolCall> calls;
  /// The call that a tool's message answers.
  std::string call_id;
  /// Of a user's message.
  std::vector<Image> images;
  /// Of an assistant's message.
  ProviderState provider_state;
};

enum class Finish : std::uint8_t { complete, out_of_tokens, refused, stopped };

struct Reply {
  std::string text;
  /// Empty unless the reply is complete: half a call must never run.
  std::vector<ToolCall> calls;
  Finish finish = Finish::complete;
  ProviderState provider_state;
  Usage usage;
};

/// The request does not fit in the model's context.
class Overflow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_text(std::string_view text) = 0;
  virtual void on_thought(std::string_view text) = 0;
  /// Galley's own words to the user.
  virtual void on_notice(std::string_view text) = 0;
};

class Model {
 public:
  virtual ~Model() = default;

  /// As the server knows it.
  virtual std::string name() const = 0;
  /// In tokens, or 0 if unknown. It may ask the server, and may learn better from a request.
  virtual std::int64_t context_size(const std::stop_token& stop) = 0;
  /// Streams one reply. Throws `Overflow`, or an `Error` that tells the user what to do.
  virtual Reply complete(const std::vector<Message>& history, const std::vector<ToolSpec>& tools,
                         Listener& listener, const std::stop_token& stop) = 0;
};

}  // namespace galley::model
