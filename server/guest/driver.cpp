#include "guest/driver.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "agent/prompts.hpp"
#include "base/text.hpp"
#include "guest/turn/guest_turn.hpp"

namespace galley::guest {
namespace {

constexpr auto commands_timeout = std::chrono::seconds(3);

class NoFrontend final : public frontend::Frontend {
  void handle(const frontend::Event& /*event*/) override {}
  frontend::Answer answer(const frontend::Question& /*question*/,
                          const std::stop_token& /*stop*/) override {
    return {frontend::Choice::unattended};
  }
};

template <typename Item>
std::string ids_of(const std::vector<Item>& items) {
  std::vector<std::string> ids;
  std::ranges::transform(items, std::back_inserter(ids), &Item::id);
  return ids.empty() ? "none" : visible_line(shorten(fmt::to_string(fmt::join(ids, ", ")), 600));
}

}  // namespace

/// Keeps other threads from the guest, and keeps it from being stopped as idle.
class Driver::Use {
 public:
  Use(Driver& driver, const std::stop_token& stop)
      : driver_(driver), lock_(driver.in_use_, StoppableMutex::Sharing::exclusive, stop) {
    timer().pause();
  }
  ~Use() { timer().start(driver_.context_.runtime.config()->sandbox.idle_timeout); }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

 private:
  Countdown& timer() const {
    if (driver_.idle_timer_) return *driver_.idle_timer_;
    return driver_.idle_timer_.emplace([&driver = driver_] { driver.stop_if_idle(); });
  }

  Driver& driver_;
  StoppableMutex::Lock lock_;
};

config::GuestChoice Driver::find(const std::string& choice) const {
  const auto config = context_.runtime.config();
  if (auto found = config::find_guest(config->guests, choice)) return *std::move(found);
  std::vector<std::string> names;
  for (const auto& [name, guest] : config->guests) {
    names.push_back(name);
  }
  throw Error("There is no {}. The agents are: {}.", visible_line(shorten(choice, 100)),
              fmt::join(names, ", "));
}

void Driver::make_ready(const config::GuestChoice& choice, const agent::Turn& turn) {
  const Use use(*this, turn.stop);
  try {
    session_.ready(choice, turn.frontend, turn.stop);
  } catch (const std::exception&) {
    report_refusals(context_, turn.frontend, false);
    throw;
  }
}

void Driver::start(const agent::Turn& turn, const std::string& choice) {
  make_ready(find(choice.empty() ? context_.settings.get().model : choice), turn);
}

void Driver::prepare(const agent::Task& /*task*/, const agent::Turn& turn) {
  choice_ = find(context_.settings.get().model);
  context_.workspace.secrets().refresh();
  make_ready(choice_, turn);
  context_.conversation.close_open_calls(agent::interrupted_call);
  if (was_stopped_idle_.exchange(false) && !session_.is_new())
    context_.conversation.tell_model(
        "You were restarted, since the session was idle. Any background commands have ended.");
}

agent::TurnResult Driver::run(agent::Task task, const agent::Turn& turn) {
  const Use use(*this, turn.stop);
  const DriverParts parts{context_, choice_, session_, offers_, recorder_, meter_};
  return GuestTurn(parts, turn).run(std::move(task));
}

void Driver::await_commands(const agent::Turn& turn) {
  if (const Offers::Values offered = chosen_offers(); offered.commands && !offered.is_preview)
    return;
  start(turn);
  const auto deadline = Countdown::Clock::now() + commands_timeout;
  while (!chosen_offers().commands && Countdown::Clock::now() < deadline) {
    if (!sleep_for(std::chrono::milliseconds(10), turn.stop)) return;
  }
}

void Driver::stop() {
  const StoppableMutex::Lock lock(in_use_, StoppableMutex::Sharing::exclusive, {});
  session_.stop();
}

void Driver::stop_if_idle() {
  const StoppableMutex::Lock lock(in_use_, StoppableMutex::Sharing::exclusive, {});
  if (lock.had_to_wait()) return;
  session_.stop();
  was_stopped_idle_ = true;
}

void Driver::follow_choice() {
  if (!is_chosen() && offers_.get().guest.empty()) return;
  starter_ = {};
  starter_ = std::jthread([this](const std::stop_token& stop) {
    try {
      const Use use(*this, stop);
      if (!is_chosen()) return session_.stop();
      NoFrontend nobody;
      session_.ready(find(context_.settings.get().model), nobody, stop, Purpose::preview);
    } catch (const std::exception& failure) {
      spdlog::debug("cannot start the guest yet: {}", failure.what());
    }
  });
}

frontend::ContextUsage Driver::usage() const {
  return meter_.usage(find(context_.settings.get().model).guest.title);
}

Offers::Values Driver::chosen_offers() const {
  Offers::Values offered = offers_.get();
  const std::string own = fmt::format("{}{}:", config::guest_choice_prefix, offered.guest);
  const bool is_its_own = (context_.settings.get().model + ":").starts_with(own);
  return is_its_own ? offered : Offers::Values();
}

std::vector<acp::ConfigOption> Driver::options() const {
  const Offers::Values offered = chosen_offers();
  std::vector<acp::ConfigOption> options;
  for (const acp::client::Option& option : offered.options) {
    acp::ConfigOption shown = option.shown;
    if (offered.unsent.contains(shown.id)) shown.current = offered.unsent.at(shown.id);
    shown.id.insert(0, option_prefix);
    // A client would take these for Galley's own mode and model.
    if (shown.category == "mode" || shown.category == "model") shown.category.insert(0, "_agent_");
    options.push_back(std::move(shown));
  }
  return options;
}

std::vector<acp::CommandInfo> Driver::commands() const {
  return chosen_offers().commands.value_or(std::vector<acp::CommandInfo>());
}

void Driver::choose(const std::string& id, const std::string& value) {
  const std::vector<acp::ConfigOption> all = options();
  const auto option = std::ranges::find(all, id, &acp::ConfigOption::id);
  if (option == all.end())
    throw Error("There is no option {}. The agent has {}.", visible_line(shorten(id, 100)),
                ids_of(all));
  if (std::ranges::count(option->choices, value, &acp::Choice::id) == 0)
    throw Error("{} cannot be {}. It takes {}.", visible_line(id),
                visible_line(shorten(value, 100)), ids_of(option->choices));
  const config::GuestChoice choice = find(context_.settings.get().model);
  const std::string own_id = id.substr(option_prefix.size());
  context_.conversation.add(conversation::GuestOptionChosen{choice.guest.name, own_id, value});
  offers_.choose(own_id, value);
  const Offers::Values offered = offers_.get();
  const acp::client::Option* model = offered.of_category("model");
  if (choice.model.empty() || model == nullptr || model->shown.id != own_id) return;
  context_.settings.update([&](agent::Settings::Values& values) {
    values.model = fmt::format("{}{}:{}", config::guest_choice_prefix, choice.guest.name, value);
  });
}

}  // namespace galley::guest
