#include "workspace/tool_settings/credential_advice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "workspace/tool_settings/tools.hpp"

namespace galley::workspace {
namespace {

using sandbox::CredentialFile;

constexpr std::array signs_of_missing_credentials = {"e401",
                                                     "e403",
                                                     "eneedauth",
                                                     "401 unauthorized",
                                                     "403 forbidden",
                                                     "unauthorized (401",
                                                     "forbidden (403",
                                                     "code: 401",
                                                     "code: 403",
                                                     "code 401",
                                                     "code 403",
                                                     "got 401",
                                                     "got 403",
                                                     "status: 401",
                                                     "status: 403",
                                                     "error: 401",
                                                     "error: 403",
                                                     "error 401",
                                                     "error 403",
                                                     "http 401",
                                                     "http 403",
                                                     "- 401",
                                                     "- 403",
                                                     "user for",
                                                     "token found",
                                                     "could not read username",
                                                     "authentication failed",
                                                     "authentication is required",
                                                     "invalid authentication",
                                                     "authorization error",
                                                     "err_pnpm_fetch_401",
                                                     "err_pnpm_fetch_403"};
/// A registry may deny that a private package exists, and pip does not print a 403.
constexpr std::array signs_of_unknown_package = {"404", "e404", "no matching distribution"};

/// Whether the text has the phrase, other than as a part of a longer word, number or host name.
bool has_whole_phrase(std::string_view text, std::string_view phrase) {
  const auto is_word_at = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '-');
  };
  for (size_t at = text.find(phrase); at != std::string_view::npos;
       at = text.find(phrase, at + 1)) {
    const size_t end = at + phrase.size();
    const bool goes_back = at > 0 && (is_word_at(at - 1) || text[at - 1] == '.');
    const bool goes_on =
        is_word_at(end) || (text.substr(end).starts_with('.') && is_word_at(end + 1));
    if (!goes_back && !goes_on) return true;
  }
  return false;
}

template <typename Phrases>
bool has_any_phrase(std::string_view text, const Phrases& phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return has_whole_phrase(text, phrase); });
}

bool was_printed_by(std::string_view output, const std::string& name) {
  const auto tool = std::ranges::find(known_tools(), name, &KnownTool::name);
  return tool != known_tools().end() && std::ranges::any_of(tool->marks, [&](const char* mark) {
           return output.find(mark) != std::string_view::npos;
         });
}

/// How surely the failure is one that a file's credentials would cure. Zero means not at all.
int likelihood_of(const CredentialFile& file, std::string_view output, std::string_view lower) {
  const bool is_its_tool = was_printed_by(output, file.tool);
  const bool is_its_host = has_any_phrase(lower, file.hosts);
  if (!has_any_phrase(lower, signs_of_missing_credentials))
    return is_its_host && is_its_tool && has_any_phrase(lower, signs_of_unknown_package) ? 1 : 0;
  if (is_its_host && is_its_tool) return 4;
  // Many tools read ~/.netrc, while npm's file is of no use to pip, even for the same host.
  if (is_its_host && file.tool.empty()) return 3;
  return is_its_tool ? 2 : static_cast<int>(is_its_host);
}

}  // namespace

std::string credential_advice(std::string_view output, std::span<const CredentialFile> files,
                              const std::vector<std::string>& opened) {
  const std::string lower = lower_case(output);

  const CredentialFile* best = nullptr;
  int best_likelihood = 0;
  for (const CredentialFile& file : files) {
    const auto is_it = [&](const std::string& path) {
      return sandbox::resolve_links(path) == sandbox::resolve_links(file.path);
    };
    if (file.variables.empty() && std::ranges::any_of(opened, is_it)) continue;
    const int likelihood = likelihood_of(file, output, lower);
    if (likelihood > best_likelihood) best = &file;
    best_likelihood = std::max(best_likelihood, likelihood);
  }
  if (best == nullptr) return "";
  if (!best->variables.empty()) {
    return fmt::format(
        "{} takes credentials from {}, which commands do not get. If the server needs them, tell "
        "the user that sandbox.env_pass can list that.",
        best->path, fmt::join(best->variables, " and "));
  }
  return fmt::format(
      "Commands see {0} without its credentials. If the server needs them, call again with "
      "allow_read for {0}. The user can allow that for good in sandbox.readable.",
      best->path);
}

}  // namespace galley::workspace
