#include "galley/sandbox/confiner.hpp"

#include <fstream>

#include "launch.hpp"

namespace galley::sandbox {
namespace {

std::string first_line_of(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

}  // namespace

std::string_view name_of(Confiner confiner) {
  switch (confiner) {
    case Confiner::bubblewrap:
      return "bubblewrap";
    case Confiner::landlock:
      return "landlock";
    case Confiner::seatbelt:
      return "seatbelt";
  }
  return "";
}

ConfinerChoice choose_confiner(const DraftBackend& draft, const Policy& policy,
                               const std::string& memory) {
  const std::vector<Confiner> candidates = confiners();
  const std::string now = memory.empty() ? "" : circumstances(draft, policy.environment);
  if (!now.empty() && first_line_of(memory) == now) return {candidates.front()};
  ConfinerChoice choice;
  for (const Confiner candidate : candidates) {
    Policy trial = policy;
    trial.confiner = candidate;
    try {
      Sandbox(draft, std::move(trial)).probe();
      choice.confiner = candidate;
      break;
    } catch (const std::runtime_error& failure) {
      choice.obstacles.push_back({candidate, failure.what()});
    }
  }
  if (!now.empty()) std::ofstream(memory) << (choice.obstacles.empty() ? now : "") << '\n';
  return choice;
}

}  // namespace galley::sandbox
