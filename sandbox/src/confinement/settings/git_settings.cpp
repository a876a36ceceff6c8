#include "confinement/settings/git_settings.hpp"

#include <algorithm>
#include <filesystem>

#include "confinement/settings/git_config_file.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {
namespace {

using GitSources = std::map<std::string, std::optional<std::string>>;

constexpr auto git_setting_rules = std::to_array<SettingRule>({
    {"alias.*", SettingRole::plain},
    {"user.signingkey", SettingRole::plain},
    {"interactive.singlekey", SettingRole::plain},
    {"credential.*helper", SettingRole::credential_source},
    {"credential.*", SettingRole::plain},
    {"core.askpass", SettingRole::credential_source},
    {"http.*sslkey", SettingRole::credential_source},
    {"http.*sslcert", SettingRole::credential_source},
    {"http.*cookiefile", SettingRole::credential_source},
    {"http.*extraheader", SettingRole::secret},
    {"core.gitproxy", SettingRole::proxy},
    {"core.excludesfile", SettingRole::needed_path},
    {"core.attributesfile", SettingRole::needed_path},
    {"core.hookspath", SettingRole::needed_path},
    {"commit.template", SettingRole::needed_path},
    {"init.templatedir", SettingRole::needed_path},
    {"mailmap.file", SettingRole::needed_path},
    {"diff.orderfile", SettingRole::needed_path},
    {"blame.ignorerevsfile", SettingRole::needed_path},
    {"lfs.storage", SettingRole::needed_path},
    {"http.*sslcainfo", SettingRole::needed_path},
    {"http.*sslcapath", SettingRole::needed_path},
});

/// A file that is too large counts as missing.
std::optional<std::string> git_source_at(const std::string& path) {
  try {
    return read_settings_file(path);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

bool is_git_include(const GitSetting& setting) {
  return setting.name == "path" && setting.value &&
         (setting.section == "include" || setting.section == "includeif");
}

/// Returns "" for a file that only git can locate.
std::string included_path(const std::string& written, const std::string& including,
                          const std::string& home) {
  if (written.starts_with("%(prefix)/")) return "";
  const std::filesystem::path path = written.starts_with("~/")
                                         ? std::filesystem::path(home + written.substr(1))
                                         : std::filesystem::path(parent_of(including)) / written;
  // After a link, `..` leads elsewhere than its spelling says.
  return written.find("..") != std::string::npos ? resolve_links(path)
                                                 : path.lexically_normal().string();
}

/// Follows "Conditional includes" in git-config(1). For commands, `~`, the file's own folder and
/// the repository may each be at another path.
std::string condition_for_commands(const std::string& condition, const std::string& including,
                                   const std::string& home, std::string prefix) {
  if (!condition.starts_with("gitdir:") && !condition.starts_with("gitdir/i:")) return condition;
  const size_t start = condition.find(':') + 1;
  std::string pattern = condition.substr(start);
  if (pattern.starts_with("~/") || pattern.starts_with("./")) {
    prefix += pattern.starts_with('~') ? home : std::string(parent_of(resolve_links(including)));
    pattern.erase(0, 1);
  } else if (!pattern.starts_with('/')) {
    pattern.insert(0, "/**/");
  }
  return condition.substr(0, start) + literal_git_pattern(prefix) + pattern;
}

/// One broken file must not keep git from reading another.
std::vector<GitSetting> settings_in_git_file(const std::string& git, const std::string& path,
                                             Environment environment) {
  std::erase_if(environment,
                [](const auto& variable) { return variable.first.starts_with("GIT_"); });
  environment["GIT_CONFIG_GLOBAL"] = "/dev/null";
  environment["GIT_CONFIG_NOSYSTEM"] = "1";
  return list_git_settings(git, {"--no-includes", "--file", path}, std::move(environment));
}

std::vector<std::string> global_git_files(const SettingsContext& context) {
  if (context.environment.contains("GIT_CONFIG_GLOBAL"))
    return {context.path_in("GIT_CONFIG_GLOBAL")};
  return {join(context.config_folder(), "git/config"), join(context.home, ".gitconfig")};
}

std::string system_git_file(const SettingsContext& context, const std::string& git) {
  if (context.environment.contains("GIT_CONFIG_SYSTEM"))
    return context.path_in("GIT_CONFIG_SYSTEM");
  // A git that was not installed in /usr has its system-wide file below its own prefix.
  const std::string_view prefix = parent_of(parent_of(git));
  return prefix == "/usr" ? "/etc/gitconfig" : join(prefix, "etc/gitconfig");
}

/// Copies git's files into a mirror's folder, with nothing changed but their includes.
class GitFileCopier {
 public:
  GitFileCopier(const SettingsContext& context, const std::string& git, const std::string& prefix)
      : context_(context), git_(git), prefix_(prefix) {}

  /// Returns the path of one file that stands for all of `paths`.
  std::string copy(const std::vector<std::string>& paths) {
    const std::string name = ".galley-gitconfig-" + stable_digest(paths.back());
    if (!copied_.insert(name).second) return join(prefix_, name);
    std::string text;
    for (const std::string& path : paths) {
      if (git_source_at(path)) text += text_of(path);
    }
    Tree(prefix_).write_file(name, [&](const Fd& file) { file.write(text); }, {.mode = 0600});
    return join(prefix_, name);
  }

 private:
  std::string text_of(const std::string& path) {
    std::string text;
    for (GitSetting& setting : settings_in_git_file(git_, path, context_.environment)) {
      if (is_git_include(setting)) {
        if (setting.subsection)
          setting.subsection =
              condition_for_commands(*setting.subsection, path, context_.home, prefix_);
        const std::string included = included_path(setting.value.value_or(""), path, context_.home);
        if (!included.empty()) setting.value = copy({included});
      }
      text += config_text_of(setting);
    }
    return text;
  }

  const SettingsContext& context_;
  const std::string& git_;
  const std::string& prefix_;
  std::set<std::string> copied_;
};

class GitStandInMaker {
 public:
  GitStandInMaker(const SettingsContext& context, const std::string& git, const std::string& prefix,
                  GitSources& sources)
      : context_(context), git_(git), prefix_(prefix), sources_(sources) {}

  ToolSettings make_all() && {
    const std::string folder = join(context_.config_folder(), "git");
    const bool is_named = context_.environment.contains("GIT_CONFIG_GLOBAL");
    for (const std::string& path : global_git_files(context_)) {
      add_top_file(path, is_named ? "GIT_CONFIG_GLOBAL" : "");
    }
    add_system_file();
    for (const char* name : {"ignore", "attributes"}) {
      const std::string path = join(folder, name);
      if (const auto& text = sources_[path] = git_source_at(path))
        made_.stand_ins.push_back({.path = path, .text = *text});
    }
    std::erase_if(made_.credential_files, [&](const CredentialFile& file) {
      return std::ranges::count(made_.stand_ins, file.path, &StandIn::path) == 0;
    });
    return std::move(made_);
  }

 private:
  struct Converted {
    std::string text;
    /// The real file would leak a secret, or would not work for commands.
    bool is_needed = true;
  };

  void add_top_file(const std::string& path, const std::string& variable) {
    if (is_within_any(path, context_.roots)) return;
    if (const auto converted = convert(path))
      made_.stand_ins.push_back({path, converted->text, variable});
  }

  void add_system_file() {
    const std::string path = system_git_file(context_, git_);
    const auto converted = convert(path);
    if (converted && (converted->is_needed || context_.environment.contains("GIT_CONFIG_SYSTEM")))
      made_.stand_ins.push_back({path, converted->text, "GIT_CONFIG_SYSTEM"});
  }

  /// Returns the path by which commands include the stand-in. That is in their home folder, since
  /// no other place can be had under every sandbox.
  std::string add_included_file(const std::string& path) {
    const bool is_in_a_root = is_within_any(path, context_.roots);
    const bool keeps_its_place = is_within(path, context_.home) && !is_in_a_root;
    const std::string place = keeps_its_place ? std::string(relative_to(path, context_.home))
                                              : ".config/git/included" + path;
    const auto converted = included_.insert(path).second ? convert(path) : std::nullopt;
    if (converted && context_.has_home)
      made_.add({.stand_ins = {{.path = join(context_.home, place), .text = converted->text}}});
    if (converted && converted->is_needed && !keeps_its_place && !is_in_a_root)
      made_.stand_ins.push_back({.path = path, .text = converted->text});
    return context_.has_home ? "~/" + place : path;
  }

  /// Returns nothing if there is no such file.
  std::optional<Converted> convert(const std::string& path) {
    try {
      // A file that cannot be read is still watched for a change.
      sources_[path] = std::nullopt;
      sources_[path] = read_settings_file(path);
      if (!sources_[path]) return std::nullopt;
      return convert(path, settings_in_git_file(git_, path, context_.environment));
    } catch (const std::runtime_error& failure) {
      made_.problems.push_back(unusable_settings_problem(path, failure.what()));
      return Converted();
    }
  }

  Converted convert(const std::string& path, std::vector<GitSetting> settings) {
    SettingsFilter filter(context_, path, "git", git_setting_rules);
    Converted converted{.is_needed = std::ranges::any_of(settings, is_git_include)};
    for (GitSetting& setting : settings) {
      SettingKey key = {setting.section, setting.name};
      if (setting.subsection) {
        setting.subsection = filter.without_credentials(*setting.subsection);
        key.insert(key.begin() + 1, *setting.subsection);
      }
      if (is_git_include(setting)) {
        if (setting.subsection)
          setting.subsection =
              condition_for_commands(*setting.subsection, path, context_.home, prefix_);
        const std::string included = included_path(setting.value.value_or(""), path, context_.home);
        if (!included.empty()) setting.value = add_included_file(included);
      } else if (setting.value) {
        setting.value = filter.filter(key, *setting.value);
        if (!setting.value) continue;
      }
      converted.text += config_text_of(setting);
    }
    made_.add(filter.findings({}));
    converted.is_needed = converted.is_needed || filter.needs_stand_in();
    return converted;
  }

  const SettingsContext& context_;
  const std::string& git_;
  const std::string& prefix_;
  GitSources& sources_;
  std::set<std::string> included_;
  ToolSettings made_;
};

}  // namespace

GitSettings::GitSettings(std::string prefix, const Environment& environment)
    : prefix_(std::move(prefix)), git_(find_program("git", environment)) {}

ToolSettings GitSettings::current(const SettingsContext& context) {
  if (!git_) return {};
  const std::lock_guard lock(mutex_);
  const auto is_unchanged = [](const auto& source) {
    return git_source_at(source.first) == source.second;
  };
  if (context_ == context && std::ranges::all_of(sources_, is_unchanged)) return settings_;
  sources_.clear();
  settings_ = GitStandInMaker(context, *git_, prefix_, sources_).make_all();
  context_ = context;
  return settings_;
}

Environment GitSettings::variables_without_sandbox(const SettingsContext& context) {
  const auto depends_on_path = [](const StandIn& file) {
    return file.text.find("[includeif \"gitdir") != std::string::npos;
  };
  if (!git_ || prefix_.empty()) return {};
  const ToolSettings settings = current(context);
  // Git itself reports a file that it cannot read.
  if (!settings.problems.empty() || std::ranges::none_of(settings.stand_ins, depends_on_path))
    return {};
  const std::lock_guard lock(mutex_);
  GitFileCopier copier(context, *git_, prefix_);
  return {{"GIT_CONFIG_GLOBAL", copier.copy(global_git_files(context))},
          {"GIT_CONFIG_SYSTEM", copier.copy({system_git_file(context, *git_)})}};
}

}  // namespace galley::sandbox
