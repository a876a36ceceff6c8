#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Which hosts and addresses a sandbox may reach, as pure functions.
namespace galley::sandbox {

using Port = std::uint16_t;

enum class AddressClass : std::uint8_t { is_public, is_private, loopback, link_local, reserved };

/// Returns nothing if the text is not an IP address. IPv4 embedded in IPv6 is classed as IPv4.
std::optional<AddressClass> classify_address(const std::string& text);

struct Destination {
  /// The host is in lower case, with no brackets or trailing dot. An address is in canonical form.
  std::string host;
  /// The port is 0 if none was given.
  Port port = 0;

  /// Parses `host`, `host:port`, `[v6]:port` or a bare IPv6 address, and throws for anything else.
  static Destination parse(std::string_view text);
  std::string text() const;
  /// Like `text`, but without port 80 or 443. A loopback address keeps its port, since approving
  /// the bare address would open every port of this machine.
  std::string short_text() const;
  /// Whether the host is a usual name for the loopback, which in a sandbox is the sandbox's own.
  bool is_localhost() const;
  bool is_loopback() const;
  bool operator==(const Destination&) const = default;
};

/// `example.com` is that host alone, and `*.example.com` every host below it.
struct HostPattern {
  Destination base;
  bool is_wildcard = false;
  /// The model asked for this host, so unlike one that the user listed it may not be a loopback.
  bool is_requested = false;
  /// This is set for an SSH server, since the user's own `ssh` ignores `https_proxy` too.
  bool skips_users_proxy = false;

  static HostPattern parse(std::string_view text);
  std::string text() const;
  bool matches(const Destination& destination) const;
};

/// The hosts that only a proxy login opens, by that login as Basic authentication encodes it.
using HostsByLogin = std::map<std::string, std::vector<HostPattern>>;

/// The hosts, ports and paths outside the draft that commands are allowed to use.
struct Reach {
  std::vector<HostPattern> hosts;
  /// These ports of this machine appear on the sandbox's loopback.
  std::vector<Port> ports;
  /// Commands write these real paths directly, with no review and no undo.
  std::vector<std::string> writable;
  /// Commands read these real paths, besides the system, their tools and the draft.
  std::vector<std::string> readable;

  void add(const Reach& more);
};

/// The value of the `sandbox.network` setting, from the strictest to the loosest.
enum class Openness : std::uint8_t { closed, public_web, open };

/// The classes of address that a destination may resolve to. Each value includes those before it.
enum class Permit : std::uint8_t { none, public_only, remote, local_too, any };

Permit permit_for(const Destination& destination, Openness openness, const Reach& reach);
bool permits(Permit permit, AddressClass address);

}  // namespace galley::sandbox
