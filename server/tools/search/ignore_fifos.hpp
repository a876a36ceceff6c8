#pragma once

#include <set>
#include <thread>

#include "tools/tool.hpp"

namespace galley::tools {

/// Ripgrep waits for a writer when a file of ignore rules is a FIFO, and has no option against
/// that. Once a search is slow, this looks for such FIFOs on a thread of its own, and opens and
/// closes each that has a reader. Ripgrep then takes it for empty.
class IgnoreFifos {
 public:
  /// Stops `search` if ripgrep cannot be helped.
  IgnoreFifos(const ToolContext& context, sandbox::Place target, std::stop_source search);

  /// Call if ripgrep was stopped. Throws, naming the file, if this has stopped it.
  void finish();

 private:
  void watch(const std::stop_token& stop);
  void look_outside();
  void look_through(const std::stop_token& stop);
  void look_in(std::string_view folder);
  void follow_link(const sandbox::Place& link);
  void wake_readers() const;

  const ToolContext& context_;
  const sandbox::Place target_;
  std::stop_source search_;
  /// Only the thread uses these three until it has been joined.
  std::set<sandbox::Place> in_view_;
  std::set<std::string> on_host_;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace galley::tools
