// The container runtime. A draft has one container, which the engine keeps between starts, so that
// what commands have installed in it stays.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <tuple>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"
#include "machine/container_engine.hpp"
#include "machine/wire.hpp"

namespace galley::sandbox {
namespace {

using Words = std::vector<std::string>;

constexpr const char* container_record_name = "container";
/// The executor keeps the limits first, and can say which command was at fault. So the engine's
/// ceilings lie a little higher.
constexpr std::uint64_t engine_memory_margin = std::uint64_t{256} << 20U;
constexpr std::uint64_t engine_process_factor = 4;
/// gVisor has threads of its own, and dies if it cannot start another.
constexpr std::uint64_t engine_process_margin = 1024;

/// What Galley remembers of a draft's container.
struct ContainerRecord {
  Words engine;
  std::string name;
  std::string image_id;
  /// The container was made with these options and arguments. They are empty while it is not known
  /// to be whole.
  Words options;

  /// The image that holds the container's files while it is made anew.
  std::string kept_image() const { return "localhost/" + name; }

  static std::optional<ContainerRecord> read(const std::string& state_folder) {
    if (::access(join(state_folder, container_record_name).c_str(), F_OK) != 0) return std::nullopt;
    const std::string bytes = ReadOnlyTree(state_folder).open_file(container_record_name).read();
    wire::Reader fields(bytes);
    return ContainerRecord{fields.texts(), fields.text(), fields.text(), fields.texts()};
  }

