#pragma once

#include <chrono>
#include <functional>

#include "galley/protocol/acp.hpp"
#include "galley/protocol/rpc.hpp"

/// The client's side of Agent Client Protocol v1, for driving another agent.
namespace galley::acp::client {

struct Capabilities {
  bool loads_sessions = false;
  bool resumes_sessions = false;
  bool takes_images = false;
  bool takes_more_folders = false;
};

/// One of the agent's settings. Older agents have a method of their own for modes and for models.
struct Option {
  enum class Method : std::uint8_t { set_config_option, set_mode, set_model };

  ConfigOption shown;
  Method method = Method::set_config_option;
};

struct OpenedSession {
  std::string id;
  std::vector<Option> options;
};

struct Text {
  std::string text;
  bool is_thought = false;
};

/// A new call, or an update of one. A field that is unset or empty keeps its value.
struct CallUpdate {
  std::string id;
  std::string title;
  std::optional<ToolKind> kind;
  std::optional<ToolStatus> status;
  /// All the text of its content, which replaces what came before.
  std::optional<std::string> text;
  /// Output that follows what came before.
  std::string more_output;
  std::vector<Diff> diffs;
  std::vector<std::string> paths;
  /// The call's arguments as JSON, and the command and the address in them.
  std::string input;
  std::string command;
  std::string url;
};

struct OptionsUpdate {
  std::vector<Option> options;
};

using Update = std::variant<Text, CallUpdate, PlanUpdate, UsageUpdate, ModeUpdate, OptionsUpdate,
                            CommandsUpdate>;

/// The agent waits until `answer` is called, from any thread.
struct PermissionRequest {
  /// No answer is offered that lasts, such as "always allow", since the agent would then stop
  /// asking.
  enum class Answer : std::uint8_t { allow_once, reject_once, cancelled };

  CallUpdate call;
  bool can_allow_once = false;
  std::function<void(Answer)> answer;
};

struct FormField {
  enum class Type : std::uint8_t { text, number, integer, boolean, list };

  std::string key;
  std::string label;
  Type type = Type::text;
  bool is_required = false;
  std::vector<Choice> choices;
};

/// The agent asks the user to fill in a form, and waits until `answer` is called.
struct FormRequest {
  /// By key. A boolean is "true" or "false", and only a list has several values.
  using Values = std::map<std::string, std::vector<std::string>>;

  std::string message;
  std::vector<FormField> fields;
  /// No values decline the form.
  std::function<void(const std::optional<Values>&)> answer;
};

struct PromptResult {
  StopReason reason = StopReason::end_turn;
  /// The turn's tokens, if the agent tells them. `input` includes `cached`.
  std::int64_t input = 0;
  std::int64_t cached = 0;
  std::int64_t output = 0;
};

/// The agent has left or has taken too long, or the caller has stopped waiting.
class NoAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The thread that runs `Connection::serve` calls these, before it reads the next message.
struct Listener {
  std::function<void(Update)> on_update;
  std::function<void(PermissionRequest)> on_permission;
  std::function<void(FormRequest)> on_form;
  /// A line was no message. `fault` is empty if it does not even look like one.
  std::function<void(std::string_view line, std::string_view fault)> on_stray_line;
  std::function<std::string(std::string_view)> repair;
};

struct Deadline {
  std::stop_token stop;
  std::chrono::seconds timeout = std::chrono::years(1);
};

/// A connection to an agent with one session. It offers neither files nor terminals. One thread
/// calls `serve`, and any may call the rest, which throw `rpc::Error` or `NoAnswer`.
class Connection {
 public:
  /// Borrows the socket.
  explicit Connection(int socket) : rpc_(socket, socket) {}

  /// Returns when the input ends.
  void serve(const Listener& listener);

  Capabilities initialize(const std::string& client_version, const Deadline& deadline);
  /// Sends no MCP servers.
  OpenedSession open(const OpenSession& wanted, const Deadline& deadline);
  /// Returns all the config options, or none if the agent does not list them.
  std::vector<Option> set_option(const std::string& session_id, const Option& option,
                                 const std::string& value, const Deadline& deadline);
  PromptResult prompt(const std::string& session_id, const std::string& text,
                      const std::vector<ImageBlock>& images, const std::stop_token& stop);
  /// Gives up at once if the agent is not reading.
  void cancel(const std::string& session_id);

 private:
  Json request(std::string_view method, Json params, const Deadline& deadline);

  rpc::Connection rpc_;
};

}  // namespace galley::acp::client
