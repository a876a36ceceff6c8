#pragma once

#include <string>
#include <string_view>

namespace galley::http {

/// A server that counts in UTF-16 can cut a character in two between events, and neither half is
/// valid JSON. This moves the first half over to the second.
class SurrogateJoiner {
 public:
  /// A half that has no partner becomes U+FFFD, or is dropped if it ends a string.
  std::string mend(std::string_view event);

 private:
  /// The escape that an earlier event's string ended in.
  std::string held_;
};

}  // namespace galley::http
