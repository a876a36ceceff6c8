#pragma once

#include "galley/sandbox/sandbox.hpp"

namespace galley::tools {

struct GitAnswer {
  int status = 0;
  /// Standard output, up to 16 MiB. On failure, standard error follows it.
  std::string output;
};

/// Runs git for Galley itself, in the sandbox and with everything read-only.
GitAnswer ask_git(sandbox::Sandbox& sandbox, const std::string& folder,
                  const std::vector<std::string>& arguments, const std::stop_token& stop);

/// The same, once with each of `paths` as the last argument, in one sandbox. Returns all of their
/// standard output, whatever fails.
std::string ask_git_about_each(sandbox::Sandbox& sandbox, const std::string& folder,
                               const std::vector<std::string>& arguments,
                               const std::vector<std::string>& paths, const std::stop_token& stop);

}  // namespace galley::tools
