#include "guest/connection/offers.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace galley::guest {
namespace {

using acp::client::Option;

constexpr size_t offer_count_limit = 2000;
constexpr size_t offer_text_limit = 300;

void make_showable(std::string& text) {
  text = visible_line(shorten(text, offer_text_limit));
}

template <typename Item>
void keep_first(std::vector<Item>& items) {
  if (items.size() > offer_count_limit) items.resize(offer_count_limit);
}

}  // namespace

const Option* Offers::Values::of_category(std::string_view category) const {
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return option.shown.category == category || option.shown.id == category;
  });
  return found == options.end() ? nullptr : &*found;
}

void Offers::set_listener(std::function<void()> listener) {
  listener_.update([&](std::function<void()>& held) { held = std::move(listener); });
}

void Offers::change(const std::function<void(Values&)>& work) {
  values_.update(work);
  ++revision_;
  listener_.update([](const std::function<void()>& listener) {
    if (listener) listener();
  });
}

void Offers::begin(const std::string& guest, bool is_preview) {
  const Values before = get();
  if (before.guest == guest && before.is_preview == is_preview) return;
  change([&](Values& values) {
    if (values.guest != guest) values = Values{.guest = guest};
    values.is_preview = is_preview;
    values.commands.reset();
  });
}

void Offers::set_options(std::vector<Option> options) {
  keep_first(options);
  for (Option& option : options) {
    make_showable(option.shown.name);
    keep_first(option.shown.choices);
    for (acp::Choice& choice : option.shown.choices) {
      make_showable(choice.name);
      make_showable(choice.description);
    }
  }
  change([&](Values& values) {
    const std::vector<Option> before = std::exchange(values.options, std::move(options));
    for (const Option& old : before) {
      const bool is_older = old.method != Option::Method::set_config_option;
      if (is_older && values.of_category(old.shown.category) == nullptr)
        values.options.push_back(old);
    }
  });
}

void Offers::set_commands(std::vector<acp::CommandInfo> commands) {
  std::erase_if(commands, [](const acp::CommandInfo& command) {
    const std::string& name = command.name;
    return name.empty() || name.size() > offer_text_limit || visible_line(name) != name ||
           name.find_first_of(" \t/") != std::string::npos;
  });
  keep_first(commands);
  for (acp::CommandInfo& command : commands) {
    make_showable(command.description);
    make_showable(command.hint);
  }
  change([&](Values& values) { values.commands = std::move(commands); });
}

void Offers::set_mode(const std::string& value) {
  const Values values = get();
  if (const Option* mode = values.of_category("mode")) set_current(mode->shown.id, value);
}

void Offers::set_current(const std::string& id, const std::string& value) {
  change([&](Values& values) {
    for (Option& option : values.options) {
      if (option.shown.id == id) option.shown.current = value;
    }
  });
}

void Offers::choose(const std::string& id, const std::string& value) {
  values_.update([&](Values& values) { values.unsent[id] = value; });
}

void Offers::mark_sent(const std::string& id, const std::string& value) {
  values_.update([&](Values& values) {
    if (values.unsent.contains(id) && values.unsent[id] == value) values.unsent.erase(id);
  });
}

}  // namespace galley::guest
