#include "mcp/oauth/address.hpp"
#include "mcp/oauth/challenge.hpp"
#include "mcp/oauth/pkce.hpp"
#include "support.hpp"

namespace oauth = galley::mcp::oauth;

TEST_CASE("S256 gives the digest of RFC 7636's example") {
  CHECK(oauth::s256("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk") ==
        "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
}

TEST_CASE("a challenge is read from among other schemes") {
  const auto challenge = oauth::Challenge::parse(
      R"(Basic scope="no", bearer realm="a \" b, scope=no", Scope = "b a",error=invalid_token, )"
      R"(resource_metadata="https://a.invalid/m?x=1", DPoP error="no)");
  CHECK(challenge.is_bearer);
  CHECK(oauth::join_scopes(challenge.scopes) == "a b");
  CHECK(challenge.error == "invalid_token");
  CHECK(challenge.resource_metadata == "https://a.invalid/m?x=1");
  CHECK_FALSE(oauth::Challenge::parse(R"(Basic realm="Bearer")").is_bearer);
}

// This only reads the URLs, and connects to none.
TEST_CASE("a login uses HTTPS, and the loopback only for a server that is there") {
  const std::string remote = "https://mcp.invalid/mcp";
  CHECK_NOTHROW(oauth::check_address("https://login.invalid/a?user=a@b", remote));
  CHECK_NOTHROW(oauth::check_address("http://localhost:2/a", "http://127.0.0.1:1/mcp"));
  for (const std::string url :
       {"http://login.invalid/", "http://127.0.0.1:2/", "https://localhost/", "https://[::1]/",
        "https://a.localhost/", "https://[fe80::1]/", "https://a@login.invalid/",
        "https://login.invalid/a b", "https://login.invalid/#a", "javascript:1", "--flag", ""}) {
    CAPTURE(url);
    CHECK_THROWS(oauth::check_address(url, remote));
  }
}

TEST_CASE("a resource covers the addresses below it") {
  const auto covers = [](const char* resource) {
    const auto server = oauth::Address::parse("https://mcp.invalid/a/mcp?x=1");
    return oauth::Address::parse(resource).covers(server);
  };
  CHECK(covers("https://MCP.invalid:443"));
  CHECK(covers("https://mcp.invalid/a/mcp/"));
  CHECK_FALSE(covers("https://mcp.invalid/a/m"));
  CHECK_FALSE(covers("https://mcp.invalid:8443/a/mcp"));
  CHECK_FALSE(covers("http://mcp.invalid/a/mcp"));
}
