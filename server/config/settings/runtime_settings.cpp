#include "config/settings/runtime_settings.hpp"

#include <algorithm>
#include <cctype>

#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// Even a stronger runtime needs trust, since it starts an engine and can download an image.
bool set_runtime(Config& config, const Assignment& assignment) {
  using enum SandboxRuntime;
  const auto runtime = choice_of<SandboxRuntime>(
      assignment, {{"native", native}, {"container", container}, {"vm", vm}});
  if (is_from_project(assignment) && runtime < config.sandbox.runtime)
    return ignore_in_project(config, assignment, "sandbox.runtime", "weaken the runtime");
  return replace(config.sandbox.runtime, runtime, assignment);
}

/// The engine must not take the value for one of its options.
const std::string& engine_argument_of(const Assignment& assignment) {
  const std::string& text = text_of(assignment);
  const auto is_visible = [](unsigned char letter) { return std::isgraph(letter) != 0; };
  if (text.starts_with('-') || !std::ranges::all_of(text, is_visible))
    throw Error("must be a name without spaces that does not start with a hyphen");
  return text;
}

bool set_image(Config& config, const Assignment& assignment) {
  return replace(config.sandbox.image, engine_argument_of(assignment), assignment);
}

bool set_engine(Config& config, const Assignment& assignment) {
  const std::string& engine = text_of(assignment);
  if (engine != "podman" && engine != "docker") throw Error(R"(must be "podman" or "docker")");
  if (is_from_project(assignment))
    return ignore_in_project(config, assignment, "sandbox.engine", "choose the engine");
  config.sandbox.engine = engine;
  return true;
}

bool set_oci_runtime(Config& config, const Assignment& assignment) {
  const std::string& name = engine_argument_of(assignment);
  if (is_from_project(assignment))
    return ignore_in_project(config, assignment, "sandbox.oci_runtime", "choose the OCI runtime");
  config.sandbox.oci_runtime = name;
  return true;
}

}  // namespace

std::vector<Setting> runtime_settings() {
  return {{"sandbox.runtime", set_runtime},
          {"sandbox.image", set_image},
          {"sandbox.engine", set_engine},
          {"sandbox.oci_runtime", set_oci_runtime}};
}

}  // namespace galley::config
