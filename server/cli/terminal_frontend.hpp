#pragma once

#include <deque>
#include <mutex>

#include "cli/terminal.hpp"
#include "session/session.hpp"

namespace galley::cli {

struct Manner {
  bool shows_findings = true;
  bool rewinds_unasked = false;
};

void show_finding(Terminal& terminal, const tools::Finding& finding);

/// Shows a turn as text. Without a user at the terminal it refuses what would ask, and keeps the
/// draft.
class TerminalFrontend final : public session::Frontend {
 public:
  explicit TerminalFrontend(Terminal& terminal, Manner manner = {})
      : terminal_(terminal), manner_(manner) {}

  /// The last that was reported, if any.
  void show_usage();

  void on_text(std::string_view text) override;
  void on_thought(std::string_view text) override;
  void on_notice(std::string_view text) override;
  void on_call(const session::Call& call) override;
  void on_call_running(const session::Call& call) override;
  void on_call_output(const session::Call& call, std::string_view bytes) override;
  void on_call_finished(const session::Call& call, const tools::Result& result) override;
  void on_subagent_call(const session::Call& call, const tools::Result& result) override;
  void on_mode(policy::Mode mode) override;
  void on_options() override {}
  void on_usage(const session::Fill& fill) override { fill_ = fill; }
  void on_todos(const std::vector<tools::Todo>& todos) override;
  std::vector<session::Prompt> take_steering() override;
  void on_listing(std::string_view text) override;

  session::Approval approve(const session::Call& call, const session::Question& question,
                            const std::stop_token& stop) override;
  session::Choice offer_host(const std::string& host, const std::stop_token& stop) override;
  bool approve_trust(const std::string& path, const std::string& text,
                     const std::stop_token& stop) override;
  bool approve_rewind(const session::RewindQuestion& question,
                      const std::stop_token& stop) override;
  session::PlanAnswer approve_plan(const std::string& plan, const std::string& path,
                                   const std::stop_token& stop) override;
  void review(session::Review& review, const std::stop_token& stop) override;

 private:
  enum class Block : std::uint8_t { none, text, thought, calls };

  /// Shows the first lines of a command's output as they come, and the last ones at its end.
  class Output {
   public:
    void append(Terminal& terminal, std::string_view bytes);
    void finish(Terminal& terminal);

   private:
    void end_line(Terminal& terminal);

    std::string line_;
    std::deque<std::string> last_lines_;
    size_t count_ = 0;
  };

  /// Takes the terminal from the sub-agents, and first shows what they have done meanwhile.
  std::unique_lock<std::recursive_mutex> hold();
  void show_backlog();
  void begin(Block block);

  Terminal& terminal_;
  Manner manner_;
  std::recursive_mutex screen_;
  std::mutex backlog_mutex_;
  /// Sub-agents' calls that came while the terminal was taken.
  std::vector<std::pair<session::Call, tools::Result>> backlog_;
  std::optional<session::Fill> fill_;
  Block block_ = Block::none;
  Output output_;
  /// The call whose title is the last thing on the screen, if any.
  std::string shown_call_;
  bool was_asked_ = false;
};

}  // namespace galley::cli
