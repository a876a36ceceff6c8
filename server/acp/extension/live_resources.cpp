#include "acp/extension/live_resources.hpp"

#include <spdlog/spdlog.h>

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

void LiveResources::publish() {
  const std::lock_guard lock(mutex_);
  const sandbox::Limits limits = session_.config()->sandbox.rules.limits;
  const sandbox::Usage usage = session_.resource_usage();
  const extension::Resources resources{.memory = {usage.memory_bytes, limits.memory_bytes},
                                       .processes = {usage.processes, limits.processes},
                                       .disk = {usage.disk_bytes, limits.disk_bytes}};
  if (std::exchange(published_, resources) != resources) client_.send(session_.id(), resources);
}

void LiveResources::poll() {
  try {
    // This is decided first, so that the last figures are from after the last work has ended.
    if (is_in_turn_ || !session_.background_work().empty()) next_poll_.start(resources_interval);
    publish();
  } catch (const std::exception& failure) {
    spdlog::warn("cannot report what commands use: {}", failure.what());
  }
}

}  // namespace galley::acp
