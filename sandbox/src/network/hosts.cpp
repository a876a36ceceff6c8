#include "galley/sandbox/hosts.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "ascii.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

using Bytes = std::array<unsigned char, 16>;

struct Range {
  const char* start;
  unsigned bits;
  AddressClass kind;
};

// Connecting to 0.0.0.0 or :: reaches this machine.
constexpr std::array<Range, 15> ipv4_ranges = {{
    {"0.0.0.0", 8, AddressClass::loopback},
    {"127.0.0.0", 8, AddressClass::loopback},
    {"169.254.0.0", 16, AddressClass::link_local},
    {"10.0.0.0", 8, AddressClass::is_private},
    {"100.64.0.0", 10, AddressClass::is_private},
    {"172.16.0.0", 12, AddressClass::is_private},
    {"192.168.0.0", 16, AddressClass::is_private},
    {"198.18.0.0", 15, AddressClass::is_private},
    {"192.0.0.0", 24, AddressClass::reserved},
    {"192.0.2.0", 24, AddressClass::reserved},
    {"192.88.99.0", 24, AddressClass::reserved},
    {"198.51.100.0", 24, AddressClass::reserved},
    {"203.0.113.0", 24, AddressClass::reserved},
    {"224.0.0.0", 3, AddressClass::reserved},
    {"0.0.0.0", 0, AddressClass::is_public},
}};

constexpr std::array<Range, 9> ipv6_ranges = {{
    {"::", 127, AddressClass::loopback},
    {"fe80::", 10, AddressClass::link_local},
    {"fc00::", 7, AddressClass::is_private},
    {"fec0::", 10, AddressClass::is_private},
    {"2001::", 23, AddressClass::reserved},
    {"2001:db8::", 32, AddressClass::reserved},
    {"3fff::", 20, AddressClass::reserved},
    {"2000::", 3, AddressClass::is_public},
    {"::", 0, AddressClass::reserved},
}};

