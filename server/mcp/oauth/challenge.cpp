#include "mcp/oauth/challenge.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "mcp/oauth/address.hpp"

namespace galley::mcp::oauth {
namespace {

void skip_any(std::string_view& text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

std::string take_until(std::string_view& text, std::string_view ends) {
  std::string taken(text.substr(0, text.find_first_of(ends)));
  text.remove_prefix(taken.size());
  return taken;
}

std::string take_value(std::string_view& text) {
  if (!text.starts_with('"')) return take_until(text, " \t,");
  std::string value;
  size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    value += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return value;
}

}  // namespace

Scopes parse_scopes(std::string_view list) {
  Scopes scopes;
  for (const std::string& scope : split(list, ' ')) {
    if (is_one_word(scope)) scopes.insert(scope);
  }
  return scopes;
}

std::string join_scopes(const Scopes& scopes) {
  return fmt::to_string(fmt::join(scopes, " "));
}

/// A header may hold several schemes. Each is a word with no `=`, and its parameters follow it.
Challenge Challenge::parse(std::string_view header) {
  Challenge challenge;
  bool is_in_bearer = false;
  for (skip_any(header, " \t,"); !header.empty(); skip_any(header, " \t,")) {
    const std::string name = lower_case(take_until(header, " \t,="));
    skip_any(header, " \t");
    if (!header.starts_with('=')) {
      is_in_bearer = name == "bearer";
      challenge.is_bearer = challenge.is_bearer || is_in_bearer;
      continue;
    }
    skip_any(header, " \t=");
    const std::string value = take_value(header);
    if (!is_in_bearer) continue;
    if (name == "error") challenge.error = value;
    if (name == "resource_metadata") challenge.resource_metadata = value;
    if (name == "scope") challenge.scopes = parse_scopes(value);
  }
  return challenge;
}

}  // namespace galley::mcp::oauth
