#include "session/doctor/doctor.hpp"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "session/choices.hpp"
#include "session/doctor/guest_check.hpp"
#include "session/doctor/language_check.hpp"
#include "session/doctor/machine_check.hpp"
#include "store/database.hpp"
#include "workspace/setup.hpp"
#include "workspace/trust.hpp"

namespace galley::session {
namespace {

using CheckStatus = Check::Status;
using workspace::Setup;

std::string install_command(std::string_view package) {
  for (const auto& [manager, command] : {std::pair{"apt-get", "sudo apt install"},
                                         {"dnf", "sudo dnf install"},
                                         {"pacman", "sudo pacman -S"},
                                         {"zypper", "sudo zypper install"},
                                         {"apk", "sudo apk add"},
                                         {"brew", "brew install"}}) {
    if (sandbox::find_program(manager, sandbox::current_environment()))
      return fmt::format("Install it:\n  {} {}", command, package);
  }
  return fmt::format("Install the package {}, and put its program on PATH.", package);
}

std::string advice_on_namespaces() {
  const bool can_be_applied = !sandbox::namespace_fix(true).commands.empty();
  return sandbox::how_to_allow_namespaces() +
         (can_be_applied ? "\ngalley doctor --fix does that, after asking." : "");
}

class Doctor {
 public:
  explicit Doctor(std::string folder) : folder_(std::move(folder)) {}

  Check check_config() {
    std::ignore = store::open();
    config_ = workspace::load_config({folder_});
    has_config_ = true;
    const bool exists = std::filesystem::exists(config_.path);
    return {.status = config_.warnings.empty() ? CheckStatus::ok : CheckStatus::warning,
            .found = exists ? config_.path : fmt::format("the defaults, with no {}", config_.path),
            .limits = config_.warnings};
  }

  Check check_model() {
    if (!has_config_)
      return {.status = CheckStatus::warning, .found = "not tried, until the config is fixed"};
    return {.found = check_default(config_, {})};
  }

  Check check_draft() {
    Check check;
    try {
      root_ = sandbox::check_root(folder_, user_);
    } catch (const Error& refusal) {
      root_ = empty_folder_.emplace().path();
      check.limits.push_back(fmt::format("Tried in an empty folder. {}", refusal.what()));
    }
    draft_ = sandbox::open_draft({.storage = storage_.emplace(user_.galley_state).path(),
                                  .layers = sandbox::layers_for({root_}, user_)},
                                 config_.sandbox.draft_kind());
    if (config_.sandbox.runtime != config::SandboxRuntime::native)
      draft_.why_a_mirror = "commands run in a container or a VM";
    const Setup setup{.draft = std::string(draft_.backend->name()),
                      .why_a_mirror = draft_.why_a_mirror};
    check.found = setup.describe_draft();
    if (draft_.why_a_mirror.empty()) return check;
    check.limits.push_back(fmt::format(
        "It is a copy of the workspace, in {}, which has {} MiB free.", user_.galley_state,
        std::filesystem::space(user_.galley_state).available >> 20U));
    if (draft_.backend->namespaces().user < 0) check.fix = advice_on_namespaces();
    if (!check.fix.empty()) check.status = CheckStatus::warning;
    return check;
  }

  Check check_sandbox() {
    if (!draft_.backend || !storage_)
      return {.status = CheckStatus::warning, .found = "not tried, since there is no draft"};
    sandbox::Tree(storage_->path()).make_folders("temp");
    sandbox::Policy policy{.user = user_,
                           .roots = {root_},
                           .hidden = user_.secrets(),
                           .temp = sandbox::join(storage_->path(), "temp"),
                           .environment = sandbox::current_environment()};
    if (config_.sandbox.runtime != config::SandboxRuntime::native)
      return check_container_or_vm(config_, *draft_.backend, policy, storage_->path());
    const Setup setup =
        workspace::choose_setup(*draft_.backend, "", config_.sandbox.mode, policy, "");
    Check check{.found = setup.describe_sandbox(), .limits = setup.gaps(), .fix = fix_for(setup)};
    if (!check.fix.empty()) check.status = CheckStatus::warning;
    if (setup.protection() == policy::Protection::missing) check.status = CheckStatus::failure;
    return check;
  }

