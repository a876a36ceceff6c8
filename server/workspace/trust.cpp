#include "workspace/trust.hpp"

#include <fmt/core.h>

#include "config/saved_keys.hpp"
#include "store/database.hpp"

namespace galley::workspace {

bool is_trusted(const std::string& path, const std::string& text) {
  return store::open().integer("SELECT count(*) FROM trusted_files WHERE path = ? AND content = ?",
                               {path, text}) > 0;
}

void trust(const std::string& path, const std::string& text) {
  store::open().run("INSERT OR REPLACE INTO trusted_files VALUES (?, ?)", {path, text});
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
