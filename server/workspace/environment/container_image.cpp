#include "workspace/environment/container_image.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <set>
#include <tuple>
#include <utility>

#include "base/stoppable_mutex.hpp"
#include "base/text.hpp"
#include "config/devcontainer.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "galley/sandbox/tree.hpp"
#include "process/program.hpp"
#include "workspace/machine_choice.hpp"

namespace galley::workspace {
namespace {

constexpr const char* kept_image_file_name = "kept-image";
constexpr const char* own_image_label = "galley.image=made";

/// Writes the text that was trusted, since the file may have changed meanwhile. An engine looks
/// beside it for the Dockerfile's own list of files to leave out.
std::string write_dockerfile(const config::Devcontainer& devcontainer, const std::string& text,
                             const sandbox::Tree& folder, bool is_docker) {
  folder.create_exclusive("Dockerfile", text);
  const auto paths = config::devcontainer_paths({devcontainer.environment.folder});
  const auto ignored =
      paths.size() > 1 ? config::read_file(paths[1] + ".dockerignore") : std::nullopt;
  if (ignored && is_docker) {
    throw Error(
        "Docker has to build without BuildKit, and would copy the files that {}.dockerignore "
        "leaves out. Move that list to the context's .dockerignore, or use Podman.",
        paths[1]);
  }
  if (ignored) folder.create_exclusive("Dockerfile.dockerignore", *ignored);
  return sandbox::join(folder.path(), "Dockerfile");
}

std::string failure_of_build(const sandbox::BuildResult& result, bool is_docker) {
  std::set<std::string> hosts;
  for (const auto& [destination, detail] : result.refusals) {
    hosts.insert(to_utf8(destination.short_text()) + (detail.empty() ? "" : " (" + detail + ")"));
  }
  const std::string status = fmt::format("exit status {}", result.outcome.status);
  if (!hosts.empty()) {
    return fmt::format(
        "{}. A build reaches only the allowed hosts, and was refused {}. Allow what it needs with "
        "/allow HOST or sandbox.allow_hosts",
        status, fmt::join(hosts, ", "));
  }
  const char* builder = is_docker ? ", and so Docker builds without BuildKit" : "";
  return fmt::format("{}. Its steps have no network but the proxy in $http_proxy{}", status,
                     builder);
}

}  // namespace

ContainerImage::ContainerImage(config::Config config, std::string state_folder,
                               std::stop_token stop)
    : config_(std::move(config)),
      options_{.engine = config_.sandbox.engine,
               .oci_runtime = config_.sandbox.oci_runtime,
               .image = config_.sandbox.image,
               .environment = sandbox::current_environment()},
      state_folder_(std::move(state_folder)),
      stop_(std::move(stop)) {}

ContainerImage ContainerImage::of_draft(const config::Config& config,
                                        const std::string& draft_folder,
                                        const std::stop_token& stop) {
  const sandbox::MachineOptions machine{.folder = machine_folder_of(draft_folder)};
  return {config, machine.state_folder(), stop};
}

sandbox::Command ContainerImage::engine_command(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), sandbox::find_container_engine(options_));
  return {.arguments = std::move(arguments), .folder = "/", .timeout = {}};
}

/// Returns the first line of the answer, and throws if the engine fails.
std::string ContainerImage::ask_engine(const std::vector<std::string>& arguments) const {
  process::HostLauncher launcher(options_.environment);
  const auto result = process::run_program(launcher, engine_command(arguments), "", stop_);
  if (result.status != 0)
    throw Error("The engine's {} failed: {}", arguments.front(), result.error_text());
  return std::string(first_line_of(result.output));
}

std::string ContainerImage::id_of(const std::string& image) const {
  try {
    return ask_engine({"image", "inspect", "--format={{.Id}}", image});
  } catch (const Error&) {
    return "";
  }
}

std::string ContainerImage::kept() const {
  std::string name;
  std::string id;
  std::ifstream(sandbox::join(state_folder_, kept_image_file_name)) >> name >> id;
  return name == options_.image && !id.empty() ? id_of(id) : "";
}

std::string ContainerImage::current() const {
  const std::string id = kept();
  return id.empty() ? id_of(options_.image) : id;
}

void ContainerImage::keep(const std::string& id) const {
  if (!exists(id)) return;
  sandbox::Tree::create(state_folder_)
      .write_file(kept_image_file_name, [&](const sandbox::Fd& file) {
        file.write(fmt::format("{} {}\n", options_.image, id));
      });
}

bool ContainerImage::needs_build() const {
  return config_.devcontainer.build && current().empty();
}

std::string ContainerImage::prepare(const sandbox::BuildAccess& access,
                                    const sandbox::OutputSink& output, Rebuild rebuild) const {
  if (!config_.devcontainer.build) return "";
  static StoppableMutex building;
  const StoppableMutex::Lock lock(building, StoppableMutex::Sharing::exclusive, stop_);
  const std::string id = rebuild == Rebuild::yes ? "" : current();
  if (id.empty()) return run_build(*config_.devcontainer.build, access, output);
  keep(id);
  return "";
}

std::string ContainerImage::run_build(const config::ImageBuild& build,
                                      const sandbox::BuildAccess& access,
                                      const sandbox::OutputSink& output) const {
  const bool is_docker = sandbox::name_of(sandbox::find_container_engine(options_)) == "docker";
  const sandbox::TemporaryFolder folder;
  const std::string dockerfile = write_dockerfile(config_.devcontainer, build.dockerfile,
                                                  sandbox::Tree(folder.path()), is_docker);
  std::vector<std::string> options = {std::string("--label=") + own_image_label,
                                      "--file=" + dockerfile};
  if (!build.target.empty()) options.push_back("--target=" + build.target);
  for (const auto& [name, value] : build.arguments) {
    options.push_back(fmt::format("--build-arg={}={}", name, value));
  }
  const std::string before = id_of(options_.image);
  const sandbox::BuildResult result = sandbox::build_image(
      {options_, options, build.context, access, state_folder_}, output, stop_);
  if (result.outcome.ending == sandbox::Ending::stopped) throw process::Stopped("Stopped.");
  if (result.outcome.status != 0) return failure_of_build(result, is_docker);
  const std::string after = id_of(options_.image);
  if (after.empty()) return "the engine does not have the image that it has built";
  keep(after);
  if (after != before) remove_replaced_images();
  return "";
}

std::string ContainerImage::commit(const std::string& tag) const {
  const std::string container =
      ask_engine({"ps", "--all", "--quiet", "--filter=label=galley.state=" + state_folder_});
  ask_engine({"commit", std::string("--change=LABEL ") + own_image_label, container, tag});
  remove_replaced_images();
  return id_of(tag);
}

void ContainerImage::remove(const std::string& tag) const {
  if (exists(tag)) ask_engine({"rmi", tag});
}

/// The engine spares an image that has a name or a container. A failure only costs space.
void ContainerImage::remove_replaced_images() const {
  process::HostLauncher launcher(options_.environment);
  const auto command = engine_command(
      {"image", "prune", "--force", std::string("--filter=label=") + own_image_label});
  std::ignore = process::run_program(launcher, command, "", stop_);
}

std::shared_ptr<sandbox::MachineDriver> ContainerImage::driver() const {
  sandbox::ContainerOptions options = options_;
  options.image = kept();
  return options.image.empty() ? nullptr : sandbox::container_driver(std::move(options));
}

}  // namespace galley::workspace
