#include "session/trust_question.hpp"

#include "workspace/trust.hpp"

namespace galley::session {

bool ask_for_trust(const std::vector<std::string>& roots, const agent::Turn& turn) {
  bool is_any_new = false;
  const auto files = workspace::files_needing_trust(
      roots, [&](const std::string& fault) { turn.frontend.on_notice(fault); });
  if (files.empty())
    turn.frontend.on_notice(fmt::format("There is no {} or .mcp.json to trust.",
                                        config::project_file_of(roots.front())));
  for (const auto& [path, text] : files) {
    if (workspace::is_trusted(path, text)) {
      turn.frontend.on_notice(path + " is trusted already.");
    } else if (turn.frontend.ask(frontend::TrustQuestion{path, text}, turn.stop).choice ==
               frontend::Choice::project) {
      workspace::trust(path, text);
      turn.frontend.on_notice(fmt::format("Trusted {}, as it is now.", path));
      is_any_new = true;
    }
  }
  return is_any_new;
}

}  // namespace galley::session
