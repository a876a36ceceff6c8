#include "acp/extension/live_resources.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "galley/sandbox/machine.hpp"

namespace galley::acp {
namespace {

constexpr auto resources_interval = std::chrono::seconds(1);

}  // namespace

void LiveResources::introduce() {
  std::call_once(introduced_, [this] { poll(); });
}

void LiveResources::begin_turn() {
  is_in_turn_ = true;
  next_poll_.start(resources_interval);
}

void LiveResources::end_turn() {
  is_in_turn_ = false;
  next_poll_.start(std::chrono::milliseconds(1));
}

/// A session that is not at work gets no further figures, so its last ones must not show a load.
std::optional<extension::Meter> LiveResources::measure_cpu(bool is_at_work) {
  sandbox::Machine* machine = session_.machine();
  if (machine == nullptr) return std::nullopt;
  const std::uint64_t limit = session_.config()->sandbox.rules.limits.cpus * 100;
  const CpuSample now{Countdown::Clock::now(),
                      machine->usage().value_or(sandbox::MachineUsage()).cpu_time};
  const CpuSample before = std::exchange(last_cpu_sample_, now);
  if (!is_at_work || now.used <= before.used) return extension::Meter{0, limit};
  const auto percent =
      static_cast<std::uint64_t>((now.used - before.used) * 100 / (now.taken - before.taken));
  // A machine's clock and this one differ a little.
  return extension::Meter{limit > 0 ? std::min(percent, limit) : percent, limit};
}

void LiveResources::publish(bool is_at_work) {
  const std::lock_guard lock(mutex_);
  const sandbox::Limits limits = session_.config()->sandbox.rules.limits;
  const sandbox::Usage usage = session_.resource_usage();
  const extension::Resources resources{.memory = {usage.memory_bytes, limits.memory_bytes},
                                       .processes = {usage.processes, limits.processes},
                                       .disk = {usage.disk_bytes, limits.disk_bytes},
                                       .cpu = measure_cpu(is_at_work)};
  if (std::exchange(published_, resources) != resources) client_.send(session_.id(), resources);
}

void LiveResources::poll() {
  try {
    // This is decided first, so that the last figures are from after the last work has ended.
    const bool is_at_work = is_in_turn_ || !session_.background_work().empty();
    if (is_at_work) next_poll_.start(resources_interval);
    publish(is_at_work);
  } catch (const std::exception& failure) {
    spdlog::warn("cannot report what commands use: {}", failure.what());
  }
}

}  // namespace galley::acp
