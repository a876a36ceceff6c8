#include "workspace/environment/saved_setup_driver.hpp"

#include <sys/file.h>

#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "process/bounded_output.hpp"
#include "workspace/environment/container_image.hpp"
#include "workspace/environment/saved_folders.hpp"

namespace galley::workspace {
namespace {

constexpr size_t kept_build_output = 1000;

class SavedSetupDriver final : public sandbox::MachineDriver {
 public:
  SavedSetupDriver(config::Config config, std::shared_ptr<sandbox::MachineDriver> driver)
      : config_(std::move(config)), driver_(std::move(driver)) {}

  sandbox::Confiner kind() const override { return driver_->kind(); }
  std::string describe() const override { return driver_->describe(); }

  void run(const sandbox::MachineSpec& spec, int stream, const std::stop_token& stop) override {
    const sandbox::Fd lock = lock_folder(spec.state_folder, LOCK_SH);
    if (kind() == sandbox::Confiner::vm) return driver_->run(spec, stream, stop);
    const ContainerImage image(config_, spec.state_folder, stop);
    process::BoundedOutput output(kept_build_output);
    const std::string failure = image.prepare(
        {config_.sandbox.rules}, [&](std::string_view bytes) { output.append(bytes); },
        Rebuild::no);
    if (!failure.empty()) {
      throw Error("The devcontainer's image was not built: {}.\n{}", failure,
                  to_utf8(output.text()));
    }
    const auto from_kept_image = image.driver();
    (from_kept_image ? from_kept_image : driver_)->run(spec, stream, stop);
  }

 private:
  config::Config config_;
  std::shared_ptr<sandbox::MachineDriver> driver_;
};

}  // namespace

std::shared_ptr<sandbox::MachineDriver> with_saved_setup(
    const config::Config& config, std::shared_ptr<sandbox::MachineDriver> driver) {
  return std::make_shared<SavedSetupDriver>(config, std::move(driver));
}

}  // namespace galley::workspace
