#include "model/endpoint/key_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "base/stoppable_mutex.hpp"
#include "base/text.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "model/endpoint/endpoint.hpp"
#include "model/model.hpp"
#include "process/program.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::model {
namespace {

constexpr size_t printed_key_limit = size_t{16} * 1024;

struct PrintedKey {
  std::string key;
  /// Unlike the steady clock, this one goes on while a laptop sleeps.
  std::chrono::system_clock::time_point printed_at;
};

Unavailable command_failure(const config::Model& model, const std::string& fault) {
  return {fmt::format("{} {}", model.api_key_source, fault),
          "The command that prints the API key " + fault};
}

/// The command runs in the home folder, since the agent can change what a project's scripts do.
std::string run_key_command(const config::Model& model, const std::stop_token& stop) {
  process::HostLauncher launcher(sandbox::current_environment());
  const sandbox::Command command{.arguments = {"/bin/sh", "-c", model.api_key_command},
                                 .folder = sandbox::UserFolders::from_environment().home};
  process::ProgramResult result;
  try {
    result = process::run_program(launcher, command, "", stop, printed_key_limit);
  } catch (const Error& failure) {
    throw command_failure(model, fmt::format("failed: {}", failure.what()));
  }
  std::string key(trim(without_bom(result.output)));
  if (result.status != 0) {
    const secrets::Masker masker(secrets::Secrets{{"API_KEY", key}});
    result.errors = masker.mask(result.errors);
    throw command_failure(model, "failed: " + result.error_text());
  }
  const auto is_visible = [](unsigned char byte) { return byte > ' ' && byte <= '~'; };
  if (key.empty() || result.output.size() == printed_key_limit ||
      !std::ranges::all_of(key, is_visible))
    throw command_failure(model, "must print the key and nothing else, on one line.");
  return key;
}

/// A key that another session has got since `refused` was printed is good enough.
void take_printed_key(config::Model& model, const std::string& refused,
                      const std::stop_token& stop) {
  static StoppableMutex mutex;
  static std::map<std::string, PrintedKey> keys_by_command;
  try {
    const StoppableMutex::Lock lock(mutex, StoppableMutex::Sharing::exclusive, stop);
    PrintedKey& printed = keys_by_command[model.api_key_command];
    const auto now = std::chrono::system_clock::now();
    if (printed.key.empty() || printed.key == refused ||
        now - printed.printed_at >= model.api_key_lifetime)
      printed = PrintedKey{run_key_command(model, stop), now};
    model.api_key = printed.key;
  } catch (const std::runtime_error&) {
    if (!stop.stop_requested()) throw;
  }
}

}  // namespace

void prepare_credentials(config::Model& model, const std::stop_token& stop) {
  if (!model.api_key_command.empty()) take_printed_key(model, "", stop);
  secrets::add_to_open_workspaces(credentials_of(model));
}

bool renew_refused_key(config::Model& model, const http::Response& failure,
                       const std::stop_token& stop) {
  const bool is_refusal = failure.status == 401 || failure.status == 403;
  if (!is_refusal || model.api_key_command.empty()) return false;
  const std::string refused = model.api_key;
  take_printed_key(model, refused, stop);
  secrets::add_to_open_workspaces(credentials_of(model));
  return model.api_key != refused;
}

}  // namespace galley::model
