#include "workspace/setup.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "galley/sandbox/machine.hpp"

namespace galley::workspace {
namespace {

using sandbox::Confiner;

/// What comes before bubblewrap's own words is meant for a model.
std::string_view cause_in(std::string_view reason) {
  constexpr std::string_view mark = "bwrap: ";
  const size_t start = reason.find(mark);
  return trim(start == std::string_view::npos ? reason : reason.substr(start + mark.size()));
}

std::string obstacles_in(const sandbox::ConfinerChoice& choice) {
  std::vector<std::string> parts;
  parts.reserve(choice.obstacles.size());
  for (const auto& [confiner, reason] : choice.obstacles) {
    parts.push_back(fmt::format("{}: {}", name_of(confiner), visible_line(cause_in(reason))));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

void add_landlock_gaps(std::vector<std::string>& gaps, bool is_in_place) {
  gaps.emplace_back(
      "Commands can tell whether a path exists, see your processes, and use your shared memory.");
  if (!is_in_place) {
    gaps.emplace_back(
        "Commands can write the draft's .git and protected folders. That is dropped afterwards, or "
        "needs its own approval.");
  }
  gaps.emplace_back("Commands have $TMPDIR in place of /tmp, and no pseudo-terminals.");
}

}  // namespace

policy::Protection Setup::protection() const {
  if (choice.confiner) return policy::Protection::sandbox;
  return is_turned_off ? policy::Protection::turned_off : policy::Protection::missing;
}

bool Setup::is_in_place() const {
  return has_namespaces || !machine.empty() || choice.confiner == Confiner::bubblewrap;
}

std::string Setup::describe_draft() const {
  return why_a_mirror.empty() ? draft : fmt::format("{}, since {}", draft, why_a_mirror);
}

std::string Setup::describe_sandbox() const {
  if (!machine.empty()) return machine;
  if (is_turned_off) return "none (sandbox.mode is off)";
  const std::string name(choice.confiner ? name_of(*choice.confiner) : "none");
  return choice.obstacles.empty() ? name : fmt::format("{} ({})", name, obstacles_in(choice));
}

std::vector<std::string> Setup::gaps() const {
  std::vector<std::string> gaps;
  if (!machine.empty()) return gaps;
  if (!choice.confiner) {
    gaps.emplace_back(
        "Commands start in the draft, but have your full rights and can reach your real files.");
  }
  if (!is_in_place()) {
    gaps.push_back(fmt::format(
        "Commands run in a copy at another path, to which generated files are translated. A source "
        "file, a compiled program or an outside virtualenv that names the real path {}.",
        choice.confiner ? "fails, since that cannot be read" : "reaches the real files"));
  }
  if (!choice.confiner) return gaps;
  if (choice.confiner == Confiner::landlock) add_landlock_gaps(gaps, is_in_place());
  if (choice.confiner == Confiner::seatbelt) {
    gaps.emplace_back(
        "A process that leaves its group outlives its command, and a command reaches a server, "
        "even its own, only on a port that you allow.");
  } else if (!has_namespaces) {
    gaps.emplace_back(
        "Commands share this machine's loopback, so your programs can reach their servers. They "
        "can send UDP only to each other.");
  }
  if (choice.confiner != Confiner::bubblewrap || !has_namespaces)
    gaps.emplace_back(
        "Your toolchains are read-only, and the private home of commands is at another path.");
  return gaps;
}

std::string Setup::notice() const {
  if (!choice.confiner) {
    return fmt::format("There is no sandbox, since {}. {}",
                       is_turned_off ? "sandbox.mode is off" : "none works here: see galley doctor",
                       gaps().front());
  }
  if (choice.obstacles.empty()) return "";
  return fmt::format(
      "The sandbox is Landlock, since bubblewrap does not work here ({}){}. /tools lists the "
      "limits, and galley doctor the fix.",
      visible_line(cause_in(choice.obstacles.front().reason)),
      is_in_place() ? "" : ", and commands run in a copy at another path");
}

Setup choose_setup(const sandbox::DraftBackend& draft, std::string why_a_mirror,
                   config::SandboxMode mode, sandbox::Policy& policy,
                   const std::string& cache_file) {
  if (policy.machine) {
    policy.confiner = policy.machine->driver->kind();
    return {.draft = std::string(draft.name()),
            .why_a_mirror = fmt::format("commands run in a {}", name_of(policy.confiner)),
            .choice = {policy.confiner},
            .has_namespaces = draft.namespaces().user >= 0,
            .machine = policy.machine->driver->describe()};
  }
  Setup setup{.draft = std::string(draft.name()),
              .why_a_mirror = std::move(why_a_mirror),
              .is_turned_off = mode == config::SandboxMode::off,
              .has_namespaces = draft.namespaces().user >= 0};
  if (!setup.is_turned_off) setup.choice = sandbox::choose_confiner(draft, policy, cache_file);
  if (setup.choice.confiner) {
    policy.confiner = *setup.choice.confiner;
  } else {
    policy.isolation = sandbox::Isolation::none;
  }
  return setup;
}

}  // namespace galley::workspace
