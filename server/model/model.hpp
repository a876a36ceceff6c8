#pragma once

#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "galley/sandbox/error.hpp"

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
  /// The arguments are as the model wrote them, so they are not always JSON.
  std::string arguments;

  bool operator==(const ToolCall&) const = default;
};

enum class Role : std::uint8_t { system, user, assistant, tool };

struct Image {
  /// A media type, such as `image/png`.
  std::string type;
  std::string base64;

  bool operator==(const Image&) const = default;
};

/// Data that a provider wants sent back with its reply, such as signed reasoning. It is valid only
/// while the history before it is unchanged.
struct ProviderState {
  /// The API, address and model that made the data. No other is sent it.
  std::string source;
  std::string data;

  bool operator==(const ProviderState&) const = default;
};

/// Token counts, which are zero where the server does not say.
struct Usage {
  /// The whole request, cached or not.
  std::int64_t input = 0;
  std::int64_t cached = 0;
  std::int64_t output = 0;
  /// The part of `input` that was written to the cache.
  std::int64_t cache_written = 0;
  /// In US dollars. It covers `priced_tokens` of the tokens in and out, since a price may be
  /// unknown.
  double cost = 0;
  std::int64_t priced_tokens = 0;

  /// Adds `other`, or with a `sign` of -1 takes it away.
  void add(const Usage& other, int sign = 1) {
    input += sign * other.input;
    cached += sign * other.cached;
    output += sign * other.output;
    cache_written += sign * other.cache_written;
    cost += sign * other.cost;
    priced_tokens += sign * other.priced_tokens;
  }
  void set_cost(double dollars) {
    cost = dollars;
    priced_tokens = input + output;
  }
  bool has_cost() const { return priced_tokens > 0; }
  bool is_cost_partial() const { return has_cost() && priced_tokens < input + output; }
};

struct Message {
  Role role = Role::user;
  std::string text;
  /// The calls that an assistant's message makes.
  std::vector<ToolCall> calls;
  /// The call that a tool's message answers.
  std::string call_id;
  /// Only a user's or a tool's message has images, and only an assistant's has provider state.
  std::vector<Image> images;
  ProviderState provider_state;
  /// The call that a tool's message answers has failed.
  bool is_failure = false;

  bool operator==(const Message&) const = default;
};

/// `unknown` is for a reason that the server gives, but that Galley has not heard of.
enum class Finish : std::uint8_t { complete, out_of_tokens, refused, stopped, unknown };

struct Reply {
  std::string text;
  /// Empty unless the reply is complete: half a call must never run.
  std::vector<ToolCall> calls;
  Finish finish = Finish::complete;
  ProviderState provider_state;
  Usage usage;
  /// The server's own word for why the reply ended.
  std::string finish_reason;
  /// The token limit came while the model was writing calls, which were therefore dropped.
  bool has_cut_call = false;
};

/// Thrown when a request does not fit in the model's context.
class Overflow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown when a model cannot answer. Its message also has advice for a user in a terminal.
class Unavailable : public Error {
 public:
  Unavailable(std::string_view message, const std::string& cause, bool needs_set_up = true)
      : Error("{}", message), cause_(cause), needs_set_up_(needs_set_up) {}

  /// What went wrong, with no mention of variables, flags or configuration files.
  const char* cause() const { return cause_.what(); }
  /// Whether another key, address or model may help, as opposed to waiting.
  bool needs_set_up() const { return needs_set_up_; }

 private:
  /// Unlike a string, this can be copied without throwing.
  std::runtime_error cause_;
  bool needs_set_up_;
};

/// Thrown when a server refuses a request in a way that one of its messages could be the cause of.
/// A wrong setting can look just the same.
class Refused : public Unavailable {
 public:
  enum class Reason : std::uint8_t { unknown, image_count, size };

  Refused(const Unavailable& failure, Reason reason, const std::string& said)
      : Unavailable(failure), reason_(reason), said_(said) {}

  Reason reason() const { return reason_; }
  /// The server's own message.
  const char* said() const { return said_.what(); }

 private:
  Reason reason_;
  std::runtime_error said_;
};

/// Receives a reply as it streams, on the thread that asked for it.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_text(std::string_view text) = 0;
  virtual void on_thought(std::string_view text) = 0;
  /// The text and the thoughts of this reply so far are void, and it will start again.
  virtual void on_discard() {}
  /// A notice is from Galley, not from the model.
  virtual void on_notice(std::string_view text) = 0;
  /// Gives what to tell the user if the model stays silent from now on. It is repeated every few
  /// seconds while a reply streams, and is empty once the request has ended.
  virtual void on_waiting(std::string_view /*text*/) {}
};

/// A connection to one model. One thread at a time may call it.
class Model {
 public:
  virtual ~Model() = default;

  /// The name that the server knows the model by.
  virtual std::string name() const = 0;
  /// Returns tokens, or 0 if unknown. It may ask the server, and a later request may correct it.
  virtual std::int64_t context_size(const std::stop_token& stop) = 0;
  /// Streams one reply. Throws `Overflow`, or an `Error` such as `Unavailable` or `Refused`.
  virtual Reply complete(const std::vector<Message>& history, const std::vector<ToolSpec>& tools,
                         Listener& listener, const std::stop_token& stop) = 0;
  /// Returns what the server has counted, since the last call, for replies that `complete` did not
  /// return, such as one that broke off.
  virtual Usage take_failed_usage() { return {}; }
};

}  // namespace galley::model
