#pragma once

#include "galley/protocol/json.hpp"
#include "tools/outcome.hpp"

/// A code review's result, for programs.
namespace galley::codereview {

struct Report {
  std::string session_id;
  /// Where the findings' relative paths start.
  std::string root;
  std::vector<tools::Finding> findings;
  bool is_complete = false;
};

Json encode(const tools::Finding& finding);
std::string as_json(const Report& report);
/// SARIF 2.1.0, with paths from the top of the repository.
std::string as_sarif(const Report& report);

}  // namespace galley::codereview
