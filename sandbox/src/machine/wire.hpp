#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "galley/sandbox/environment.hpp"

/// What Galley and the executor say to each other. Both come from one build, so the format has no
/// versions. Galley does not trust the executor, since a command may have taken its machine over.
namespace galley::sandbox::wire {

/// With this argument, the executor only carries connections, and so needs no capabilities.
inline constexpr const char* relay_mode = "relay";

/// Names a stream, a command, a listener or a question.
using Id = std::uint64_t;
/// The executor counts from here for the streams that it opens, and Galley from 1.
inline constexpr Id first_executor_id = Id{1} << 62U;

/// Each comment lists a message's fields.
enum class Kind : std::uint8_t {
  // A `Multiplexer` handles these four itself.
  data,
  credit,
  end_of_data,
  refuse_data,

  // Galley sends these.
  start,    ///< A `Request`.
  kill,     ///< None.
  hang_up,  ///< None.
  resize,   ///< The bytes of a `winsize`.
  stop_listening,
  quit,

  // Galley asks these, and the executor sends an `answer` with the same id.
  listen,      ///< The port. The answer is 1 if that was free.
  dial,        ///< The port. The answer is 1 if the id is now a stream to it.
  ports,       ///< A command. The answer has its listening ports.
  open_paths,  ///< None. The answer has the open paths, then the written ones.
  usage,       ///< None. The answer has the fields of a `MachineUsage`.

  // The executor sends these.
  ready,
  answer,
  started,
  failed,    ///< Why the command could not start.
  exited,    ///< The status, whether it left processes, and the fields of an `Overrun`, if any.
  accepted,  ///< The listener's or the command's id. The message's own id is the new stream.
};

/// Encodes fields one after another.
class Writer {
 public:
  Writer& number(std::uint64_t value);
  Writer& text(std::string_view value);
  Writer& texts(const std::vector<std::string>& values);
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Decodes what a `Writer` has encoded. Each method throws if the bytes are too few.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t number();
  std::string text();
  std::vector<std::string> texts();
  bool is_at_end() const { return bytes_.empty(); }

 private:
  std::string_view take(std::uint64_t size);

  std::string_view bytes_;
};

inline constexpr size_t message_size_limit = size_t{16} << 20U;

struct Message {
  Kind kind = Kind::data;
  Id id = 0;
  std::string body;
};

/// A command's streams have the ids after its own, in this order.
enum class Slot : std::uint8_t { input = 1, output, errors, terminal, stops };
inline constexpr Id ids_per_command = 6;

constexpr Id stream_of(Id command, Slot slot) {
  return command + static_cast<Id>(slot);
}

/// What one of a command's three standard streams is.
enum class Stdio : std::uint8_t {
  nothing,
  /// A pipe, in the stream's own slot.
  pipe,
  /// The pipe of standard error.
  errors,
  terminal,
  /// A socket for both directions, in the slot of standard input.
  channel,
};

enum class MountKind : std::uint8_t {
  /// Shows a path of a share.
  show,
  /// Like `show`, unless the image has something there, or has that program elsewhere.
  show_if_absent,
  /// Covers a path that lies in an earlier mount with a path of a share.
  cover,
  /// Covers such a path with something empty that cannot be written.
  hide,
  /// Makes a link whose text is `source`, unless something is there.
  link,
  /// Like `link`, unless the image has that program elsewhere.
  link_if_absent,
};

constexpr bool needs_share(MountKind kind) {
  return kind < MountKind::hide;
}

struct Mount {
  MountKind kind = MountKind::show;
  std::string target;
  /// This is a share's number, and then a path in that share.
  std::string source;
};

/// Everything that the executor needs to start one command.
struct Request {
  std::vector<std::string> arguments;
  /// This argument is a program in a `bin` folder of this computer's system. One of the same name
  /// on the machine's PATH is preferred. It is beyond the last argument if there is none.
  std::uint64_t system_program = 0;
  std::string folder;
  /// These are added to the executor's own variables.
  Environment variables;
  /// These go before and after the machine's PATH, unless they are empty.
  std::string first_on_path;
  std::string last_on_path;
  std::vector<Mount> mounts;
  Stdio input = Stdio::nothing;
  Stdio output = Stdio::errors;
  Stdio errors = Stdio::pipe;
  /// These are the bytes of a `termios` and a `winsize`. They are empty without a terminal.
  std::string terminal_settings;
  std::string terminal_size;
  /// The command can connect to `agent_socket`.
  bool has_agent_socket = false;
  std::uint64_t cpu_seconds = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
  std::uint64_t cpus = 0;

  std::string encode() const;
  static Request decode(std::string_view bytes);
};

inline constexpr const char* agent_socket = "/.galley/agent";

}  // namespace galley::sandbox::wire
