#pragma once

#include <map>
#include <string>
#include <string_view>

#include "galley/sandbox/hosts.hpp"

namespace galley::mcp::oauth {

/// An http or https URL, without its user name, password and query.
struct Address {
  /// The scheme and host are in lower case, and a default port is left out.
  std::string origin;
  /// The path has no slash at its end, so it may be empty.
  std::string path;
  sandbox::Destination host;

  /// Throws for any other text.
  static Address parse(const std::string& url);
  /// Whether `other` is this address, or one below it.
  bool covers(const Address& other) const;
};

/// Throws unless a login to the MCP server at `server_url` may use `url`, which that server chose.
void check_address(const std::string& url, const std::string& server_url);

/// The fields of a query or a form.
using Fields = std::map<std::string, std::string>;

/// Leaves out the fields that are empty.
std::string encode_fields(const Fields& fields);
/// Returns the fields of a URL's query.
Fields query_of(std::string_view url);

/// Whether the text is printable ASCII without spaces, as a URL or a token must be.
bool is_one_word(std::string_view text);
/// Makes a server's text short, and safe to show.
std::string shown(std::string_view text);

}  // namespace galley::mcp::oauth
