#include <chrono>
#include <condition_variable>
#include <mutex>

#include "machine/connection.hpp"
#include "support.hpp"

namespace {

/// Never starts an executor, like an engine that hangs.
class HangingDriver final : public galley::sandbox::MachineDriver {
 public:
  galley::sandbox::Confiner kind() const override { return galley::sandbox::Confiner::container; }
  std::string describe() const override { return "container"; }

  void run(const galley::sandbox::MachineSpec& /*spec*/, int /*stream*/,
           const std::stop_token& stop) override {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, stop, [] { return false; });
    was_stopped = true;
  }

  bool was_stopped = false;
};

}  // namespace

TEST_CASE("a machine that hangs while starting is ended at the time limit") {
  HangingDriver driver;
  galley::sandbox::MachineConnection connection(driver, {});
  CHECK_THROWS_WITH(connection.wait_until_ready({}, std::chrono::minutes(0)),
                    "The container could not start, so nothing was run. It was still starting "
                    "after 0 minutes, and was stopped. Check that the engine can run the image by "
                    "itself. If the image is slow to download, pull it first.");
  CHECK(driver.was_stopped);
  CHECK(connection.has_ended());
}

TEST_CASE("a cancelled wait leaves a machine starting") {
  HangingDriver driver;
  galley::sandbox::MachineConnection connection(driver, {});
  std::stop_source source;  // NOLINT(misc-const-correctness): only libstdc++ allows const here.
  source.request_stop();
  CHECK_FALSE(connection.wait_until_ready(source.get_token()));
  CHECK_FALSE(connection.has_ended());
}
