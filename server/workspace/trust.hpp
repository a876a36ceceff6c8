#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "secrets/secret.hpp"

/// A project's settings may only loosen the user's once the user trusts its file. The store holds
/// that trust, for one exact text at one path. Any thread may call these.
namespace galley::workspace {

inline constexpr const char* trust_warning =
    "A trusted file can run programs outside the sandbox and send your API key elsewhere.";

struct ProjectFile {
  std::string path;
  std::string text;
};

/// The paths of all that needs trust in these roots, whether or not it exists.
std::vector<std::string> paths_needing_trust(const std::vector<std::string>& roots);
/// Reads those that exist. `on_fault` is told of one that cannot be read, which is left out.
std::vector<ProjectFile> files_needing_trust(
    const std::vector<std::string>& roots, const std::function<void(const std::string&)>& on_fault);

bool is_trusted(const std::string& path, const std::string& text);
void trust(const std::string& path, const std::string& text);
void revoke_trust(const std::string& path);

/// The configuration, with each project file trusted or not as the store says.
config::Config load_config(const std::vector<std::string>& roots,
                           const std::vector<std::string>& overrides = {});
/// The keys that a configuration names, which must never be stored.
secrets::Secrets secrets_of(const config::Config& config);
/// Why a configuration lets nothing be changed. Empty unless it sets `permissions.review_only`.
std::string read_only_reason(const config::Config& config);

}  // namespace galley::workspace