bool is_in(const Bytes& address, int family, const char* start, unsigned bits) {
  Bytes first{};
  ::inet_pton(family, start, first.data());
  for (unsigned bit = 0; bit < bits; ++bit) {
    if (((address.at(bit / 8) ^ first.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

AddressClass look_up(const Bytes& address, int family, std::span<const Range> ranges) {
  const auto holds_it = [&](const Range& range) {
    return is_in(address, family, range.start, range.bits);
  };
  return std::ranges::find_if(ranges, holds_it)->kind;
}

AddressClass classify_ipv6(const Bytes& address) {
  const auto embedded_at = [&](int offset) {
    Bytes ipv4{};
    std::copy_n(address.begin() + offset, 4, ipv4.begin());
    return look_up(ipv4, AF_INET, ipv4_ranges);
  };
  if (is_in(address, AF_INET6, "::ffff:0:0", 96) || is_in(address, AF_INET6, "64:ff9b::", 96))
    return embedded_at(12);
  if (is_in(address, AF_INET6, "2002::", 16)) return embedded_at(2);
  return look_up(address, AF_INET6, ipv6_ranges);
}

/// Resolvers take `2130706433` and `0x7f.1` for addresses, so those must be known as such.
std::optional<std::string> usual_address(const std::string& text) {
  std::array<char, INET6_ADDRSTRLEN> usual{};
  in_addr ipv4{};
  in6_addr ipv6{};
  if (::inet_aton(text.c_str(), &ipv4) != 0)
    return ::inet_ntop(AF_INET, &ipv4, usual.data(), usual.size());
  if (::inet_pton(AF_INET6, text.c_str(), &ipv6) == 1)
    return ::inet_ntop(AF_INET6, &ipv6, usual.data(), usual.size());
  return std::nullopt;
}

std::string usual_host(std::string_view text) {
  std::string host = ascii_lower(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
  const bool is_plain =
      host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:") == std::string::npos;
  if (auto address = is_plain ? usual_address(host) : std::nullopt) return *std::move(address);
  // A number too large for an address is no name either, and no rule could hold it.
  const bool is_number = host.find_first_not_of("0123456789") == std::string::npos;
  if (!is_plain || is_number || host.size() > 253 || host.starts_with('.') || host.ends_with('.') ||
      host.find("..") != std::string::npos || host.find(':') != std::string::npos) {
    throw Error("is not a host such as example.com, *.example.com or 10.0.0.1:8080");
  }
  return host;
}

Port parse_port(std::string_view text) {
  Port port = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), port);
  if (parsed.ec != std::errc() || parsed.ptr != text.end() || port == 0) {
    throw Error("is not a host, or a host with a port from 1 to 65535");
  }
  return port;
}

Permit permit_by(const HostPattern& pattern) {
  const Destination& base = pattern.base;
  if (classify_address(base.host)) return Permit::any;
  // Whoever runs such a name's DNS could point it at this machine.
  const bool is_foreign = (pattern.is_wildcard || pattern.is_requested) && !base.is_localhost();
  return is_foreign ? Permit::remote : Permit::local_too;
}

}  // namespace

std::optional<AddressClass> classify_address(const std::string& text) {
  Bytes address{};
  if (::inet_pton(AF_INET, text.c_str(), address.data()) == 1)
    return look_up(address, AF_INET, ipv4_ranges);
  const std::string without_zone = text.substr(0, text.find('%'));
  if (::inet_pton(AF_INET6, without_zone.c_str(), address.data()) == 1)
    return classify_ipv6(address);
  return std::nullopt;
}

Destination Destination::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool is_bracketed = text.starts_with('[');
  const bool has_port =
      colon != std::string_view::npos &&
      (is_bracketed ? text.substr(0, colon).ends_with(']') : colon == text.find(':'));
  const Port port = has_port ? parse_port(text.substr(colon + 1)) : Port{0};
  std::string_view host = has_port ? text.substr(0, colon) : text;
  if (is_bracketed && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {usual_host(host), port};
}

std::string Destination::text() const {
  if (port == 0) return host;
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::string Destination::short_text() const {
  return (port == 80 || port == 443) && !is_loopback() ? host : text();
}

bool Destination::is_loopback() const {
  return is_localhost() || classify_address(host) == AddressClass::loopback;
}

bool Destination::is_localhost() const {
  return host == "localhost" || host == "127.0.0.1" || host == "::1" || host == "0.0.0.0";
}

HostPattern HostPattern::parse(std::string_view text) {
  // A resolver would take it for an address, but the user means a port.
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos)
    throw Error("is not a host. A port of this machine goes in sandbox.local_ports");
  const bool is_wildcard = text.starts_with("*.");
  HostPattern pattern{Destination::parse(text.substr(is_wildcard ? 2 : 0)), is_wildcard};
  if (is_wildcard && classify_address(pattern.base.host)) throw Error("has a * before an address");
  return pattern;
}

std::string HostPattern::text() const {
  return (is_wildcard ? "*." : "") + base.text();
}

bool HostPattern::matches(const Destination& destination) const {
  if (base.port != 0 && base.port != destination.port) return false;
  return is_wildcard ? destination.host.ends_with("." + base.host) : destination.host == base.host;
}

void Reach::add(const Reach& more) {
  hosts.insert(hosts.end(), more.hosts.begin(), more.hosts.end());
  ports.insert(ports.end(), more.ports.begin(), more.ports.end());
  writable.insert(writable.end(), more.writable.begin(), more.writable.end());
  readable.insert(readable.end(), more.readable.begin(), more.readable.end());
}

Permit permit_for(const Destination& destination, Openness openness, const Reach& reach) {
  if (openness == Openness::open) return Permit::any;
  const bool is_web = destination.port == 80 || destination.port == 443;
  Permit permit = openness == Openness::public_web && is_web ? Permit::public_only : Permit::none;
  if (destination.is_localhost() && std::ranges::count(reach.ports, destination.port) > 0)
    permit = Permit::local_too;
  for (const HostPattern& pattern : reach.hosts) {
    if (pattern.matches(destination)) permit = std::max(permit, permit_by(pattern));
  }
  return permit;
}

bool permits(Permit permit, AddressClass address) {
  if (address == AddressClass::is_public) return permit >= Permit::public_only;
  if (address == AddressClass::is_private) return permit >= Permit::remote;
  return permit >= (address == AddressClass::loopback ? Permit::local_too : Permit::any);
}

}  // namespace galley::sandbox
