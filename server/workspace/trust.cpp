#include "workspace/trust.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/digest.hpp"
#include "config/devcontainer.hpp"
#include "config/mcp_json.hpp"
#include "config/saved_keys.hpp"
#include "galley/sandbox/base64.hpp"
#include "store/database.hpp"

namespace galley::workspace {
namespace {

/// The store gets this in place of the text, which may hold a token.
std::string trust_digest(const std::string& text) {
  return "sha256:" + sandbox::to_base64(sha256(text));
}

}  // namespace

std::vector<std::string> paths_needing_trust(const std::vector<std::string>& roots) {
  std::vector<std::string> paths = config::project_folders(roots);
  std::ranges::transform(paths, paths.begin(), config::project_file_of);
  std::ranges::move(config::mcp_json_paths(roots), std::back_inserter(paths));
  std::ranges::move(config::devcontainer_paths(roots), std::back_inserter(paths));
  return paths;
}

std::vector<ProjectFile> files_needing_trust(
    const std::vector<std::string>& roots,
    const std::function<void(const std::string&)>& on_fault) {
  std::vector<ProjectFile> files;
  for (const std::string& path : paths_needing_trust(roots)) {
    try {
      if (auto text = config::read_file(path)) files.push_back({path, *std::move(text)});
    } catch (const std::runtime_error& failure) {
      on_fault(failure.what());
    }
  }
  return files;
}

bool is_trusted(const std::string& path, const std::string& text) {
  // A row from an earlier release holds the text itself.
  return store::open().integer(
             "SELECT count(*) FROM trusted_files WHERE path = ? AND content IN (?, ?)",
             {path, trust_digest(text), text}) > 0;
}

void trust(const std::string& path, const std::string& text) {
  store::open().run("INSERT OR REPLACE INTO trusted_files VALUES (?, ?)",
                    {path, trust_digest(text)});
}

void revoke_trust(const std::string& path) {
  store::open().run("DELETE FROM trusted_files WHERE path = ?", {path});
}

config::Config load_config(const std::vector<std::string>& roots,
                           const std::vector<std::string>& overrides) {
  const sandbox::UserFolders user = sandbox::UserFolders::from_environment();
  return config::load({user, roots, config::with_saved_keys(sandbox::current_environment(), user),
                       overrides, is_trusted});
}

secrets::Secrets secrets_of(const config::Config& config) {
  secrets::Secrets keys;
  for (const auto& [variable, key] : config.secret_variables) {
    keys.push_back({variable, key});
  }
  return keys;
}

std::string read_only_reason(const config::Config& config) {
  if (!config.is_review_only) return "";
  return fmt::format("Galley is locked to review, by permissions.review_only ({}).",
                     config.origins.at("permissions.review_only"));
}

}  // namespace galley::workspace
