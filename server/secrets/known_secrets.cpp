#include "secrets/known_secrets.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "base/synchronized.hpp"

namespace galley::secrets {
namespace {

using Instances = std::set<KnownSecrets*>;

/// The log belongs to the process, so it cannot tell which workspace a line is about.
Synchronized<Instances>& instances() {
  static Synchronized<Instances> all;
  return all;
}

class MaskingLogger final : public spdlog::logger {
 public:
  explicit MaskingLogger(const std::string& name)
      : logger(name, std::make_shared<spdlog::sinks::stderr_sink_mt>()) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    std::string text(message.payload.data(), message.payload.size());
    instances().update([&](const Instances& all) {
      for (const KnownSecrets* secrets : all) {
        text = secrets->mask(text);
      }
    });
    auto masked = message;
    masked.payload = text;
    logger::sink_it_(masked);
  }
};

}  // namespace

KnownSecrets::KnownSecrets() {
  instances().update([this](Instances& all) { all.insert(this); });
}

KnownSecrets::~KnownSecrets() {
  instances().update([this](Instances& all) { all.erase(this); });
}

void KnownSecrets::add(const Secrets& secrets) {
  const std::lock_guard lock(mutex_);
  grow(secrets);
}

void KnownSecrets::add_when_found(std::shared_future<Secrets> secrets) {
  const std::lock_guard lock(mutex_);
  awaited_.push_back(std::move(secrets));
}

void KnownSecrets::grow(const Secrets& secrets) const {
  std::shared_ptr<Masker> grown;
  for (const Secret& secret : secrets) {
    if (!added_.emplace(secret.name, secret.value, secret.is_ordinary_word).second) continue;
    if (!grown) grown = std::make_shared<Masker>(*masker_);
    grown->add(secret);
  }
  if (grown) masker_ = std::move(grown);
}

std::shared_ptr<const Masker> KnownSecrets::masker() const {
  const std::lock_guard lock(mutex_);
  for (; !awaited_.empty(); awaited_.pop_back()) {
    grow(awaited_.back().get());
  }
  return masker_;
}

bool KnownSecrets::note_shown(std::string_view text) {
  const std::shared_ptr<const Masker> current = masker();
  const std::lock_guard lock(mutex_);
  bool has_any = false;
  for (const std::string_view mask : masks_in(text)) {
    if (!current->gives(mask)) continue;
    shown_.emplace(mask);
    has_any = true;
  }
  return has_any;
}

std::set<std::string, std::less<>> KnownSecrets::shown_masks() const {
  const std::lock_guard lock(mutex_);
  return shown_;
}

void add_to_open_workspaces(const Secrets& secrets) {
  instances().update([&](const Instances& all) {
    for (KnownSecrets* known : all) {
      known->add(secrets);
    }
  });
}

void start_masked_log(const std::string& name) {
  spdlog::set_default_logger(std::make_shared<MaskingLogger>(name));
}

}  // namespace galley::secrets
