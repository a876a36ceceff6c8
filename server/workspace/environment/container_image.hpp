#pragma once

#include "config/config.hpp"
#include "galley/sandbox/image_build.hpp"

/// Makes the images that Galley itself supplies: that of a devcontainer's Dockerfile, and that of
/// a container after its set-up. Another image would cost a conversation what it has installed, so
/// each keeps its own for as long as `sandbox.image` has the same name.
namespace galley::workspace {

/// A Dockerfile often copies the whole project, so a change to its context starts no build.
enum class Rebuild : bool { no, yes };

/// The images of one machine's container. Any thread may call it.
class ContainerImage {
 public:
  ContainerImage(config::Config config, std::string state_folder, std::stop_token stop);
  static ContainerImage of_draft(const config::Config& config, const std::string& draft_folder,
                                 const std::stop_token& stop);

  /// Returns the id of the image that the container keeps, or an empty string.
  std::string kept() const;
  /// Returns the id of the image that the container would have, or an empty string if the engine
  /// lacks it.
  std::string current() const;
  bool exists(const std::string& id) const { return !id.empty() && !id_of(id).empty(); }
  /// Has the container start from this image. It does nothing if the engine lacks it.
  void keep(const std::string& id) const;

  bool needs_build() const;
  /// Keeps the devcontainer's image, and builds it first if the engine lacks it. Returns how the
  /// build has failed, or an empty string.
  std::string prepare(const sandbox::BuildAccess& access, const sandbox::OutputSink& output,
                      Rebuild rebuild) const;
  /// Saves the stopped container's files under `tag`, and returns the id of that image.
  std::string commit(const std::string& tag) const;
  /// Deletes what `commit` has saved under `tag`. Throws if a container still uses it.
  void remove(const std::string& tag) const;
  /// Returns a driver that starts from the kept image. It is null if there is none.
  std::shared_ptr<sandbox::MachineDriver> driver() const;

 private:
  sandbox::Command engine_command(std::vector<std::string> arguments) const;
  std::string ask_engine(const std::vector<std::string>& arguments) const;
  std::string id_of(const std::string& image) const;
  std::string run_build(const config::ImageBuild& build, const sandbox::BuildAccess& access,
                        const sandbox::OutputSink& output) const;
  void remove_replaced_images() const;

  config::Config config_;
  sandbox::ContainerOptions options_;
  std::string state_folder_;
  std::stop_token stop_;
};

}  // namespace galley::workspace
