#include "changes/git/git_program.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include "base/text.hpp"
#include "changes/diff/blobs.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

const std::optional<std::string>& git_path() {
  static const auto path = sandbox::find_program("git", sandbox::current_environment());
  return path;
}

sandbox::Environment environment_for_git() {
  sandbox::Environment environment = sandbox::current_environment();
  std::erase_if(environment,
                [](const auto& variable) { return variable.first.starts_with("GIT_"); });
  return environment;
}

class GitLauncher final : public process::Launcher {
 public:
  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override {
    return sandbox::run_outside(command, environment_for_git(), output, stop);
  }
};

std::string config_for(RepositoryFormat format) {
  return fmt::format(
      "[core]\nrepositoryFormatVersion = 1\nexcludesFile = /dev/null\n[extensions]\n{}{}",
      format.has_sha256 ? "objectFormat = sha256\n" : "",
      format.has_reftable ? "refStorage = reftable\n" : "");
}

}  // namespace

bool has_git() {
  return git_path().has_value();
}

process::Launcher& git_launcher() {
  static GitLauncher launcher;
  return launcher;
}

sandbox::Command git_command(const std::vector<std::string>& arguments, std::string folder) {
  sandbox::Command command{.arguments = {git_path().value_or("git")},
                           .folder = std::move(folder),
                           .timeout = git_time_limit};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

std::optional<process::ProgramResult> run_git(const sandbox::Command& command,
                                              std::string_view input) {
  if (!has_git()) return std::nullopt;
  try {
    return process::run_program(git_launcher(), command, input, {});
  } catch (const std::runtime_error& failure) {
    spdlog::warn("git gave no answer: {}", failure.what());
    return std::nullopt;
  }
}

RepositoryFormat format_in(std::string_view config) {
  RepositoryFormat format;
  for (const std::string_view line : split_lines(config)) {
    std::string setting = lower_case(trim(line));
    std::erase_if(setting, [](char letter) { return letter == ' ' || letter == '"'; });
    if (setting.starts_with("objectformat=sha256")) format.has_sha256 = true;
    if (setting.starts_with("refstorage=reftable")) format.has_reftable = true;
  }
  return format;
}

RepositoryFormat format_of(const sandbox::GitLayout& repository) {
  return format_in(read_git_file(sandbox::join(repository.common_folder, "config")));
}

std::string read_git_file(const std::string& path) {
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return "";
  const sandbox::Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  return file ? file.read(text_limit) : "";
}

ScratchRepository::ScratchRepository(const std::string& folder, RepositoryFormat format)
    : git_folder_(Tree::create(sandbox::join(folder, "git"))),
      worktree_(Tree::create(sandbox::join(folder, "worktree"))) {
  git_folder_.make_folders("objects");
  git_folder_.make_folders("refs");
  write_scratch_file(git_folder_, "HEAD", "ref: refs/heads/scratch\n");
  write_scratch_file(git_folder_, "config", config_for(format));
}

sandbox::Command ScratchRepository::command(const std::vector<std::string>& arguments) const {
  sandbox::Command command = git_command(arguments, worktree_.path());
  command.variables = {{"GIT_DIR", git_folder_.path()},
                       {"GIT_WORK_TREE", worktree_.path()},
                       {"GIT_CONFIG_NOSYSTEM", "1"},
                       {"GIT_CONFIG_GLOBAL", "/dev/null"},
                       {"GIT_FLUSH", "1"}};
  return command;
}

void write_scratch_file(const Tree& tree, const std::string& path, std::string_view text) {
  tree.make_folders(sandbox::parent_of(path));
  tree.create_file(path).write(text);
}

}  // namespace galley::changes
