#pragma once

#include "galley/protocol/extension.hpp"
#include "galley/protocol/json.hpp"

/// The messages of `_galley/checks`, which the schema describes.
namespace galley::extension {

/// `verify` is not sent. It stands for `checked` in `_galley/decide`.
enum class ChecksAction : std::uint8_t { show, run, cancel, save, send, verify };

struct ChecksRequest {
  ChecksAction action = ChecksAction::show;
  std::optional<std::vector<Decision>> decisions;
};

struct CheckResult {
  std::string name;
  std::string command;
  std::string state;
  std::string detail;
  std::string output;
};

struct SuggestedCheck {
  std::string name;
  std::string command;
};

struct Checks {
  std::vector<CheckResult> results;
  bool is_running = false;
  std::string subject;
  std::string summary;
  std::string failure;
  std::string advice;
  std::vector<SuggestedCheck> suggestions;
};

/// Throws for an unknown name.
ChecksAction checks_action_named(const std::string& name);
Json encode_checks(const Checks& checks);

}  // namespace galley::extension
