#pragma once

#include <set>
#include <string>
#include <vector>

#include "http/client.hpp"
#include "model/api/quirks.hpp"
#include "model/model.hpp"

namespace galley::model {

/// Decides which tools one server is offered, and in what form. It learns from the server's
/// refusals: an MCP tool is first simplified, and then left out. Galley's own are always offered.
class OfferedTools {
 public:
  std::vector<ToolSpec> adapt(const std::vector<ToolSpec>& tools, const Quirks& quirks) const;
  /// Returns whether the failure is about the tools, and there is something left to try. `offered`
  /// is what the request had, and `reason` is the server's message as the user may see it.
  bool learn_from(const http::Response& failure, const std::vector<ToolSpec>& offered,
                  const std::string& reason, Listener& listener);

 private:
  /// These hold the names of tools.
  std::set<std::string> simplified_;
  std::set<std::string> left_out_;
};

}  // namespace galley::model
