#pragma once

#include <string>
#include <vector>

namespace galley::cli {

struct GuestOptions {
  /// A guest's name or, if `is_command`, any program. Its arguments follow.
  std::vector<std::string> words;
  bool is_command = false;
  std::string mode;
  std::string session_id;
  bool continues = false;
  bool resumes = false;
  bool logs_in = false;
  std::vector<std::string> more_roots;
  std::string environment;
  std::vector<std::string> overrides;
  std::vector<std::string> hosts;
  std::vector<int> forwarded_ports;
  std::vector<std::string> ssh_servers;
};

/// Returns the guest's own exit status. Without `words`, it allows the `hosts` for a guest that is
/// running or, if there are none, lists the guests.
int run_guest(const GuestOptions& options);

}  // namespace galley::cli
