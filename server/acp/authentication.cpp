#include "acp/authentication.hpp"

#include <chrono>
#include <filesystem>

#include "base/countdown.hpp"
#include "galley/protocol/rpc.hpp"
#include "session/choices.hpp"

namespace galley::acp {
namespace {

/// A port with no server refuses at once, so a search that takes longer has met a slow server.
constexpr std::chrono::seconds model_search_limit(2);

std::string own_program() {
  std::error_code unknown;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", unknown);
  return unknown ? "galley" : path;
}

}  // namespace

std::optional<TerminalAuth> set_up_method_for(const ClientInfo& client) {
  if (client.is_extended || !(client.has_terminal_auth || client.has_meta_terminal_auth))
    return std::nullopt;
  return TerminalAuth{.id = "setup",
                      .name = "Set up a model",
                      .description = "Enter an API key or a server, or choose a local model",
                      .further_args = std::vector<std::string>{"--setup"},
                      .program = own_program(),
                      .args = std::vector<std::string>{"setup"}};
}

void require_some_model(const config::Config& config) {
  if (session::names_some_model(config)) return;
  std::stop_source search;
  Countdown time_limit([&] { search.request_stop(); });
  time_limit.start(model_search_limit);
  try {
    session::check_choice(config, "default", false, search.get_token());
  } catch (const model::Unavailable& failure) {
    if (!search.stop_requested()) throw rpc::Error(rpc::Code::auth_required, failure.cause());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first prompt reports it.
  }
}

}  // namespace galley::acp
