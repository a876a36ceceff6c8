#include "workspace/masking_launcher.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "base/text.hpp"
#include "secrets/command_mentions.hpp"
#include "secrets/files.hpp"
#include "secrets/names.hpp"

namespace galley::workspace {
namespace {

constexpr size_t always_checked_chunks = 64;
constexpr size_t always_made_walks = 4;
constexpr size_t longest_held_line = 8192;

/// Returns a line from its name on, if it may be an env file's, as `cat` or `grep -r` prints it.
/// Otherwise returns "". Assignments in source code and in logs must not count.
std::string_view assignment_in(std::string_view line) {
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos || line.size() > longest_held_line) return "";
  const std::string_view name = secrets::trailing_name(line.substr(0, equals));
  const std::string_view before = line.substr(0, equals - name.size());
  const bool is_in_capitals =
      name.size() > 1 && std::ranges::none_of(name, [](char byte) { return byte >= 'a'; });
  const bool is_bare = is_in_capitals && (before.empty() || before == "export ");
  const size_t colon = before.find(':');
  const bool follows_path =
      colon != std::string_view::npos && secrets::holds_secrets(before.substr(0, colon));
  return is_bare || follows_path ? line.substr(before.size()) : "";
}

/// A line that is too long to be held counts as finished.
size_t start_of_last_line(std::string_view text) {
  const size_t start = text.rfind('\n') + 1;
  return text.size() - start > longest_held_line ? text.size() : start;
}

/// Lets costly work run a number of times, and beyond that for a twentieth of the time.
class Throttle {
 public:
  explicit Throttle(size_t free_runs) : free_runs_(free_runs) {}

  void run(const std::function<void()>& work) {
    constexpr int share = 20;
    const Clock::time_point now = Clock::now();
    if (++runs_ > free_runs_ && spent_ >= (now - start_) / share) return;
    work();
    spent_ += Clock::now() - now;
  }

 private:
  using Clock = std::chrono::steady_clock;

  size_t free_runs_;
  size_t runs_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::duration spent_{};
};

/// Masks one command's output. The command may have just written the env file that it now prints,
/// so this looks for new secrets before it passes anything on.
class MaskedOutput {
 public:
  MaskedOutput(ProjectSecrets& secrets, const std::string& command, const sandbox::OutputSink& sink)
      : secrets_(secrets), sink_(sink), stream_(command) {}

  void write(std::string_view chunk) {
    text_ += chunk;
    const size_t last_line = start_of_last_line(text_);
    // Half of a value would not be recognised, so an assignment waits for the end of its line.
    const std::string_view unfinished = std::string_view(text_).substr(last_line);
    // A progress bar, which has carriage returns, may never end its line.
    const bool waits =
        !assignment_in(unfinished).empty() && unfinished.find('\r') >= unfinished.size() - 1;
    look_for_secrets(std::string_view(text_).substr(0, last_line));
    pass_on(waits ? std::max(last_line, passed_) : text_.size());
    text_.erase(0, last_line);
    passed_ -= last_line;
  }

  void finish() {
    if (passed_ < text_.size()) look_for_secrets(text_);
    pass_on(text_.size());
    send(stream_.finish(*secrets_.known()->masker()));
  }

 private:
  void look_for_secrets(std::string_view lines) {
    checks_.run([&] { secrets_.check_files(); });
    const secrets::Secrets unknown = unknown_secrets_in(lines);
    if (unknown.empty()) return;
    walks_.run([&] {
      // `tee` prints a line before its file has it, so the file's content would not be enough.
      if (secrets_.find_files_written_since(started_)) secrets_.known()->add(unknown);
    });
  }

  secrets::Secrets unknown_secrets_in(std::string_view lines) {
    secrets::Secrets unknown;
    if (lines.find('=') == std::string_view::npos) return unknown;
    const auto masker = secrets_.known()->masker();
    for (const std::string_view line : split_lines(lines)) {
      const std::string_view assignment = assignment_in(line);
      if (assignment.empty()) continue;
      for (secrets::Secret& secret : secrets::secrets_in_file(".env", assignment)) {
        if (!masker->knows(secret.value)) unknown.push_back(std::move(secret));
      }
    }
    return unknown;
  }

  void pass_on(size_t end) {
    const size_t start = std::exchange(passed_, end);
    send(stream_.append(*secrets_.known()->masker(),
                        std::string_view(text_).substr(start, end - start)));
  }

  void send(const std::string& text) const {
    if (!text.empty()) sink_(text);
  }

  ProjectSecrets& secrets_;
  const sandbox::OutputSink& sink_;
  secrets::StreamMasker stream_;
  /// The unfinished line, of which `stream_` has had the first `passed_` bytes.
  std::string text_;
  size_t passed_ = 0;
  sandbox::Time started_ = std::chrono::system_clock::now();
  Throttle checks_{always_checked_chunks};
  Throttle walks_{always_made_walks};
};

}  // namespace

sandbox::Outcome MaskingLauncher::run(const sandbox::Command& command,
                                      const sandbox::OutputSink& output,
                                      const std::stop_token& stop) {
  secrets_.add_readable(command.reach.readable);
  secrets_.add_readable(command.reach.writable);
  const std::string text = fmt::format("{}", fmt::join(command.arguments, "\n"));
  secrets_.expect_files(secrets::secret_files_named_in(text, command.folder));
  MaskedOutput masked(secrets_, text, output);
  const sandbox::Outcome outcome =
      launcher_.run(command, [&](std::string_view chunk) { masked.write(chunk); }, stop);
  masked.finish();
  return outcome;
}

}  // namespace galley::workspace
