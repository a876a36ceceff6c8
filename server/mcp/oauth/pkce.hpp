#pragma once

#include <string>
#include <string_view>

/// OAuth for MCP servers on HTTP. Unlike the rest of `mcp`, it throws whole sentences.
namespace galley::mcp::oauth {

/// Returns 256 random bits in base64url, for a code verifier or a `state`.
std::string random_secret();
/// Returns the SHA-256 digest in base64url, which is PKCE's method S256.
std::string s256(std::string_view text);

}  // namespace galley::mcp::oauth
