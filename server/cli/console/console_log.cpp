#include "cli/console/console_log.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <mutex>

#include "base/text.hpp"
#include "cli/console/console.hpp"
#include "cli/terminal/terminal.hpp"

namespace galley::cli {
namespace {

class ConsoleSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    const std::string line = "galley: " + make_visible(text);
    if (!Console::print_if_open(styled(line, sgr::yellow) + "\n")) write_raw(line + "\n", stderr);
  }
  void flush_() override {}
};

}  // namespace

void send_log_through_console() {
  spdlog::default_logger()->sinks() = {std::make_shared<ConsoleSink>()};
}

}  // namespace galley::cli
