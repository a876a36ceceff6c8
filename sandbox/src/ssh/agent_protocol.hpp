#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "galley/sandbox/fd.hpp"

/// The messages of an SSH agent (draft-ietf-sshm-ssh-agent, and OpenSSH's PROTOCOL.agent).
namespace galley::sandbox::ssh {

enum class Message : std::uint8_t {
  failure = 5,
  success = 6,
  request_identities = 11,
  identities_answer = 12,
  sign_request = 13,
  sign_response = 14,
  extension = 27,
};

/// Reads the fields of a message in turn, and throws if it is cut short.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1).front()); }
  std::uint32_t number();
  std::string string() { return std::string(take(number())); }

 private:
  std::string_view take(size_t count);

  std::string_view rest_;
};

std::string encode(Message type);
std::string encode_number(size_t number);
std::string encode_string(std::string_view text);
bool has_type(std::string_view message, Message type);

/// Returns the key in a line of `authorized_keys` as messages have it, or nothing for other text.
std::optional<std::string> decode_public_key(const std::string& line);

/// Returns false on `stop`.
bool wait_until_readable(const Fd& socket, const std::stop_token& stop);
/// Returns nothing at the end of the stream, on `stop`, and for a message that is too long.
std::optional<std::string> receive_message(const Fd& socket, const std::stop_token& stop);
/// Returns false if the peer is gone or has stopped reading.
bool send_message(const Fd& socket, std::string_view message);

/// The result is invalid if nothing listens there.
Fd connect_to_agent(const std::string& path);
/// Listens on a new socket in an open folder, whose path is `path`.
Fd listen_in(const Fd& folder, const std::string& path, const std::string& name);

}  // namespace galley::sandbox::ssh
