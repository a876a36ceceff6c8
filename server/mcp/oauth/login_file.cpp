#include "mcp/oauth/login_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/countdown.hpp"
#include "base/synchronized.hpp"
#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "mcp/oauth/pkce.hpp"

namespace galley::mcp::oauth {

// NOLINTBEGIN(misc-const-correctness): the variable is the library's.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClientIdentity, id, secret, auth_method)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Login, id, issuer, resource, token_endpoint,
                                                revocation_endpoint, client, access_token,
                                                refresh_token, renew_at, scopes, wanted_scopes,
                                                resource_metadata)
// NOLINTEND(misc-const-correctness)

namespace {

constexpr auto lock_pause = std::chrono::milliseconds(20);

const std::string& logins_folder() {
  static const std::string folder =
      sandbox::join(sandbox::UserFolders::from_environment().galley_state, "mcp-logins");
  return folder;
}

void make_logins_folder() {
  const std::filesystem::path folder = logins_folder();
  std::filesystem::create_directories(folder.parent_path().parent_path());
  for (const std::filesystem::path& each : {folder.parent_path(), folder}) {
    if (::mkdir(each.c_str(), 0700) != 0 && errno != EEXIST)
      throw_errno("cannot create {}", each.native());
  }
}

std::string file_name_for(const config::McpServer& server) {
  return fmt::format("{}-{}.json", config::plain_name(server.name), s256(server.url));
}

using SecretsByFile = std::map<std::string, std::set<std::string>>;

/// A token that has been replaced may still be valid, and a server may still echo it.
Synchronized<SecretsByFile>& seen_secrets() {
  static Synchronized<SecretsByFile> seen;
  return seen;
}

void remember_secrets(const std::string& name, const Login& login) {
  seen_secrets().update([&](SecretsByFile& seen) {
    seen[name].insert({login.access_token, login.refresh_token, login.client.secret});
    seen[name].erase("");
  });
}

}  // namespace

bool can_log_in(const config::McpServer& server) {
  const auto is_authorization = [](const auto& header) {
    return lower_case(header.first) == "authorization";
  };
  return !server.url.empty() && server.token_env.empty() &&
         std::ranges::none_of(server.headers, is_authorization);
}

Login read_login(const config::McpServer& server) {
  if (!can_log_in(server)) return {};
  const std::string name = file_name_for(server);
  const std::string path = sandbox::join(logins_folder(), name);
  const sandbox::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  try {
    auto login = nlohmann::json::parse(file.read()).get<Login>();
    remember_secrets(name, login);
    return login;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

secrets::Secrets login_secrets(const config::McpServer& server) {
  secrets::Secrets found;
  if (!can_log_in(server)) return found;
  read_login(server);
  seen_secrets().update([&](SecretsByFile& seen) {
    for (const std::string& value : seen[file_name_for(server)]) {
      found.push_back({"MCP_LOGIN", value});
    }
  });
  return found;
}

/// The lock is a file of its own, since each write replaces the login's file.
LoginLock::LoginLock(const config::McpServer& server, const std::stop_token& stop)
    : name_(file_name_for(server)) {
  make_logins_folder();
  const std::string path = sandbox::join(logins_folder(), name_ + ".lock");
  lock_ = sandbox::Fd(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock_) throw_errno("cannot open {}", path);
  while (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw_errno("cannot lock {}", path);
    if (!sleep_for(lock_pause, stop)) throw Error("Another process is still using the login.");
  }
}

/// Closing would not be enough while a child that has just been forked shares the descriptor.
LoginLock::~LoginLock() {
  ::flock(lock_.get(), LOCK_UN);
}

void LoginLock::write(const Login& login) const {
  remember_secrets(name_, login);
  const std::string text =
      nlohmann::json(login).dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
  sandbox::Tree(logins_folder())
      .write_file(name_, [&](const sandbox::Fd& file) { file.write(text); },
                  {.mode = 0600, .temporary = name_ + ".new", .durable = true});
}

void LoginLock::remove() const {
  sandbox::Tree(logins_folder()).remove(name_);
}

}  // namespace galley::mcp::oauth