  void write(const std::string& state_folder) const {
    const std::string bytes =
        wire::Writer().texts(engine).text(name).text(image_id).texts(options).bytes();
    Tree(state_folder).write_file(container_record_name, [&](const Fd& file) {
      file.write(bytes);
    });
  }
};

void append_words(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool remove_container(const ContainerEngine& engine, const std::string& name) {
  Words words = {"rm", "--force", "--volumes", name};
  if (engine.is_podman()) words.insert(words.begin() + 1, "--time=0");
  return engine.attempt(words, {}).status == 0;
}

bool remove_all_of(const ContainerRecord& record, const Environment& environment) {
  const ContainerEngine engine(record.engine, environment);
  const bool is_removed = remove_container(engine, record.name);
  engine.attempt({"rmi", record.kept_image()}, {});
  return is_removed;
}

/// Returns the record, with the path that its engine has now. An upgrade may have moved that.
std::optional<ContainerRecord> current_record(const std::string& state_folder,
                                              const Environment& environment) {
  std::optional<ContainerRecord> record = ContainerRecord::read(state_folder);
  if (!record) return record;
  std::string& program = record->engine.at(0);
  program = find_program(std::string(name_of(program)), environment).value_or(program);
  return record;
}

class ContainerDriver final : public MachineDriver {
 public:
  explicit ContainerDriver(ContainerOptions options)
      : options_(std::move(options)), engine_(ContainerEngine::choose(options_)) {}

  Confiner kind() const override { return Confiner::container; }

  std::string describe() const override {
    const std::string oci = options_.oci_runtime.empty() ? "" : " with " + options_.oci_runtime;
    return fmt::format("container ({}{}, {})", name_of(engine_.command().front()), oci,
                       options_.image);
  }

  void run(const MachineSpec& spec, int stream, const std::stop_token& stop) override {
    const std::string name = prepare_container(spec, stop);
    // The stream has every byte in it, so no sequence of keys may detach from the container.
    engine_.run_on(stream, {"start", "--attach", "--interactive", "--detach-keys=", name}, stop);
    // The executor has not ended by itself, and killing the engine's client does not end it.
    if (stop.stop_requested()) stop_leftover(name, {});
  }

 private:
  std::string prepare_container(const MachineSpec& spec, const std::stop_token& stop) const {
    const ContainerRecord wanted{
        .engine = engine_.command(), .image_id = image_id(stop), .options = options_for(spec)};
    std::optional<ContainerRecord> record = current_record(spec.state_folder, options_.environment);
    if (record && (record->engine != wanted.engine || record->image_id != wanted.image_id)) {
      remove_all_of(*record, options_.environment);
      record.reset();
    }
    std::string image = wanted.image_id;
    if (record) {
      const bool exists = stop_leftover(record->name, stop);
      if (exists && record->options == wanted.options) return record->name;
      image = keep_files(*record, exists, stop);
    } else {
      record = ContainerRecord{wanted.engine, new_container_name(), image};
    }
    record->options = {};
    record->write(spec.state_folder);
    create(record->name, image, wanted.options, spec.limits, stop);
    record->options = wanted.options;
    record->write(spec.state_folder);
    return record->name;
  }

  std::string image_id(const std::stop_token& stop) const {
    const Words inspect = {"image", "inspect", "--format={{.Id}}", options_.image};
    ContainerEngine::Result found = engine_.attempt(inspect, stop);
    if (found.status != 0) {
      // The engine itself may be what has failed, which needs other advice.
      engine_.run({"info", capabilities_format()}, stop);
      engine_.run({"pull", "--quiet", options_.image}, stop);
      found.output = engine_.run(inspect, stop);
    }
    return found.output.substr(0, found.output.find('\n'));
  }

  /// Returns whether the container exists. It may still be ending, after Galley was killed.
  bool stop_leftover(const std::string& name, const std::stop_token& stop) const {
    return engine_.attempt({"stop", "-t", "0", name}, stop).status == 0;
  }

  /// A container's mounts and limits are fixed. Returns an image from which to make the next one.
  std::string keep_files(const ContainerRecord& record, bool exists,
                         const std::stop_token& stop) const {
    if (exists) {
      engine_.run({"commit", record.name, record.kept_image()}, stop);
      remove_container(engine_, record.name);
    }
    const Words inspect = {"image", "inspect", "--format={{.Id}}", record.kept_image()};
    return engine_.attempt(inspect, stop).status == 0 ? record.kept_image() : record.image_id;
  }

  /// Only the executor has these capabilities, to make each command's mounts and to drop them all.
  Words options_for(const MachineSpec& spec) const {
    Words options = engine_.executor_options(spec.executor);
    append_words(options, {"--cap-add=SYS_ADMIN", "--cap-add=SYS_CHROOT", "--cap-add=DAC_OVERRIDE",
                           "--cap-add=SETPCAP", "--label=galley.state=" + spec.state_folder});
    if (!engine_.is_podman() && !options_.oci_runtime.empty())
      options.push_back("--runtime=" + options_.oci_runtime);
    for (size_t index = 0; index < spec.shares.size(); ++index) {
      const std::string target = fmt::format("{}/{}", machine_shares_folder, index);
      options.push_back(
          bind_option(spec.shares[index].path, target, spec.shares[index].is_writable));
    }
    const Limits& limits = spec.limits;
    options.push_back(fmt::format("--label=galley.limits={} {} {}", limits.memory_bytes,
                                  limits.cpus, limits.processes));
    return options;
  }

  void create(const std::string& name, const std::string& image, const Words& options,
              const Limits& limits, const std::stop_token& stop) const {
    const std::string capabilities = engine_.run({"info", capabilities_format()}, stop);
    Words words = {"create", "--name=" + name};
    append_words(words, options);
    append_words(words, limit_options(limits, capabilities));
    // Root in a rootless container is the user. In any other, commands take the user's own id.
    const bool is_root_the_user =
        ::geteuid() == 0 || capabilities.find("rootless") != std::string::npos;
    if (is_root_the_user) {
      append_words(words, {image, "0", "0"});
    } else {
      append_words(words, {"--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=KILL",
                           "--cap-add=CHOWN", "--cap-add=SYS_PTRACE", image,
                           std::to_string(::geteuid()), std::to_string(::getegid())});
    }
    engine_.run(words, stop);
  }

  /// Makes the engine print "rootless" if it is, and the cgroup controllers that it can use.
  std::string capabilities_format() const {
    if (engine_.is_podman())
      return "--format={{if .Host.Security.Rootless}}rootless{{end}} {{range "
             ".Host.CgroupControllers}}{{.}} {{end}}";
    return "--format={{.SecurityOptions}} {{if .MemoryLimit}}memory {{end}}{{if .CPUCfsQuota}}cpu "
           "{{end}}"
           "{{if .PidsLimit}}pids {{end}}";
  }

  static Words limit_options(const Limits& limits, const std::string& capabilities) {
    const auto has = [&](const char* controller) {
      return capabilities.find(fmt::format(" {} ", controller)) != std::string::npos;
    };
    Words options;
    if (limits.memory_bytes > 0 && has("memory"))
      options.push_back(fmt::format("--memory={}", limits.memory_bytes + engine_memory_margin));
    if (limits.cpus > 0 && limits.cpus < std::thread::hardware_concurrency() && has("cpu"))
      options.push_back(fmt::format("--cpus={}", limits.cpus));
    if (has("pids")) {
      const std::uint64_t ceiling =
          (limits.processes * engine_process_factor) + engine_process_margin;
      options.push_back("--pids-limit=" + (limits.processes == 0 ? "-1" : std::to_string(ceiling)));
    }
    return options;
  }

  ContainerOptions options_;
  ContainerEngine engine_;
};

}  // namespace

std::shared_ptr<MachineDriver> container_driver(ContainerOptions options) {
  std::ignore = executor_program();
  return std::make_shared<ContainerDriver>(std::move(options));
}

void discard_machine(const std::string& folder) {
  const Environment environment = current_environment();
  const auto record = current_record(MachineOptions{.folder = folder}.state_folder(), environment);
  if (!record || remove_all_of(*record, environment)) return;
  // The container may be gone already, or the engine uninstalled. Only one that is down is awaited.
  const std::string& program = record->engine.front();
  if (::access(program.c_str(), X_OK) == 0 &&
      ContainerEngine({program}, environment).attempt({"info", "--format=up"}, {}).status != 0) {
    throw Error(
        "The container {} is not deleted yet, since {} does not answer. Galley tries again "
        "when a session next opens.",
        record->name, name_of(program));
  }
}

}  // namespace galley::sandbox
