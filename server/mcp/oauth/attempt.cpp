#include "mcp/oauth/attempt.hpp"

#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/oauth/pkce.hpp"
#include "mcp/oauth/registration.hpp"
#include "mcp/oauth/tokens.hpp"

namespace galley::mcp::oauth {
namespace {

constexpr auto attempt_time_limit = std::chrono::minutes(10);
constexpr const char* offline_access = "offline_access";

/// A further login keeps the scopes of the last, since a server names only those that it lacks.
Scopes scopes_to_ask(const config::McpServer& server, const Discovery& found, Login earlier) {
  Scopes scopes(server.oauth.scopes.begin(), server.oauth.scopes.end());
  if (scopes.empty()) scopes = found.scopes;
  scopes.merge(earlier.wanted_scopes);
  if (earlier.issuer == found.authority.issuer) scopes.merge(earlier.scopes);
  // Alone, this scope would take the place of the server's default ones.
  if (!scopes.empty() && found.authority.scopes.contains(offline_access))
    scopes.insert(offline_access);
  return scopes;
}

/// The browser's launcher may be a careless script, so quotes, `$` and the like are encoded.
std::string with_query(const std::string& endpoint, const Fields& fields) {
  const char separator = endpoint.find('?') == std::string::npos ? '?' : '&';
  return url_encoded(endpoint, ":/?&=%[]+,@") + separator + encode_fields(fields);
}

}  // namespace

void require_login_support(const config::McpServer& server) {
  if (server.url.empty() && !server.fault.empty())
    throw Error("{} cannot be used: {}", server.name, visible_line(server.fault));
  if (server.url.empty()) throw Error("{} is a program, so it has no login.", server.name);
  if (!can_log_in(server)) {
    throw Error("{} gets its token from token_env or headers. Remove that to use a login.",
                server.name);
  }
}

Attempt::Attempt(config::McpServer server, const std::stop_token& stop)
    : server_(std::move(server)),
      state_(random_secret()),
      verifier_(random_secret()),
      listener_(server_.oauth.redirect_url),
      time_limit_([this] { end("The login was not finished within 10 minutes."); }) {
  require_login_support(server_);
  prepare(stop);
  time_limit_.start(attempt_time_limit);
  thread_ = std::jthread([this] { serve_browser(); });
}

Attempt::~Attempt() {
  ended_.request_stop();
}

void Attempt::prepare(const std::stop_token& stop) {
  const Login earlier = read_login(server_);
  const Discovery found = discover(server_, earlier.resource_metadata, stop);
  authority_ = found.authority;
  login_.issuer = authority_.issuer;
  login_.resource = found.resource;
  login_.resource_metadata = earlier.resource_metadata;
  login_.token_endpoint = authority_.token_endpoint;
  login_.revocation_endpoint = authority_.revocation_endpoint;
  login_.scopes = scopes_to_ask(server_, found, earlier);
  login_.client = identify_client(server_, authority_, listener_.url(), login_.scopes, stop);
  // OpenID Connect ignores offline_access without this prompt.
  const Fields request = {{"prompt", login_.scopes.contains(offline_access) ? "consent" : ""},
                          {"response_type", "code"},
                          {"client_id", login_.client.id},
                          {"redirect_uri", listener_.url()},
                          {"state", state_},
                          {"code_challenge", s256(verifier_)},
                          {"code_challenge_method", "S256"},
                          {"resource", login_.resource},
                          {"scope", join_scopes(login_.scopes)}};
  address_ = with_query(authority_.authorization_endpoint, request);
}

std::string Attempt::login_prompt() const {
  const std::string scopes = shown(join_scopes(login_.scopes));
  return fmt::format("Log in to {}{} at this address:", server_.name,
                     scopes.empty() ? "" : fmt::format(" (for {})", scopes));
}

void Attempt::serve_browser() {
  const auto answer = [this](const std::string& target) -> RedirectListener::Page {
    try {
      finish(target);
      wait({});
      return {true,
              fmt::format("Galley is logged in to {}. You can close this page.", server_.name)};
    } catch (const Error& failure) {
      return {false, failure.what()};
    }
  };
  try {
    listener_.serve(answer, ended());
  } catch (const std::exception& failure) {
    end(failure.what());
  }
}

void Attempt::finish(std::string_view redirect) {
  Fields answer = query_of(trim(redirect));
  if (answer["state"] != state_ || (answer["code"].empty() && answer["error"].empty())) {
    throw Error("That is not the address that this login ends at, which starts with {}?",
                listener_.url());
  }
  const std::lock_guard lock(redeeming_);
  try {
    if (!ended_.stop_requested()) redeem(answer);
    end(ended_.stop_requested() ? "The login was stopped." : "");
  } catch (const std::exception& failure) {
    end(failure.what());
  }
}

void Attempt::redeem(Fields& answer) {
  // Neither the code nor the error of another server may be used (RFC 9207).
  if (answer.contains("iss") ? answer["iss"] != authority_.issuer : authority_.names_itself)
    throw Error("The answer does not come from {}, so it is not used.", shown(authority_.issuer));
  if (!answer["error"].empty()) {
    const std::string& description = answer["error_description"];
    throw Error("The login was refused: {}{}.", shown(answer["error"]),
                description.empty() ? "" : fmt::format(" ({})", shown(description)));
  }
  const Fields grant = {{"grant_type", "authorization_code"},
                        {"code", answer["code"]},
                        {"code_verifier", verifier_},
                        {"redirect_uri", listener_.url()}};
  redeem_code(server_, login_, grant, ended());
}

/// Only the first ending counts.
void Attempt::end(std::string failure) {
  {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
  }
  changed_.notify_all();
  ended_.request_stop();
}

bool Attempt::wait(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return failure_.has_value(); });
  if (failure_ && !failure_->empty()) throw Error("{}", *failure_);
  return failure_.has_value();
}

}  // namespace galley::mcp::oauth
