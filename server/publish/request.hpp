#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace galley::publish {

/// What the user asks for.
struct Request {
  /// An empty title means the default.
  std::string title;
  bool is_dry_run = false;
  bool watches = false;
  bool merges = false;
  /// `merge`, `squash` or `rebase`. Empty for the first that the repository allows.
  std::string method;
  bool starts_anew = false;
  /// Absolute paths of files or folders whose changes stay out.
  std::vector<std::string> skipped;
  /// An absolute path in the repository, or empty for the first root's repository.
  std::string repository;
};

struct Output {
  std::function<void(std::string_view)> notice;
  /// A listing is laid out already, and is shown as it is.
  std::function<void(std::string_view)> listing;
};

}  // namespace galley::publish
