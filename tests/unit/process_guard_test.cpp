#include "limits/process_guard.hpp"

#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <thread>

#include "process.hpp"

namespace process_guard_tests {

namespace sandbox = galley::sandbox;

/// Runs a shell with some children until it is destroyed. All exist once it has been made.
class RunningCommand {
 public:
  explicit RunningCommand(int children)
      : command_{.arguments = {"/bin/sh", "-c",
                               "for n in $(seq $0); do sleep 300 & done; echo $$; wait",
                               std::to_string(children)}},
        thread_([this](const std::stop_token& stop) {
          const auto note_pid = [this](std::string_view output) {
            watched->pid = std::stoi(std::string(output));
            watched->pid.notify_all();
          };
          sandbox::run_process(sandbox::plain_launch(command_, environment_), note_pid, stop);
        }) {
    watched->pid.wait(0);
  }

  const std::shared_ptr<sandbox::Watched> watched = std::make_shared<sandbox::Watched>("");

 private:
  sandbox::Environment environment_{{"PATH", "/usr/bin:/bin"}};
  sandbox::Command command_;
  std::jthread thread_;
};

TEST_CASE("a server that was last sampled as it started is spared for a newer command's excess") {
  const RunningCommand server(8);
  const sandbox::Limits limits{.memory_bytes = 0, .processes = 10};
  sandbox::ProcessGuard guard;
  guard.check({server.watched}, limits);
  server.watched->threads = {.amount = 1};
  const RunningCommand newer(4);
  guard.check({server.watched, newer.watched}, limits);
  CHECK_FALSE(server.watched->overrun().has_value());
  CHECK(newer.watched->overrun().has_value());
}

}  // namespace process_guard_tests
