#include "confinement/settings/git_config_file.hpp"

#include "galley/sandbox/error.hpp"
#include "process.hpp"

namespace galley::sandbox {
namespace {

/// Reading settings is quick, unless an included file is a FIFO.
constexpr auto git_config_time_limit = std::chrono::seconds(5);

GitSetting git_setting_in(std::string_view entry) {
  GitSetting setting;
  const std::string_view key = entry.substr(0, entry.find('\n'));
  if (key.size() < entry.size()) setting.value = entry.substr(key.size() + 1);
  const size_t first_dot = key.find('.');
  const size_t last_dot = key.rfind('.');
  if (first_dot != std::string_view::npos) setting.section = key.substr(0, first_dot);
  if (first_dot != last_dot)
    setting.subsection = key.substr(first_dot + 1, last_dot - first_dot - 1);
  setting.name = key.substr(last_dot + 1);
  return setting;
}

std::string escaped_for_git(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) escaped += '\\';
    escaped += character == '\n' ? 'n' : character;
  }
  return escaped;
}

[[noreturn]] void throw_git_config_failure(std::string_view output) {
  constexpr std::string_view mark = "bad config line ";
  const size_t start = output.find(mark);
  if (start == std::string_view::npos) throw Error("git cannot read it");
  output.remove_prefix(start + mark.size());
  throw Error("git cannot read line {}", output.substr(0, output.find(' ')));
}

}  // namespace

std::vector<GitSetting> list_git_settings(const std::string& git,
                                          const std::vector<std::string>& options,
                                          Environment environment) {
  Command command{.arguments = {git, "-C", "/", "config", "--list", "-z"},
                  .timeout = git_config_time_limit};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  // Traces and the loader's warnings would be mixed with the listing.
  std::erase_if(environment, [](const auto& variable) {
    return variable.first.starts_with("GIT_TRACE") || variable.first == "LD_PRELOAD";
  });
  environment["LC_ALL"] = "C";
  Launch launch = plain_launch(command, environment);
  // Git's path needs no shell to find it.
  launch.arguments = command.arguments;
  std::string output;
  const Outcome outcome = run_process(launch, [&](std::string_view chunk) { output += chunk; }, {});
  if (outcome.ending != Ending::exited || outcome.status != 0) throw_git_config_failure(output);
  std::vector<GitSetting> settings;
  for (size_t start = 0, end = 0; (end = output.find('\0', start)) != std::string::npos;
       start = end + 1) {
    GitSetting setting = git_setting_in(std::string_view(output).substr(start, end - start));
    if (!setting.section.empty()) settings.push_back(std::move(setting));
  }
  return settings;
}

std::string config_text_of(const GitSetting& setting) {
  const auto in_quotes = [](const std::string& text) {
    return fmt::format("\"{}\"", escaped_for_git(text, "\"\\\n"));
  };
  return fmt::format("[{}{}]\n\t{}{}\n", setting.section,
                     setting.subsection ? " " + in_quotes(*setting.subsection) : "", setting.name,
                     setting.value ? " = " + in_quotes(*setting.value) : "");
}

std::string literal_git_pattern(std::string_view path) {
  return escaped_for_git(path, "*?[\\");
}

}  // namespace galley::sandbox
