#include "acp/model_list.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "model/offers.hpp"

namespace galley::acp {
namespace {

constexpr std::chrono::seconds first_list_wait(2);
constexpr std::chrono::minutes list_lifetime(5);
constexpr size_t listed_offer_limit = 2000;
constexpr size_t list_file_limit = size_t{4} << 20;

/// Configurations with the same servers, and keys in the same variables, share a file.
std::string list_file_name(const config::Config& config) {
  std::string identity = config.model.base_url;
  for (const auto& [choice, description] : model::configured_models(config)) {
    identity += fmt::format("\n{}\t{}", choice, description);
  }
  for (const auto& [name, profile] : config.profiles) {
    identity += "\n" + profile.base_url;
  }
  for (const auto& [variable, key] : config.secret_variables) {
    identity += "\n" + variable;
  }
  return fmt::format("{:x}", std::hash<std::string>()(identity));
}

sandbox::Tree folder_of_lists() {
  const std::string state = sandbox::UserFolders::from_environment().galley_state;
  return sandbox::Tree::create(sandbox::join(state, "model-lists"));
}

struct KeptList {
  std::string lines;
  bool is_fresh = false;
};

/// If there is no file, it leaves an empty one, so that a silent server delays only one session.
std::optional<KeptList> claim_kept_list(const std::string& name) {
  try {
    const sandbox::Tree folder = folder_of_lists();
    if (folder.create_exclusive(name, "")) return std::nullopt;
    const std::string lines = folder.open_file(name).read(list_file_limit);
    const auto age = std::chrono::system_clock::now() - folder.stat(name).modified;
    return KeptList{lines, !lines.empty() && std::chrono::abs(age) < list_lifetime};
  } catch (const std::exception& failure) {
    spdlog::warn("cannot read the last list of models: {}", failure.what());
    return KeptList();
  }
}

void keep_list(const std::string& name, const std::string& lines) {
  const auto fill = [&](const sandbox::Fd& file) { file.write(lines); };
  try {
    folder_of_lists().write_file(name, fill, {.temporary = random_id()});
  } catch (const std::exception& failure) {
    spdlog::warn("cannot keep the list of models: {}", failure.what());
  }
}

std::string lines_of_offers(std::vector<model::Offer> offers) {
  if (offers.size() > listed_offer_limit) offers.resize(listed_offer_limit);
  std::string lines;
  for (const auto& [choice, description] : offers) {
    if (choice.find_first_of("\t\r\n") != std::string::npos) continue;
    lines += fmt::format("{}\t{}\n", choice, visible_line(shorten(description, 300)));
  }
  return lines;
}

}  // namespace

ModelList::ModelList(std::shared_ptr<const config::Config> config)
    : file_name_(list_file_name(*config)) {
  const std::optional<KeptList> kept = claim_kept_list(file_name_);
  if (kept) lines_ = kept->lines;
  if (kept && kept->is_fresh) return;
  renewal_ = std::jthread(
      [this, config = std::move(config)](const std::stop_token& stop) { renew(*config, stop); });
  if (kept) return;
  std::unique_lock lock(mutex_);
  renewed_.wait_for(lock, first_list_wait, [this] { return is_renewed_; });
}

std::vector<model::Offer> ModelList::offers() {
  const std::lock_guard lock(mutex_);
  lines_given_ = lines_;
  std::vector<model::Offer> offers;
  for (const std::string& line : split(lines_, '\n')) {
    const size_t tab = line.find('\t');
    if (tab != std::string::npos) offers.push_back({line.substr(0, tab), line.substr(tab + 1)});
  }
  return offers;
}

void ModelList::watch(std::function<void()> listener) {
  {
    const std::lock_guard lock(mutex_);
    listener_ = std::move(listener);
  }
  tell_listener();
}

void ModelList::renew(const config::Config& config, const std::stop_token& stop) {
  std::string lines;
  try {
    lines = lines_of_offers(model::list_models(config, stop));
  } catch (const std::exception& failure) {
    spdlog::warn("cannot list the models: {}", failure.what());
  }
  // A list that was stopped lacks some servers.
  if (stop.stop_requested()) return;
  keep_list(file_name_, lines);
  {
    const std::lock_guard lock(mutex_);
    lines_ = std::move(lines);
    is_renewed_ = true;
  }
  renewed_.notify_all();
  tell_listener();
}

void ModelList::tell_listener() {
  std::unique_lock lock(mutex_);
  if (!listener_ || lines_ == lines_given_) return;
  const std::function<void()> listener = listener_;
  lock.unlock();
  listener();
}

}  // namespace galley::acp
