#include "tools/extra_access.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/host_groups.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::tools {
namespace {

using policy::ExtraAccess;

std::string checked_host(const std::string& text) {
  sandbox::Destination destination;
  try {
    destination = sandbox::Destination::parse(trim(text));
  } catch (const Error&) {
    throw Error("allow_host takes one host name, such as example.com, with no URL or wildcard.");
  }
  if (destination.is_loopback() && destination.port == 0)
    throw Error("For a server on the user's machine, ask for its port with allow_port.");
  return destination.text();
}

std::string real_path_from(const std::string& text, const char* argument,
                           const ToolContext& context) {
  const bool is_in_home = text == "~" || text.starts_with("~/");
  std::string whole = is_in_home ? context.runtime.user().home + text.substr(1) : text;
  if (text.starts_with("../")) whole = sandbox::join(context.jail.roots().front(), text);
  if (!whole.starts_with('/') || whole.find('\0') != std::string::npos)
    throw Error("{} takes an absolute path.", argument);
  return sandbox::resolve_links(whole);
}

bool is_absent(const std::string& path) {
  return sandbox::ReadOnlyTree("/").stat(path.substr(1)).kind == sandbox::Kind::absent;
}

std::string checked_readable(const std::string& text, const ToolContext& context) {
  std::string path = real_path_from(text, "allow_read", context);
  sandbox::check_readable(path, context.jail.hidden(), context.runtime.user());
  if (is_absent(path)) throw Error("{} does not exist.", path);
  return path;
}

std::string checked_writable(const std::string& text, const ToolContext& context) {
  std::string path = real_path_from(text, "allow_write", context);
  sandbox::check_writable(path, context.workspace.backend().layers(), context.runtime.user());
  for (const std::string& hidden : context.jail.hidden()) {
    if (sandbox::is_within(path, hidden) || sandbox::is_within(hidden, path)) {
      throw Error("{} cannot be writable: {} is hidden.", path, hidden);
    }
  }
  if (is_absent(path)) {
    throw Error("{} does not exist. Ask for the folder that it would be in.", path);
  }
  return path;
}

bool is_given(const ExtraAccess& extra, const sandbox::Sandbox& sandbox) {
  if (extra.kind == ExtraAccess::Kind::no_sandbox) return false;
  if (!sandbox.is_confined()) return true;
  if (extra.kind == ExtraAccess::Kind::readable_path)
    return sandbox.closed_among({extra.value}).empty();
  const sandbox::Rules rules = sandbox.rules();
  if (extra.kind == ExtraAccess::Kind::writable_path) {
    return std::ranges::any_of(rules.reach.writable, [&](const auto& path) {
      return sandbox::is_within(extra.value, path);
    });
  }
  const bool is_open = rules.network == sandbox::Openness::open;
  if (extra.kind == ExtraAccess::Kind::port) {
    // A container or a VM has its own loopback, even if the network is open.
    return (is_open && sandbox.machine() == nullptr) ||
           std::ranges::count(rules.reach.ports, std::stoi(extra.value)) > 0;
  }
  if (is_open) return true;
  // "public" may not be enough: the host can have a private address, or another port.
  return permit_for(sandbox::Destination::parse(extra.value), sandbox::Openness::closed,
                    rules.reach) != sandbox::Permit::none;
}

}  // namespace

std::optional<ExtraAccess> extra_access_in(const Arguments& arguments, const ToolContext& context) {
  std::vector<ExtraAccess> needs;
  const std::string host = arguments.optional_text("allow_host").value_or("");
  const std::int64_t port = arguments.number("allow_port", 0, 65535).value_or(0);
  const std::string path = arguments.optional_text("allow_write").value_or("");
  const std::string readable = arguments.optional_text("allow_read").value_or("");
  if (!readable.empty())
    needs.push_back({ExtraAccess::Kind::readable_path, checked_readable(readable, context)});
  if (!host.empty()) needs.push_back({ExtraAccess::Kind::host, checked_host(host)});
  if (port != 0) needs.push_back({ExtraAccess::Kind::port, std::to_string(port)});
  if (!path.empty())
    needs.push_back({ExtraAccess::Kind::writable_path, checked_writable(path, context)});
  if (arguments.flag("unsandboxed")) needs.push_back({ExtraAccess::Kind::no_sandbox});
  std::erase_if(
      needs, [&](const ExtraAccess& extra) { return is_given(extra, context.runtime.sandbox()); });
  if (needs.empty()) return std::nullopt;
  if (needs.size() > 1)
    throw Error(
        "Ask for one of allow_host, allow_port, allow_read, allow_write and unsandboxed at a "
        "time.");
  needs.front().reason = trim(arguments.optional_text("reason").value_or(""));
  if (needs.front().reason.empty())
    throw Error("Give the user a reason for the extra access, in the argument reason.");
  return needs.front();
}

sandbox::Reach reach_for(const ExtraAccess& extra) {
  if (extra.kind == ExtraAccess::Kind::host)
    return {.hosts = sandbox::HostGroup::of(extra.value).requested_patterns()};
  if (extra.kind == ExtraAccess::Kind::port)
    return {.ports = {static_cast<sandbox::Port>(std::stoi(extra.value))}};
  if (extra.kind == ExtraAccess::Kind::readable_path) return {.readable = {extra.value}};
  return extra.kind == ExtraAccess::Kind::writable_path ? sandbox::Reach{.writable = {extra.value}}
                                                        : sandbox::Reach{};
}

}  // namespace galley::tools
