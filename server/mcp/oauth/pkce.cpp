#include "mcp/oauth/pkce.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>

#include "base/digest.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::mcp::oauth {
namespace {

std::string to_base64url(std::string_view bytes) {
  std::string text = sandbox::to_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace

std::string random_secret() {
  std::string bytes(32, '\0');
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("cannot get random bytes");
  return to_base64url(bytes);
}

std::string s256(std::string_view text) {
  return to_base64url(sha256(text));
}

}  // namespace galley::mcp::oauth
