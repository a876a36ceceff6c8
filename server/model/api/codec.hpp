#pragma once

#include <memory>
#include <optional>

#include "config/config.hpp"
#include "galley/protocol/json.hpp"
#include "http/event_stream.hpp"
#include "model/api/encoded_messages.hpp"
#include "model/api/quirks.hpp"
#include "model/model.hpp"

/// What the codecs of the model APIs have in common. Each codec has a file of its own.
namespace galley::model {

inline constexpr size_t call_limit = 256;

enum class Thinking : std::uint8_t { adaptive, budgeted, none };

/// What a server says of one model. Sizes are in tokens, and zero where it does not say.
struct ModelInfo {
  std::string name;
  std::int64_t context = 0;
  std::int64_t max_tokens = 0;
  Thinking thinking = Thinking::adaptive;
  bool calls_tools = true;
  bool is_loaded = false;
  bool sees_images = true;
  /// A server on this machine passes the model's requests on to a hosted service.
  bool is_forwarded = false;
  /// What the user should know before the first request. It points to a constant.
  std::string_view warning;
};

/// All that one request is made of. The history holds no other server's provider state.
struct Prompt {
  const config::Model& model;
  const ModelInfo& info;
  const Quirks& quirks;
  const std::vector<Message>& history;
  const std::vector<ToolSpec>& tools;
  EncodedMessages& encoded;
};

/// Thrown for an event that reports an error. `what` is the whole event.
class ReportedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Builds one reply from a stream's events, and passes its text to a listener as it comes.
class ReplyReader {
 public:
  explicit ReplyReader(Listener& listener) : listener_(listener) {}
  virtual ~ReplyReader() = default;

  /// Throws `ReportedError`, or another error for an event that makes no sense.
  virtual void take(const std::string& event) = 0;
  /// Whether the stream's last event has come.
  bool is_done() const { return is_done_; }
  bool is_whole() const { return is_done_ || finish_.has_value(); }
  /// What the server has counted so far, even if the reply has failed.
  const Usage& usage() const { return reply_.usage; }
  /// A reply that is not whole counts as stopped.
  Reply finish() &&;

 protected:
  /// Returns what the server wants sent back with this reply, which may be empty.
  virtual std::string provider_state() const = 0;

  void emit_text(const std::string& text);
  void emit_thought(const std::string& text);
  /// Returns the call's position in `reply_.calls`.
  size_t add_call(ToolCall call);
  /// Takes the reason for the reply's end, in the words of any API. Throws if that calls for
  /// another try.
  void take_finish_reason(const std::string& reason);
  /// Throws once the reply is too large.
  void count(size_t bytes);

  Reply reply_;
  std::optional<Finish> finish_;
  bool is_done_ = false;
  bool has_begun_call_ = false;

 private:
  Listener& listener_;
  size_t size_ = 0;
};

/// How one API encodes a request and decodes the reply.
struct ApiCodec {
  /// Names the API in messages, and in `ProviderState::source`.
  std::string_view title;
  std::string (*url)(const std::string& base_url);
  std::string (*request)(const Prompt& prompt);
  std::unique_ptr<ReplyReader> (*reader)(Listener& listener);
  http::Framing framing = http::Framing::server_sent;
  /// If the provider state repeats the reply's text, it must be dropped when that text is altered.
  bool state_repeats_text = false;
};

extern const ApiCodec chat_codec;
extern const ApiCodec responses_codec;
extern const ApiCodec anthropic_codec;
extern const ApiCodec ollama_codec;

template <typename Reader>
std::unique_ptr<ReplyReader> make_reader(Listener& listener) {
  return std::make_unique<Reader>(listener);
}

inline std::string without_v1(const std::string& base_url) {
  return base_url.substr(0, base_url.size() - (base_url.ends_with("/v1") ? 3 : 0));
}

/// Returns an id of a form that every server takes.
std::string new_call_id();
const char* role_name(Role role);
/// Returns null if the message has no provider state.
Json provider_state_of(const Message& message);
std::string data_url(const Image& image);

/// Encodes a tool's name, description and schema as the members of a JSON object. The schema keeps
/// its order, since a local server makes the model write the arguments in that order.
std::string tool_members(const ToolSpec& tool, std::string_view schema_key);
/// Encodes a whole tool in the form of Chat Completions.
std::string function_tool(const ToolSpec& tool);
/// Returns the JSON text of an array without its brackets.
std::string elements_of(const Json& array);
/// The history comes last, so that each request begins with the bytes of the one before. Each of
/// its texts has any number of elements, as `elements_of` gives them.
std::string request_text(const Json& settings, const std::vector<ToolSpec>& tools,
                         std::string (*encode_tool)(const ToolSpec&), std::string_view history_key,
                         const std::vector<std::string_view>& history);

/// Both give an empty object for arguments that are no JSON object, which servers would reject.
Json object_from(std::string_view arguments);
std::string valid_arguments(const std::string& arguments);
/// Reads a call's arguments as text, although some servers send them as an object.
std::string arguments_in(const Json& object, std::string_view key);

}  // namespace galley::model
