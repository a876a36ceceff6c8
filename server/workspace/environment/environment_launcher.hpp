#pragma once

#include <memory>

#include "base/stoppable_mutex.hpp"
#include "base/synchronized.hpp"
#include "config/config.hpp"
#include "process/launcher.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::workspace {

/// Starts commands through another launcher, with an environment's variables and secrets. The
/// secrets are kept only here and in the masker. Any thread may call it.
class EnvironmentLauncher final : public process::Launcher {
 public:
  EnvironmentLauncher(secrets::KnownSecrets& known, process::Launcher& launcher)
      : known_(known), launcher_(launcher) {}

  /// Gives later commands the variables of a devcontainer and then the environment's. The secrets
  /// are fetched if their sources have changed, or if `renews` is set. If that fails, this throws
  /// and later commands get nothing.
  void activate(const config::Config& config, const config::Environment& environment,
                const std::stop_token& stop, bool renews = false);
  /// Grows whenever commands start to get other values.
  size_t revision() const { return active_.read(&Active::revision); }
  /// Includes those of earlier environments, which the draft may still hold.
  secrets::Secrets secrets() const { return fetched_.get(); }

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override;

 private:
  struct Active {
    std::vector<config::EnvironmentVariable> variables;
    std::map<std::string, config::SecretSource> sources;
    sandbox::Environment secrets;
    size_t revision = 0;
  };

  void replace(Active next);

  secrets::KnownSecrets& known_;
  process::Launcher& launcher_;
  StoppableMutex activating_;
  Synchronized<Active> active_;
  Synchronized<secrets::Secrets> fetched_;
};

}  // namespace galley::workspace
