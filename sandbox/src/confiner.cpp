#include "galley/sandbox/confiner.hpp"

#include <fstream>

#include "confinement/launch.hpp"

namespace galley::sandbox {

std::string_view name_of(Confiner confiner) {
  switch (confiner) {
    case Confiner::bubblewrap:
      return "bubblewrap";
    case Confiner::landlock:
      return "landlock";
    case Confiner::seatbelt:
      return "seatbelt";
    case Confiner::container:
      return "container";
    case Confiner::vm:
      return "vm";
  }
  return "";
}

ConfinerChoice choose_confiner(const DraftBackend& draft, const Policy& policy,
                               const std::string& cache_file) {
  const std::vector<Confiner> candidates = confiners();
  const std::string key = cache_file.empty() ? "" : probe_cache_key(draft, policy.environment);
  std::string cached;
  std::getline(std::ifstream(cache_file), cached);
  if (!key.empty() && cached == key) return {candidates.front()};
  ConfinerChoice choice;
  for (const Confiner candidate : candidates) {
    Policy trial = policy;
    trial.confiner = candidate;
    trial.home = nullptr;
    try {
      Sandbox(draft, std::move(trial)).probe();
      choice.confiner = candidate;
      break;
    } catch (const std::runtime_error& failure) {
      choice.obstacles.push_back({candidate, failure.what()});
    }
  }
  if (!key.empty()) std::ofstream(cache_file) << (choice.obstacles.empty() ? key : "") << '\n';
  return choice;
}

}  // namespace galley::sandbox
