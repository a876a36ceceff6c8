#include "ssh/agent.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <future>

#include "galley/sandbox/error.hpp"
#include "ssh/agent_protocol.hpp"
#include "ssh/openssh.hpp"

namespace galley::sandbox::ssh {
namespace {

constexpr size_t agent_connection_limit = 32;
constexpr std::uint8_t userauth_request = 50;

/// One of the user's keys, which is either in an agent or in a file.
struct Identity {
  std::string key;
  std::string name;
  /// This is empty for a file, whose path is then `name`.
  std::string agent_socket;
};

/// A `session-bind@openssh.com` message, in which a host has signed the id of an SSH session.
struct Binding {
  std::string message;
  std::string host_key;
  std::string session_id;
};

/// The data that a client signs to log in (RFC 4252, section 7).
struct LoginData {
  std::string session_id;
  std::string account;

  static LoginData parse(const std::string& data) {
    // This starts the data of `ssh-keygen -Y sign`, with which git signs commits.
    if (data.starts_with("SSHSIG")) throw Error("keys sign only logins, not commits or files");
    FieldReader fields(data);
    LoginData login{.session_id = fields.string()};
    const bool is_login = fields.byte() == userauth_request;
    login.account = fields.string();
    if (!is_login || fields.string() != "ssh-connection") throw Error("keys sign only logins");
    return login;
  }
};

class AgentConnection {
 public:
  AgentConnection(const AgentSources& sources, AccessRequests& requests, std::stop_token stop)
      : sources_(sources), requests_(requests), stop_(std::move(stop)) {}

  void serve(const Fd& client) {
    while (const auto request = receive_message(client, stop_)) {
      std::string reply = encode(Message::failure);
      try {
        reply = answer(*request);
      } catch (const std::exception& failure) {
        if (!stop_.stop_requested()) requests_.report_ssh_failure(failure.what());
      }
      if (!send_message(client, reply)) return;
    }
  }

 private:
  std::string answer(const std::string& request) {
    if (has_type(request, Message::request_identities)) return list();
    if (has_type(request, Message::sign_request)) return sign(request);
    const bool is_bound = has_type(request, Message::extension) && bind(request);
    return encode(is_bound ? Message::success : Message::failure);
  }

  bool bind(const std::string& request) {
    FieldReader fields(std::string_view(request).substr(1));
    if (fields.string() != "session-bind@openssh.com") return false;
    Binding binding{.message = request, .host_key = fields.string(), .session_id = fields.string()};
    fields.string();
    is_forwarded_ = is_forwarded_ || fields.byte() != 0;
    binding_ = std::move(binding);
    return true;
  }

  void add_identities_of(const std::string& socket, std::vector<Identity>& identities) const {
    const std::string reply =
        ask_agent(socket, binding_.message, encode(Message::request_identities), stop_);
    if (!has_type(reply, Message::identities_answer)) return;
    FieldReader fields(std::string_view(reply).substr(1));
    for (std::uint32_t left = fields.number(); left > 0; --left) {
      identities.push_back(
          {.key = fields.string(), .name = fields.string(), .agent_socket = socket});
    }
  }

  /// Agents come first, since they have unlocked their keys already.
  std::vector<Identity> identities() const {
    std::vector<Identity> found;
    for (const std::string& socket : sources_.agent_sockets) {
      add_identities_of(socket, found);
    }
    for (const auto& [path, public_key] : sources_.key_files) {
      if (auto key = decode_public_key(public_key)) found.push_back({*std::move(key), path});
    }
    std::vector<Identity> unique;
    for (Identity& identity : found) {
      if (std::ranges::count(unique, identity.key, &Identity::key) == 0)
        unique.push_back(std::move(identity));
    }
    return unique;
  }

  std::string list() const {
    const std::vector<Identity> all = identities();
    std::string reply = encode(Message::identities_answer) + encode_number(all.size());
    for (const Identity& identity : all) {
      reply += encode_string(identity.key) + encode_string(identity.name);
    }
    return reply;
  }

  std::string sign(const std::string& request) const {
    if (is_forwarded_) throw Error("the agent cannot be forwarded to another host");
    FieldReader fields(std::string_view(request).substr(1));
    const std::vector<Identity> all = identities();
    const auto identity = std::ranges::find(all, fields.string(), &Identity::key);
    if (identity == all.end()) return encode(Message::failure);
    const LoginData data = LoginData::parse(fields.string());

    const PrivateAgent helper(sources_.environment);
    SshLogin login{.key = identity->name,
                   .key_fingerprint = fingerprint_of(identity->key, sources_.environment),
                   .account = data.account};
    if (is_bound_to(data, helper)) identify_host(login);
    const SshServer* server = server_for(login, *identity);
    if (server == nullptr) require_approval(login);

    const bool is_file = identity->agent_socket.empty();
    if (is_file) helper.add(identity->name, stop_);
    const std::string& signer = is_file ? helper.socket() : identity->agent_socket;
    std::string reply = ask_agent(signer, binding_.message, request, stop_);
    if (!has_type(reply, Message::sign_response))
      throw Error("ssh-agent would not sign with the key {}", identity->name);
    if (server != nullptr) requests_.report_server_login(server->name);
    return reply;
  }

