#pragma once

#include <string>
#include <vector>

#include "secrets/known_secrets.hpp"

namespace galley::cli {

/// The messages that the user has sent in one folder, in a file that only they can read. It is a
/// convenience, so a file that cannot be read or written is no error.
class MessageHistory {
 public:
  explicit MessageHistory(const std::string& folder);

  /// The oldest comes first.
  std::vector<std::string> load() const;
  /// Leaves out a message that starts with a space, or that seems to hold a secret.
  void add(const std::string& message, const secrets::KnownSecrets& secrets) const;

 private:
  std::string path_;
};

}  // namespace galley::cli
