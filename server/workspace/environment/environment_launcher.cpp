#include "workspace/environment/environment_launcher.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "process/program.hpp"

namespace galley::workspace {
namespace {

constexpr size_t printed_secret_limit = size_t{64} * 1024;
constexpr const char* exports_variable = "GALLEY_EXPORTS";
/// A shell inside the sandbox sets the variables. So `$HOME` and `$PATH` have their values there,
/// and a variable such as LD_LIBRARY_PATH cannot act on the program that makes the sandbox.
constexpr const char* exporting_script =
    R"(eval "$GALLEY_EXPORTS"; unset GALLEY_EXPORTS; exec "$@")";

/// The command runs in the home folder, since the agent can change what a project's scripts do.
std::string printed_secret(const std::string& script, const std::stop_token& stop) {
  process::HostLauncher launcher(sandbox::current_environment());
  const sandbox::Command command{.arguments = {"/bin/sh", "-c", script},
                                 .folder = sandbox::UserFolders::from_environment().home};
  process::ProgramResult result =
      process::run_program(launcher, command, "", stop, printed_secret_limit);
  std::string value(without_bom(result.output));
  value.erase(value.find_last_not_of("\r\n") + 1);
  if (result.status != 0) {
    result.errors = secrets::Masker(secrets::Secrets{{"SECRET", value}}).mask(result.errors);
    throw Error("its command failed: {}", result.error_text());
  }
  if (value.empty()) throw Error("its command printed nothing.");
  if (result.output.size() == printed_secret_limit || value.find('\0') != std::string::npos)
    throw Error("its command must print text of less than 64 KiB.");
  return value;
}

std::string value_of_secret(const config::SecretSource& source, const std::stop_token& stop) {
  if (!source.command.empty()) return printed_secret(source.command, stop);
  std::string value = sandbox::current_environment()[source.variable];
  if (value.empty()) throw Error("${} was not set when Galley started.", source.variable);
  return value;
}

}  // namespace

void EnvironmentLauncher::activate(const config::Config& config,
                                   const config::Environment& environment,
                                   const std::stop_token& stop, bool renews) {
  const StoppableMutex::Lock lock(activating_, StoppableMutex::Sharing::exclusive, stop);
  Active next = active_.get();
  next.variables = config.devcontainer.environment.variables;
  std::erase_if(next.variables,
                [&](const auto& each) { return environment.secrets.contains(each.name); });
  std::ranges::copy(environment.variables, std::back_inserter(next.variables));
  if (!renews && next.sources == environment.secrets) return replace(std::move(next));
  next.sources = environment.secrets;
  next.secrets.clear();
  for (const auto& [name, source] : environment.secrets) {
    try {
      const secrets::Secret secret{name, value_of_secret(source, stop)};
      next.secrets[name] = secret.value;
      known_.add({secret});
      fetched_.update([&](secrets::Secrets& fetched) {
        if (std::ranges::count(fetched, secret.value, &secrets::Secret::value) == 0)
          fetched.push_back(secret);
      });
    } catch (const std::runtime_error& failure) {
      replace({});
      if (stop.stop_requested()) throw;
      throw Error("The environment {} lacks its secret {}, since {}", environment.name, name,
                  known_.mask(failure.what()));
    }
  }
  replace(std::move(next));
}

void EnvironmentLauncher::replace(Active next) {
  active_.update([&](Active& active) {
    const bool is_same = active.variables == next.variables && active.secrets == next.secrets;
    next.revision = active.revision + (is_same ? 0 : 1);
    active = std::move(next);
  });
}

sandbox::Outcome EnvironmentLauncher::run(const sandbox::Command& command,
                                          const sandbox::OutputSink& output,
                                          const std::stop_token& stop) {
  const Active active = active_.get();
  sandbox::Command prepared = command;
  prepared.variables.insert(active.secrets.begin(), active.secrets.end());
  // A guest's own variables, such as the address of its key's proxy, must stay as they are.
  std::string exports;
  for (const auto& [name, word] : active.variables) {
    if (!command.variables.contains(name)) exports += fmt::format("export {}={}\n", name, word);
  }
  if (!exports.empty()) {
    const std::vector<std::string> shell = {"/bin/sh", "-c", exporting_script, "sh"};
    prepared.variables[exports_variable] = exports;
    prepared.arguments.insert(prepared.arguments.begin(), shell.begin(), shell.end());
    prepared.literal_arguments += shell.size();
  }
  return launcher_.run(prepared, output, stop);
}

}  // namespace galley::workspace
