#include "workspace/environment/devcontainer_image.hpp"

#include "base/stoppable_mutex.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "galley/sandbox/tree.hpp"
#include "process/bounded_output.hpp"
#include "process/program.hpp"

namespace galley::workspace {
namespace {

constexpr size_t kept_build_output = 1000;

sandbox::Command engine_command(const config::Config& config, std::vector<std::string> arguments) {
  const sandbox::ContainerOptions options{.engine = config.sandbox.engine,
                                          .environment = sandbox::current_environment()};
  arguments.insert(arguments.begin(), sandbox::find_container_engine(options));
  return {.arguments = std::move(arguments), .folder = "/", .timeout = {}};
}

class BuildingDriver final : public sandbox::MachineDriver {
 public:
  BuildingDriver(config::Config config, std::shared_ptr<sandbox::MachineDriver> driver)
      : config_(std::move(config)), driver_(std::move(driver)) {}

  sandbox::Confiner kind() const override { return driver_->kind(); }
  std::string describe() const override { return driver_->describe(); }

  void run(const sandbox::MachineSpec& spec, int stream, const std::stop_token& stop) override {
    process::BoundedOutput output(kept_build_output);
    const auto collect = [&](std::string_view bytes) { output.append(bytes); };
    const std::string failure = build_devcontainer_image(config_, collect, stop);
    if (!failure.empty())
      throw Error("The devcontainer's image was not built: {}.\n{}", failure,
                  to_utf8(output.text()));
    driver_->run(spec, stream, stop);
  }

 private:
  config::Config config_;
  std::shared_ptr<sandbox::MachineDriver> driver_;
};

}  // namespace

bool lacks_devcontainer_image(const config::Config& config, const std::stop_token& stop) {
  if (!config.devcontainer.build) return false;
  process::HostLauncher launcher(sandbox::current_environment());
  const auto command = engine_command(config, {"image", "inspect", config.sandbox.image});
  return process::run_program(launcher, command, "", stop).status != 0;
}

std::string build_devcontainer_image(const config::Config& config,
                                     const sandbox::OutputSink& output,
                                     const std::stop_token& stop) {
  static StoppableMutex building;
  const StoppableMutex::Lock lock(building, StoppableMutex::Sharing::exclusive, stop);
  if (!config.devcontainer.build || !lacks_devcontainer_image(config, stop)) return "";
  const config::ImageBuild& build = *config.devcontainer.build;
  // The engine gets the text that was trusted, since the file may have changed meanwhile.
  const sandbox::TemporaryFolder folder;
  sandbox::Tree(folder.path()).write_file("Dockerfile", [&](const sandbox::Fd& file) {
    file.write(build.dockerfile);
  });
  std::vector<std::string> arguments = {"build", "--force-rm", "--tag=" + config.sandbox.image,
                                        "--file=" + sandbox::join(folder.path(), "Dockerfile")};
  if (!build.target.empty()) arguments.push_back("--target=" + build.target);
  for (const auto& [name, value] : build.arguments) {
    arguments.push_back(fmt::format("--build-arg={}={}", name, value));
  }
  arguments.push_back(build.context);
  process::HostLauncher launcher(sandbox::current_environment(),
                                 sandbox::KillOnCrash::process_group);
  const sandbox::Outcome outcome = launcher.run(engine_command(config, arguments), output, stop);
  if (outcome.ending == sandbox::Ending::stopped) throw process::Stopped("Stopped.");
  return outcome.status == 0 ? "" : fmt::format("exit status {}", outcome.status);
}

std::shared_ptr<sandbox::MachineDriver> with_devcontainer_build(
    const config::Config& config, std::shared_ptr<sandbox::MachineDriver> driver) {
  if (!config.devcontainer.build) return driver;
  return std::make_shared<BuildingDriver>(config, std::move(driver));
}

}  // namespace galley::workspace
