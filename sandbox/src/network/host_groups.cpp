#include "galley/sandbox/host_groups.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace galley::sandbox {

HostGroup HostGroup::of(const std::string& host) {
  // General storage, such as storage.googleapis.com, is left out even where a registry redirects
  // to it, since anyone can have a bucket there.
  static const std::vector<HostGroup> registries = {
      {"npm and Yarn", {"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"}},
      {"JSR", {"jsr.io", "npm.jsr.io"}},
      {"PyPI", {"pypi.org", "files.pythonhosted.org"}},
      {"crates.io", {"crates.io", "index.crates.io", "static.crates.io"}},
      {"Go modules", {"proxy.golang.org", "sum.golang.org"}},
      {"Maven Central", {"repo.maven.apache.org", "repo1.maven.org"}},
      {"Gradle", {"services.gradle.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"}},
      {"RubyGems", {"rubygems.org", "index.rubygems.org"}},
      {"Hex", {"repo.hex.pm", "builds.hex.pm"}},
      {"Packagist", {"packagist.org", "repo.packagist.org"}},
      {"GitHub",
       {"github.com", "codeload.github.com", "raw.githubusercontent.com",
        "objects.githubusercontent.com", "release-assets.githubusercontent.com"}},
  };
  for (const HostGroup& registry : registries) {
    if (std::ranges::count(registry.hosts, host) > 0) return registry;
  }
  return {.hosts = {host}};
}

std::vector<HostPattern> HostGroup::requested_patterns() const {
  std::vector<HostPattern> patterns;
  patterns.reserve(hosts.size());
  for (const std::string& host : hosts) {
    patterns.push_back({.base = Destination::parse(host), .is_requested = true});
  }
  return patterns;
}

std::string HostGroup::text() const {
  return name.empty() ? hosts.front() : fmt::format("{} ({})", name, fmt::join(hosts, ", "));
}

}  // namespace galley::sandbox
