#include "workspace/limit_notices.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace galley::workspace {
namespace {

/// A server's arguments can hold credentials, so only its program is named.
std::string name_in_notice(const sandbox::Command& command) {
  const std::string& name =
      command.channel >= 0 ? command.arguments.front() : command.arguments.back();
  return visible_line(shorten(name, 80));
}

}  // namespace

sandbox::Outcome LimitNotices::run(const sandbox::Command& command,
                                   const sandbox::OutputSink& output, const std::stop_token& stop) {
  const sandbox::Outcome outcome = launcher_.run(command, output, stop);
  if (!outcome.overrun || command.inherits_stdio) return outcome;
  const std::string text =
      fmt::format("Stopped `{}`. {}", name_in_notice(command), outcome.overrun->describe());
  const LockedWorkspace locked = workspace_.lock();
  locked.draft().notices().add(store::Reader::user, text);
  const bool is_in_background = command.timeout.count() == 0;
  if (is_in_background) locked.draft().notices().add(store::Reader::model, text);
  return outcome;
}

}  // namespace galley::workspace
