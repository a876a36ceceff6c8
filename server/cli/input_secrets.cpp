#include "cli/input_secrets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/command_review.hpp"
#include "secrets/files.hpp"
#include "secrets/shapes.hpp"

namespace galley::cli {
namespace {

/// A line of an env file is masked by its variable's name, in a diff too.
secrets::Secrets secrets_in_input(const PipedInput& input) {
  std::string suspects;
  for (const std::string_view line : split_lines(input.text)) {
    if (!secrets::secret_in(without_ending(line), input.path, {})) continue;
    suspects += line.substr(line.starts_with('+') || line.starts_with('-') ? 1 : 0);
  }
  secrets::Secrets found = secrets::secrets_in_file(input.path, input.text);
  for (const secrets::Secrets& more :
       {secrets::secrets_in_diff(input.text), secrets::secrets_in_file(".env", suspects)}) {
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

bool opens_private_key(std::string_view line) {
  return line.find("-----BEGIN ") != std::string_view::npos &&
         line.find("PRIVATE KEY") != std::string_view::npos;
}

/// The lines of a key have no spaces, but for indentation and a diff's sign.
bool continues_private_key(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("+- \t"), line.size()));
  return trim(line).find(' ') == std::string_view::npos;
}

}  // namespace

std::string guard_secrets(const PipedInput& input, secrets::KnownSecrets& known) {
  known.add(secrets_in_input(input));
  std::string text;
  size_t left_out = 0;
  bool is_in_key = false;
  for (const std::string_view line : split_lines(input.text)) {
    is_in_key = opens_private_key(line) || (is_in_key && continues_private_key(line));
    const std::string masked = known.mask(without_ending(line));
    const std::optional<std::string_view> kind =
        is_in_key ? "a private key" : secrets::secret_in(masked, input.path, {});
    text += kind ? fmt::format("[A line is left out here, since it seems to hold {}.]\n", *kind)
                 : std::string(line);
    if (kind) ++left_out;
  }
  if (left_out > 0)
    print_notices({fmt::format("Left out of standard input, for what seems to be a secret: {}.",
                               count_of(left_out, "line"))});
  return text;
}

}  // namespace galley::cli
