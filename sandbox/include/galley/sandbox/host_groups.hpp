#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// The hosts that one yes covers: all that a package registry needs for an install.
struct HostGroup {
  /// This is the registry's name. It is empty for a host that belongs to none.
  std::string name;
  std::vector<std::string> hosts;

  /// Returns the registry that has `host`, or else that host alone. A host with a port is alone.
  static HostGroup of(const std::string& host);
  /// Gives "example.com", or "PyPI (pypi.org, files.pythonhosted.org)".
  std::string text() const;
  /// Returns what to allow after a yes.
  std::vector<HostPattern> requested_patterns() const;
};

}  // namespace galley::sandbox
