#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands/commands.hpp"

namespace galley::command_line {

/// What parsing the command line fills in.
struct Arguments {
  /// Runs the command that was named. It is empty if there is none, which starts a conversation.
  std::function<int()> action;
  /// A conversation and `galley acp` take their options from here too.
  cli::RunOptions run;
  cli::DraftOptions draft;
  cli::AttemptsOptions attempts;
  cli::SandboxOptions sandbox;
  cli::GuestOptions guest;
  cli::TrustOptions trust;
  cli::LoginOptions login;
  cli::ReviewOptions review;
  cli::PublishOptions publish;
  cli::SessionOptions sessions;
  cli::DoctorOptions doctor;
  std::vector<std::string> vm_packages;
  /// These are the values of `--agent` and `--remote`, which several commands have.
  std::optional<std::string> agent;
  std::optional<std::string> remote;
  bool sets_up_instead_of_acp = false;
};

}  // namespace galley::command_line
