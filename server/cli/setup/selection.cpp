#include "cli/setup/selection.hpp"

#include <filesystem>

#include "config/saved_keys.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::cli::setup {
namespace {

/// Links are resolved, so that a file which is a link into the user's dotfiles stays one.
std::filesystem::path config_file_of(const sandbox::UserFolders& user) {
  return sandbox::resolve_links(sandbox::join(user.galley_config, "config.toml"));
}

std::string edited_config(const Selection& selection, const sandbox::UserFolders& user) {
  config::TextSection model{.name = "model"};
  if (!selection.choice.empty()) model.values.emplace_back("name", selection.choice);
  const std::string old = config::read_file(config_file_of(user)).value_or("");
  const std::string edited = config::with_section(old, model);
  return selection.profile ? config::with_section(edited, *selection.profile) : edited;
}

void write_config(const std::filesystem::path& path, const std::string& text) {
  const auto fill = [&](const sandbox::Fd& file) { file.write(text); };
  sandbox::Tree::create(path.parent_path())
      .write_file(path.filename().string(), fill, {.durable = true});
}

}  // namespace

config::Config config_with(const Selection& selection) {
  config::Sources sources{.user = sandbox::UserFolders::from_environment()};
  sources.environment = config::with_saved_keys(sandbox::current_environment(), sources.user);
  if (!selection.key.empty()) sources.environment[selection.key_variable] = selection.key;
  const std::string text = edited_config(selection, sources.user);
  const sandbox::TemporaryFolder trial;
  sources.user.galley_config = trial.path();
  write_config(config_file_of(sources.user), text);
  return config::load(sources);
}

SavedPaths save(const Selection& selection) {
  const sandbox::UserFolders user = sandbox::UserFolders::from_environment();
  SavedPaths paths{.config = config_file_of(user)};
  write_config(paths.config, edited_config(selection, user));
  if (!selection.key.empty())
    paths.key = config::save_key(selection.key_variable, selection.key, user);
  return paths;
}

}  // namespace galley::cli::setup
