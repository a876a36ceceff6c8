#include <doctest/doctest.h>

#include "secrets/shapes.hpp"

namespace {

/// Letters and digits that look random. Built here, so that no scanner takes this file for a leak.
std::string scrambled(size_t length, std::string_view alphabet = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7") {
  std::string text;
  for (size_t at = 0; at < length; ++at)
    text += alphabet[at * 5 % alphabet.size()];
  return text;
}

std::string kind_of_secret(const std::string& line, std::string_view path = "src/app.js") {
  return std::string(
      galley::secrets::secret_in(line, path, {"a key of no known shape"}).value_or(""));
}

}  // namespace

TEST_CASE("secrets are known by their shape, or by their name") {
  const std::string dashes = "-----";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"url = x:ghp_" + scrambled(36), "a GitHub token"},
      {"\"a\\nghs_" + scrambled(36), "a GitHub token"},
      {"id: AKIA" + scrambled(16, "AB3DE6GH7JK2MN5PQ"), "an AWS access key"},
      {"key = 'sk-proj-" + scrambled(48) + "'", "a model provider's API key"},
      {"xoxb-" + scrambled(40), "a Slack token"},
      {dashes + "BEGIN OPENSSH PRIVATE KEY" + dashes, "a private key"},
      {"\"k\": \"" + dashes + "BEGIN PRIVATE KEY" + dashes + "\\n", "a private key"},
      {"eyJ" + scrambled(20) + ".eyJ" + scrambled(30) + "." + scrambled(43), "a signed web token"},
      {"postgres://app:" + scrambled(12) + "@db.invalid/app", "a password in a URL"},
      {"AWS_SECRET_ACCESS_KEY=" + scrambled(40), "a password or key"},
      {"  \"clientSecret\": \"" + scrambled(24) + "\",", "a password or key"},
      {"token := '" + scrambled(32, "0a1b2c3d4e5f6789") + "'", "a password or key"},
      {"it is a key of no known shape!", "a key or MCP credential from your settings"},
  };
  for (const auto& example : cases) {
    CAPTURE(example.first);
    CHECK(kind_of_secret(example.first) == example.second);
  }
}

TEST_CASE("hashes, placeholders and code are not secrets") {
  const std::string hex = scrambled(64, "0a1b2c3d4e5f6789");
  const std::vector<std::string> lines = {
      "\"integrity\": \"sha512-" + scrambled(86) + "==\",",
      "checksum = \"" + hex + "\"",
      "    --hash=sha256:" + hex + " \\",
      "golang.org/x/oauth2/token v0.1.0 h1:" + scrambled(43) + "=",
      "image: registry.invalid/token@sha256:" + hex,
      "id = \"123e4567-e89b-12d3-a456-426614174000\"",
      "\"jsonwebtoken\": \"9.0.0-beta.2a4b6c8d0e\",",
      "password = os.environ[\"DATABASE_PASSWORD\"]",
      "token = decodeBase64Url2Utf8Text(input)",
      "api_key: \"your-api-key-1a2b3c4d5e\"",
      "ghp_" + std::string(36, 'x'),
      "class=\"sk-folding-cube-with-a-rather-long-class-name\"",
      "postgres://app:${PASSWORD}@db.invalid/app",
      "if (line == \"-----BEGIN PRIVATE KEY-----\") {",
  };
  for (const std::string& line : lines) {
    CAPTURE(line);
    CHECK(kind_of_secret(line).empty());
  }
  CHECK(kind_of_secret("  AuthToken: " + hex, "ios/Podfile.lock").empty());
  CHECK(kind_of_secret("resolved ghp_" + scrambled(36), "yarn.lock") == "a GitHub token");
}
