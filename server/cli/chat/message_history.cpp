#include "cli/chat/message_history.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "galley/protocol/json.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "secrets/typed_secrets.hpp"

namespace galley::cli {
namespace {

constexpr size_t history_limit = 1000;
constexpr size_t remembered_message_limit = size_t{16} << 10U;

/// Each line of the file is a JSON string.
std::string history_line(const std::string& message) {
  return dump_json(Json(message)) + "\n";
}

}  // namespace

MessageHistory::MessageHistory(const std::string& folder)
    : path_(sandbox::UserFolders::from_environment().galley_state + "/history/" +
            sandbox::stable_digest(folder)) {}

std::vector<std::string> MessageHistory::load() const {
  std::vector<std::string> messages;
  try {
    const sandbox::Tree folder{std::string(sandbox::parent_of(path_))};
    const std::string_view name = sandbox::name_of(path_);
    const std::vector<std::string> lines = split(folder.open_file(name).read(), '\n');
    for (const std::string& line : lines) {
      const Json entry = Json::parse(line, nullptr, false);
      if (!entry.is_string()) continue;
      std::erase(messages, entry.get_ref<const std::string&>());
      messages.push_back(entry.get<std::string>());
      if (messages.size() > history_limit) messages.erase(messages.begin());
    }
    if (lines.size() < 2 * history_limit) return messages;
    folder.write_file(name, [&](const sandbox::Fd& file) {
      for (const std::string& message : messages) {
        file.write(history_line(message));
      }
    });
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
  }
  return messages;
}

void MessageHistory::add(const std::string& message, const secrets::KnownSecrets& secrets) const {
  if (message.starts_with(' ') || message.size() > remembered_message_limit ||
      secrets::seems_to_hold_secret(message, secrets))
    return;
  ::mkdir(std::string(sandbox::parent_of(path_)).c_str(), 0700);
  const sandbox::Fd file(
      ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600));
  // One write keeps the line whole, although other conversations add theirs.
  const std::string line = history_line(message);
  std::ignore = ::write(file.get(), line.data(), line.size());
}

}  // namespace galley::cli
