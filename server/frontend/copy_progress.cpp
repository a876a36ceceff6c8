#include "frontend/copy_progress.hpp"

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::frontend {
namespace {

/// A smaller copy is over before anybody could read the notice.
constexpr std::uint64_t files_worth_a_notice = 2000;
constexpr std::uint64_t bytes_worth_a_notice = std::uint64_t{200} << 20U;
/// The interval doubles, since each notice stays in the chat.
constexpr auto first_progress_interval = std::chrono::seconds(3);

/// Weighs files and bytes equally, since either can be what takes the time.
std::uint64_t percentage(const sandbox::Progress& progress) {
  return 50 * progress.files / std::max<std::uint64_t>(progress.total_files, 1) +
         50 * progress.bytes / std::max<std::uint64_t>(progress.total_bytes, 1);
}

}  // namespace

sandbox::ProgressListener copy_progress(Frontend& frontend, const std::stop_token& stop) {
  auto last_shown = std::chrono::steady_clock::now();
  auto interval = first_progress_interval;
  return [=, &frontend](const sandbox::Progress& progress) mutable {
    if (stop.stop_requested()) throw Error("Stopped while the draft's copy was being made.");
    const auto now = std::chrono::steady_clock::now();
    const bool is_large = progress.total_files >= files_worth_a_notice ||
                          progress.total_bytes >= bytes_worth_a_notice;
    if (progress.files == 0 && is_large) {
      frontend.on_notice(
          fmt::format("Copying {} ({} MiB) for the draft. Later sessions reuse the copy.",
                      count_of(progress.total_files, "file"), progress.total_bytes >> 20U));
      last_shown = now;
    } else if (now - last_shown >= interval) {
      interval *= 2;
      frontend.on_notice(
          fmt::format("Copied {}%", std::min<std::uint64_t>(percentage(progress), 99)));
      last_shown = now;
    }
  };
}

}  // namespace galley::frontend
