#pragma once

#include <set>

#include "tools/tool.hpp"

namespace galley::agent {

/// The files that an agent has edited, as they are before hooks run. A formatter may rewrite them,
/// and the model's next edit would then be based on text that is gone.
class EditedFiles {
 public:
  /// Takes those of the absolute `paths` whose present text the model knows.
  EditedFiles(tools::ToolContext& tools, const std::set<std::string>& paths);

  /// Returns what has changed in them since, for the model, and counts what that shows as seen.
  /// Empty if nothing has.
  std::string describe_changes();

 private:
  struct Version {
    std::string hash;
    std::string text;
  };

  std::optional<Version> read(const std::string& path) const;
  std::string patch_between(const Version& before, const Version& after) const;

  tools::ToolContext& tools_;
  std::map<std::string, Version> before_;
};

}  // namespace galley::agent