  static Check check_ripgrep() {
    const sandbox::Environment environment = sandbox::current_environment();
    std::string output;
    const auto keep = [&](std::string_view chunk) { output += chunk; };
    const auto program = sandbox::find_program("rg", environment);
    if (program &&
        sandbox::run_outside({{*program, "--version"}, "/"}, environment, keep, {}).status == 0)
      return {.found = fmt::format("{}, at {}", first_line_of(output), *program)};
    return {.status = CheckStatus::failure,
            .found = program ? *program + " does not run" : "there is no rg on PATH",
            .limits = {"The agent cannot list or search files."},
            .fix = install_command("ripgrep")};
  }

  static Check check_git() {
    if (const auto program = sandbox::find_program("git", sandbox::current_environment()))
      return {.found = *program};
    return {.status = CheckStatus::warning,
            .found = "there is no git on PATH",
            .limits = {"Nothing counts as ignored, so each file of a build is a change to review."},
            .fix = install_command("git")};
  }

  const std::map<std::string, config::Guest>& guests() const { return config_.guests; }
  const config::LanguageServers& lsp() const { return config_.lsp; }
  const sandbox::UserFolders& user() const { return user_; }

 private:
  std::string fix_for(const Setup& setup) const {
    if (setup.is_turned_off)
      return fmt::format("Remove the setting from {}.", config_.origins.at("sandbox.mode"));
    const auto& obstacles = setup.choice.obstacles;
    if (obstacles.empty()) return "";
    if (obstacles.front().confiner == sandbox::Confiner::seatbelt)
      return "Start Galley outside any other sandbox, since Seatbelt cannot be nested.";
    std::vector<std::string> steps;
    if (!sandbox::find_program("bwrap", sandbox::current_environment()))
      steps.push_back(install_command("bubblewrap"));
    if (!setup.has_namespaces)
      steps.emplace_back("Bubblewrap needs user namespaces: see draft, above.");
    if (steps.empty()) steps.push_back(sandbox::how_to_allow_namespaces());
    return fmt::format("{}", fmt::join(steps, "\n"));
  }

  std::string folder_;
  sandbox::UserFolders user_ = sandbox::UserFolders::from_environment();
  /// The configuration holds the defaults until `check_config` has succeeded.
  config::Config config_;
  bool has_config_ = false;
  std::optional<sandbox::TemporaryFolder> empty_folder_;
  std::string root_;
  std::optional<sandbox::TemporaryFolder> storage_;
  sandbox::OpenedDraft draft_;
};

}  // namespace

void check_machine(const std::string& folder, const std::function<void(const Check&)>& report) {
  const auto attempt = [&](const std::string& name, const std::function<Check()>& work) {
    Check check;
    try {
      check = work();
    } catch (const sandbox::NoNamespaces& refusal) {
      check = {
          .status = CheckStatus::failure, .found = refusal.what(), .fix = advice_on_namespaces()};
    } catch (const std::exception& failure) {
      check = {.status = CheckStatus::failure, .found = failure.what()};
    }
    check.name = name;
    report(check);
  };
  Doctor doctor(folder);
  attempt("config", [&] { return doctor.check_config(); });
  attempt("model", [&] { return doctor.check_model(); });
  attempt("draft", [&] { return doctor.check_draft(); });
  attempt("sandbox", [&] { return doctor.check_sandbox(); });
  attempt("ripgrep", Doctor::check_ripgrep);
  attempt("git", Doctor::check_git);
  attempt("lsp", [&] { return check_language_servers(doctor.lsp(), folder); });
  for (const auto& entry : doctor.guests()) {
    attempt("agent:" + entry.first, [&] { return check_guest(entry.second, doctor.user()); });
  }
}

}  // namespace galley::session
