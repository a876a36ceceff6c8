#include <future>
#include <latch>

#include "base/text.hpp"
#include "galley/sandbox/base64.hpp"
#include "process/jobs.hpp"
#include "process/program.hpp"
#include "support.hpp"

namespace {

namespace process = galley::process;

process::ProgramResult run_script(const std::string& script, std::string_view input,
                                  size_t limit = std::string::npos) {
  process::HostLauncher launcher(galley::sandbox::Environment{{"PATH", "/usr/bin:/bin"}});
  return process::run_program(launcher, {.arguments = {"sh", "-c", script}, .folder = "/"}, input,
                              {}, limit);
}

/// Its one command notices a stop, but ends only when the test lets it.
struct SlowToStop final : process::Launcher {
  galley::sandbox::Outcome run(const galley::sandbox::Command& /*command*/,
                               const galley::sandbox::OutputSink& /*output*/,
                               const std::stop_token& stop) override {
    const std::stop_callback on_stop(stop, [this] { asked_to_stop.count_down(); });
    may_end.wait();
    return {.ending = galley::sandbox::Ending::stopped};
  }

  std::latch asked_to_stop{1};
  std::latch may_end{1};
};

}  // namespace

TEST_CASE("a program's input, output and errors stay apart, however large") {
  const std::string input(size_t{4} << 20, 'x');
  const process::ProgramResult result = run_script("cat; echo oops >&2; exit 3", input);
  CHECK(result.status == 3);
  CHECK((result.output == input));
  CHECK(result.errors == "oops\n");
  CHECK(run_script("cat", input, 5).output == "xxxxx");
  CHECK(run_script("echo unread", input).output == "unread\n");
}

TEST_CASE("a daemon that keeps a program's streams open is not waited for") {
  const auto start = std::chrono::steady_clock::now();
  CHECK(run_script("bash -c 'set -m; sleep 3 &'; echo done", "").output == "done\n");
  CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(2));
}

TEST_CASE("jobs answer while another thread waits for one to stop") {
  SlowToStop launcher;
  process::Jobs jobs;
  const auto writes = galley::sandbox::Access::read_write;
  jobs.start(launcher, {.arguments = {"serve"}, .access = writes});
  auto stopped = std::async(std::launch::async, [&] { return jobs.stop_all(writes); });
  launcher.asked_to_stop.wait();
  CHECK(jobs.commands().size() == 1);
  launcher.may_end.count_down();
  CHECK(stopped.get() == 1);
  CHECK(jobs.commands().empty());
}

TEST_CASE("base64 and URL encoding") {
  CHECK(galley::sandbox::to_base64("").empty());
  CHECK(galley::sandbox::to_base64("f") == "Zg==");
  CHECK(galley::sandbox::to_base64("fo") == "Zm8=");
  CHECK(galley::sandbox::to_base64("foo\xFB\xFF\xFE") == "Zm9v+//+");
  CHECK(galley::url_encoded("a-b/\xC3\xA9 ~") == "a-b%2F%C3%A9%20~");
  CHECK(galley::url_encoded("a/b#", "/") == "a/b%23");
}
