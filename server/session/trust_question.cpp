#include "session/trust_question.hpp"

#include "workspace/trust.hpp"

namespace galley::session {

bool ask_for_trust(const std::vector<std::string>& roots, const agent::Turn& turn) {
  bool is_any_new = false;
  for (const std::string& root : config::project_folders(roots)) {
    const std::string path = config::project_file_of(root);
    const auto text = config::read_file(path);
    if (!text) {
      turn.frontend.on_notice(fmt::format("There is no {}.", path));
    } else if (workspace::is_trusted(path, *text)) {
      turn.frontend.on_notice(path + " is trusted already.");
    } else if (turn.frontend.ask(frontend::TrustQuestion{path, *text}, turn.stop).choice ==
               frontend::Choice::project) {
      workspace::trust(path, *text);
      turn.frontend.on_notice(fmt::format("Trusted {}, as it is now.", path));
      is_any_new = true;
    }
  }
  return is_any_new;
}

}  // namespace galley::session
