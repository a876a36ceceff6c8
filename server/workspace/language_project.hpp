#pragma once

#include "lsp/project.hpp"
#include "workspace/workspace.hpp"

namespace galley::workspace {

lsp::DraftState draft_state_of(const std::vector<changes::Change>& changes,
                               const sandbox::PathNames& paths);

/// A workspace as its language servers see it.
class LanguageProject final : public lsp::Project {
 public:
  LanguageProject(Workspace& workspace, process::Launcher& launcher,
                  const sandbox::Sandbox& sandbox)
      : workspace_(workspace), launcher_(launcher), sandbox_(sandbox) {}

  const std::vector<std::string>& roots() const override { return workspace_.jail().roots(); }
  const std::string& draft_folder() const override { return workspace_.draft_folder(); }
  const changes::Blobs& blobs() const override { return workspace_.blobs(); }
  const sandbox::DraftBackend& backend() const override { return workspace_.backend(); }
  process::Launcher& launcher() const override { return launcher_; }
  const sandbox::Sandbox& sandbox() const override { return sandbox_; }

  void prepare(const std::stop_token& stop) override;
  lsp::DraftState draft_state() override;
  lsp::Stamps user_files() override;
  std::optional<std::string> read(const std::string& path, size_t limit) const override;
  std::string mask(std::string_view text) const override;
  void tell_user(const std::string& text) override;

 private:
  Workspace& workspace_;
  process::Launcher& launcher_;
  const sandbox::Sandbox& sandbox_;
};

}  // namespace galley::workspace
