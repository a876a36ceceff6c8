#pragma once

#include <memory>
#include <optional>

#include "config/config.hpp"
#include "galley/protocol/json.hpp"
#include "http/event_stream.hpp"
#include "model/model.hpp"
#include "model/probe.hpp"
#include "model/quirks.hpp"

/// What the APIs have in common. Each has a file of its own.
namespace galley::model {

/// All that one request is made of.
struct Prompt {
  const config::Model& model;
  const Traits& traits;
  const Quirks& quirks;
  /// Each echo in it is this server's own.
  const std::vector<Message>& history;
  const std::vector<ToolSpec>& tools;
};

/// An event that reports an error. `what` is the whole event.
class ReportedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Builds a reply from the events of a stream.
class ReplyReader {
 public:
  explicit ReplyReader(Listener& listener) : listener_(listener) {}
  virtual ~ReplyReader() = default;

  /// Throws `ReportedError`, or another error for an event that makes no sense.
  virtual void take(const std::string& event) = 0;

  /// Nothing more will come.
  bool is_done() const { return is_done_; }
  bool is_whole() const { return is_done_ || finish_.has_value(); }
  /// A reply that is not whole counts as stopped.
  Reply finish() &&;

 protected:
  /// What the server wants back with this reply. Empty for nothing.
  virtual std::string echo() const = 0;

  void say(const std::string& text);
  void think(const std::string& text);
  /// Returns its position in `reply_.calls`.
  size_t add_call(ToolCall call);
  /// Throws once the reply is too large.
  void count(size_t bytes);

  Reply reply_;
  std::optional<Finish> finish_;
  bool is_done_ = false;

 private:
  Listener& listener_;
  size_t size_ = 0;
};

struct Wire {
  /// Names the API in messages, and in an echo's source.
  std::string_view title;
  std::string (*url)(const std::string& base_url);
  std::string (*request)(const Prompt& prompt);
  std::unique_ptr<ReplyReader> (*reader)(Listener& listener);
  http::Framing framing = http::Framing::server_sent;
  /// Its echoes repeat the reply's text, so they are void once that is altered.
  bool echoes_text = false;
};

extern const Wire chat_wire;
extern const Wire responses_wire;
extern const Wire anthropic_wire;
extern const Wire ollama_wire;

template <typename Reader>
std::unique_ptr<ReplyReader> make_reader(Listener& listener) {
  return std::make_unique<Reader>(listener);
}

/// A tool's name, description and schema, as the members of a JSON object. The schema stays as it
/// was written, since a local server makes the model write the arguments in that order.
std::string tool_members(const ToolSpec& tool, std::string_view schema_key);
/// The same as a whole tool, in the form of Chat Completions.
std::string function_tool(const ToolSpec& tool);

/// The history comes last, so that each request begins with the bytes of the one before.
std::string request_text(const Json& settings, const std::vector<ToolSpec>& tools,
                         std::string (*encode_tool)(const ToolSpec&), std::string_view history_key,
                         const Json& history);

/// Servers reject a history that holds arguments which are not a JSON object.
Json object_from(std::string_view arguments);
/// Some servers send an object where its text belongs.
std::string arguments_in(const Json& object, std::string_view key);
/// The arguments as they are if they are a JSON object, and else an empty one.
std::string valid_arguments(const std::string& arguments);
std::string data_url(const Image& image);

}  // namespace galley::model