  /// Returns the server that lets this login go unasked, if any. Throws if the key is another's.
  const SshServer* server_for(const SshLogin& login, const Identity& identity) const {
    const SshServer* owner = nullptr;
    for (const SshServer& server : sources_.servers->servers()) {
      const bool is_its_key = server.has_own_key && is_key_in(server.key_files.front(), identity);
      if (is_its_key) owner = &server;
      if (server.has_own_key && !is_its_key) continue;
      if (login.account != server.account || !is_known_as(server.known_as, login)) continue;
      if (sources_.servers->begin_login(server.grant)) return &server;
      throw Error("this command may no longer use the server {}", server.name);
    }
    if (owner == nullptr) return nullptr;
    throw Error("the key {} signs only for {}, as \"{}\" and with the host key in known_hosts",
                identity.name, owner->name, owner->account);
  }

  bool is_key_in(const std::string& path, const Identity& identity) const {
    const auto file = std::ranges::find(sources_.key_files, path, &KeyFile::path);
    return file != sources_.key_files.end() && decode_public_key(file->public_key) == identity.key;
  }

  bool is_known_as(const std::string& host, const SshLogin& login) const {
    const auto lists_it = [&](const std::string& file) {
      return is_known_host(host, login.host_fingerprint, file, sources_.environment);
    };
    return !login.host_fingerprint.empty() &&
           std::ranges::any_of(sources_.known_hosts_files, lists_it);
  }

  /// OpenSSH's agent checks the host's signature. The user's own may be one that does not.
  bool is_bound_to(const LoginData& data, const PrivateAgent& helper) const {
    return !binding_.message.empty() && binding_.session_id == data.session_id &&
           has_type(ask_agent(helper.socket(), "", binding_.message, stop_), Message::success);
  }

  void identify_host(SshLogin& login) const {
    login.host_fingerprint = fingerprint_of(binding_.host_key, sources_.environment);
    for (const std::string& host : sources_.claimed_hosts()) {
      if (!is_known_as(host, login)) continue;
      login.host = host;
      return;
    }
  }

  void require_approval(const SshLogin& login) const {
    using State = AccessRequests::State;
    const AccessRequests::Ticket ticket = requests_.submit(login);
    while (*ticket == State::waiting && !stop_.stop_requested()) {
      std::this_thread::sleep_for(AccessRequests::poll_interval);
    }
    if (*ticket == State::refused) throw Error("the user refused the key {}", login.key);
    if (*ticket == State::allowed) return;
    throw Error(
        "the key {} needs the user's approval, and they could not be asked. Only an agent's "
        "command in the foreground asks, in ask, draft or bypass mode",
        login.key);
  }

  const AgentSources& sources_;
  AccessRequests& requests_;
  std::stop_token stop_;
  Binding binding_;
  bool is_forwarded_ = false;
};

}  // namespace

Agent::Agent(Fd listener, AgentSources sources, AccessRequests& requests)
    : listener_(std::move(listener)), sources_(std::move(sources)), requests_(requests) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      accept_until(stop);
    } catch (const std::exception& failure) {
      requests_.report_ssh_failure(failure.what());
      // Clients then fail at once, and do not wait for an answer.
      listener_ = Fd();
    }
  });
}

void Agent::accept_until(const std::stop_token& stop) const {
  const auto serve = [this, stop](Fd accepted) {
    // A future keeps its arguments, and the client must see the end before that is collected.
    const Fd client = std::move(accepted);
    AgentConnection(sources_, requests_, stop).serve(client);
  };
  const auto has_ended = [](const std::future<void>& connection) {
    return connection.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  std::vector<std::future<void>> connections;
  while (wait_until_readable(listener_, stop)) {
    std::erase_if(connections, has_ended);
    // Over the limit, connections wait in the kernel's queue.
    const bool has_room = connections.size() < agent_connection_limit;
    Fd client = Fd::closing_on_exec(has_room ? ::accept(listener_.get(), nullptr, nullptr) : -1);
    if (!client) {
      std::this_thread::sleep_for(AccessRequests::poll_interval);
      continue;
    }
    connections.push_back(std::async(std::launch::async, serve, std::move(client)));
  }
}

}  // namespace galley::sandbox::ssh
