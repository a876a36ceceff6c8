#include "changes/git/upstreams.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/git/git_program.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::changes {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr std::string_view branch_section = "branch.";

/// A config file that git reads and edits as plain data, without its includes.
class ConfigCopy {
 public:
  ConfigCopy(const Blobs& blobs, const Version& config) : repository_(folder_.path()) {
    write_scratch_file(repository_.worktree(), "copy", blobs.read(config));
  }

  /// Returns nothing if git cannot parse the file.
  std::optional<Settings> settings() const {
    const auto listing = run({"--null", "--list"});
    if (!listing || listing->status != 0) return std::nullopt;
    Settings settings;
    for (const std::string& setting : split(listing->output, '\0')) {
      const size_t end = std::min(setting.find('\n'), setting.size());
      settings[setting.substr(0, end)] = setting.substr(std::min(end + 1, setting.size()));
    }
    return settings;
  }

  /// An empty value removes the key.
  void set(const std::string& key, const std::string& value) const {
    constexpr int no_such_key = 5;
    const auto result =
        value.empty() ? run({"--unset-all", "--", key}) : run({"--replace-all", "--", key, value});
    if (!result || (result->status != 0 && result->status != no_such_key))
      throw Error("git cannot set {}", key);
  }

  std::string text() const { return repository_.worktree().open_file("copy").read(); }

 private:
  std::optional<process::ProgramResult> run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"config", "--file", "copy", "--no-includes"});
    return run_git(repository_.command(arguments));
  }

  sandbox::TemporaryFolder folder_;
  ScratchRepository repository_;
};

std::map<std::string, Upstream> upstreams_in(const Settings& settings) {
  std::map<std::string, Upstream> upstreams;
  for (const auto& [key, value] : settings) {
    const size_t dot = key.rfind('.');
    if (!key.starts_with(branch_section) || dot < branch_section.size()) continue;
    const std::string branch = key.substr(branch_section.size(), dot - branch_section.size());
    if (key.ends_with(".remote")) upstreams[branch].remote = value;
    if (key.ends_with(".merge")) upstreams[branch].merge = value;
  }
  return upstreams;
}

/// In place of a remote's name git also takes a URL or a path, and "." for the repository itself.
bool may_land(const Upstream& upstream, const Settings& users) {
  if (upstream == Upstream()) return true;
  const bool is_known =
      upstream.remote == "." || users.contains(fmt::format("remote.{}.url", upstream.remote));
  return is_known && upstream.merge.starts_with("refs/") &&
         upstream.merge.find_first_of(" :\n") == std::string::npos;
}

}  // namespace

std::map<std::string, Upstream> changed_upstreams(const Blobs& blobs, const Version& before,
                                                  const Version& after) {
  const auto old = ConfigCopy(blobs, before).settings();
  const auto proposed = ConfigCopy(blobs, after).settings();
  if (!old || !proposed) return {};
  std::map<std::string, Upstream> changed = upstreams_in(*proposed);
  for (const auto& [branch, upstream] : upstreams_in(*old)) {
    if (changed[branch] == upstream) changed.erase(branch);
  }
  return changed;
}

Version with_upstreams(const Blobs& blobs, const Version& base, const Version& proposed,
                       const Version& current) {
  const auto by_draft = changed_upstreams(blobs, base, proposed);
  if (by_draft.empty() || !current.is_file()) return current;
  const auto by_user = changed_upstreams(blobs, base, current);
  const ConfigCopy config(blobs, current);
  const Settings users = config.settings().value_or(Settings());
  for (const auto& [branch, upstream] : by_draft) {
    if (by_user.contains(branch) || !may_land(upstream, users)) continue;
    config.set(fmt::format("branch.{}.remote", branch), upstream.remote);
    config.set(fmt::format("branch.{}.merge", branch), upstream.merge);
  }
  return blobs.keep(config.text(), current.mode);
}

bool has_same_settings(const Blobs& blobs, const Version& written, const Version& kept) {
  const auto wanted = ConfigCopy(blobs, written).settings();
  auto actual = ConfigCopy(blobs, kept).settings();
  if (!wanted || !actual) return false;
  // Deleting a branch deletes its whole section, of which the rest does no harm.
  std::erase_if(*actual, [&](const auto& setting) {
    return setting.first.starts_with(branch_section) && !wanted->contains(setting.first);
  });
  return wanted == actual;
}

}  // namespace galley::changes
