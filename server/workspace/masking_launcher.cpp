#include "workspace/masking_launcher.hpp"

namespace galley::workspace {
namespace {

/// Checks for new secrets take at most this long, and beyond it one part in twenty of the time.
constexpr std::chrono::milliseconds free_checking_time(50);
constexpr int checking_share = 20;

}  // namespace

sandbox::Outcome MaskingLauncher::run(const sandbox::Command& command,
                                      const sandbox::OutputSink& output,
                                      const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  secrets_.add_readable(command.reach.readable);
  secrets_.add_readable(command.reach.writable);
  secrets::StreamMasker stream;
  const auto pass_on = [&](const std::string& text) {
    if (!text.empty()) output(text);
  };
  const Clock::time_point start = Clock::now();
  Clock::duration checking{};
  const auto mask_chunk = [&](std::string_view chunk) {
    // The command may have just written the env file that it now prints.
    if (const auto now = Clock::now();
        checking < free_checking_time + (now - start) / checking_share) {
      secrets_.check_files();
      checking += Clock::now() - now;
    }
    pass_on(stream.append(*secrets_.known()->masker(), chunk));
  };
  const sandbox::Outcome outcome = launcher_.run(command, mask_chunk, stop);
  pass_on(stream.finish(*secrets_.known()->masker()));
  return outcome;
}

}  // namespace galley::workspace
