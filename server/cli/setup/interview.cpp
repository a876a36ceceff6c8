#include "cli/setup/interview.hpp"

#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <exception>

#include "base/text.hpp"
#include "http/client.hpp"
#include "model/offers.hpp"
#include "session/choices.hpp"

namespace galley::cli::setup {
namespace {

/// Thrown when the user leaves a question unanswered.
class Abandoned : public std::exception {};

/// Keeps the terminal from showing what is typed.
class HiddenTyping {
 public:
  HiddenTyping() {
    ::tcgetattr(STDIN_FILENO, &saved_);
    termios changed = saved_;
    changed.c_lflag = (changed.c_lflag & ~static_cast<tcflag_t>(ECHO)) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &changed);
  }
  ~HiddenTyping() { ::tcsetattr(STDIN_FILENO, TCSANOW, &saved_); }
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;

 private:
  termios saved_{};
};

/// Names a server's profile after its host and port, so that a saved key stays with its server.
std::string profile_name_for(const std::string& url) {
  const std::string address = http::printable_url(url);
  const size_t start = address.find("://") + 3;
  std::string name = lower_case(address.substr(start, address.find('/', start) - start));
  std::ranges::replace_if(name, [](unsigned char byte) { return std::isalnum(byte) == 0; }, '_');
  return "at_" + name;
}

std::string key_variable_for(std::string profile) {
  std::ranges::transform(profile, profile.begin(),
                         [](unsigned char byte) { return static_cast<char>(std::toupper(byte)); });
  return fmt::format("GALLEY_{}_API_KEY", profile);
}

class Interview {
 public:
  Interview(Terminal& terminal, std::stop_token stop)
      : terminal_(terminal), stop_(std::move(stop)) {}

  /// Returns nothing if the user's answer has led to no model.
  std::optional<Selection> run() {
    enum Source : std::uint8_t { anthropic, openai, running, other, local, first_guest };
    std::vector<std::string> items = {"Anthropic, with your API key", "OpenAI, with your API key",
                                      "Ollama, llama.cpp or LM Studio, or a profile of yours",
                                      "Another server that speaks OpenAI's or Anthropic's API",
                                      "A model that Galley downloads and runs on this machine"};
    std::vector<session::GuestOffer> guests = session::guest_offers(config_with({}));
    std::erase_if(guests, [](const session::GuestOffer& offer) { return !offer.is_installed; });
    for (const session::GuestOffer& offer : guests) {
      items.push_back(visible_line(offer.title) + ", which you have installed, in Galley's draft");
    }
    const size_t picked = pick("Where is your model?", items);
    switch (picked) {
      case anthropic:
        return ask_for_vendor("anthropic", "ANTHROPIC_API_KEY");
      case openai:
        return ask_for_vendor("openai", "OPENAI_API_KEY");
      case running:
        return pick_listed_model();
      case other:
        return ask_for_server();
      case local:
        return Selection{.choice = "local"};
      default:
        return Selection{.choice = guests.at(picked - first_guest).choice};
    }
  }

 private:
  std::string read(std::string_view prompt) {
    auto answer = terminal_.read_line(prompt, stop_);
    if (!answer) throw Abandoned();
    return *std::move(answer);
  }

  std::string read_key(std::string_view prompt) {
    const HiddenTyping hidden;
    return read(prompt);
  }

  /// Returns the index of the item.
  size_t pick(std::string_view question, const std::vector<std::string>& items) {
    terminal_.paragraph();
    terminal_.prose(question, Style::bold);
    for (size_t index = 0; index < items.size(); ++index) {
      terminal_.prose(fmt::format("{}. {}", index + 1, items[index]), Style::plain, "  ");
    }
    while (true) {
      const std::string prompt = fmt::format("A number from 1 to {}: ", items.size());
      const size_t number = parse_count(read(prompt)).value_or(0);
      if (number >= 1 && number <= items.size()) return number - 1;
    }
  }

  Selection ask_for_vendor(const char* label, const char* variable) {
    Selection selection{.choice = label, .key_variable = variable};
    if (!trim(environment_variable(variable)).empty()) {
      terminal_.prose(
          fmt::format("Galley uses the key in {}. To save another, unset that first.", variable),
          Style::plain);
      return selection;
    }
    while (selection.key.empty()) {
      selection.key = read_key("Your API key (it is not shown): ");
    }
    return selection;
  }

  std::optional<Selection> pick_listed_model() {
    std::vector<model::Offer> offers = model::list_models(config_with({}), stop_);
    std::erase_if(offers, [](const model::Offer& offer) {
      return offer.choice == "default" || offer.choice == "local";
    });
    if (offers.empty()) {
      terminal_.prose("None is running. Start one, and choose again.", Style::yellow);
      return std::nullopt;
    }
    std::vector<std::string> items;
    items.reserve(offers.size());
    for (const auto& [choice, description] : offers) {
      items.push_back(visible_line(fmt::format("{} ({})", choice, description)));
    }
    return Selection{.choice = offers.at(pick("Which model?", items)).choice};
  }

  std::string read_address() {
    while (true) {
      std::string url = read("The server's address, up to and including /v1: ");
      const bool is_web = url.starts_with("http://") || url.starts_with("https://");
      if (is_web && !http::host_of(url).empty()) return url;
      terminal_.prose("Write it like http://127.0.0.1:8000/v1.", Style::yellow);
    }
  }

  Selection ask_for_server() {
    constexpr std::array apis = {"chat", "responses", "anthropic"};
    const std::string url = read_address();
    const size_t api = pick("Which API does it speak?", {"Chat Completions, as most servers do",
                                                         "OpenAI Responses", "Anthropic Messages"});
    const std::string name = read("The model's name, unless the server has only one: ");
    Selection selection{.choice = profile_name_for(url)};
    selection.key = read_key("Its API key, if it needs one (it is not shown): ");
    selection.key_variable = key_variable_for(selection.choice);
    config::TextSection& profile = selection.profile.emplace();
    profile.name = "models." + selection.choice;
    profile.values = {{"base_url", url}, {"api", apis.at(api)}};
    if (!name.empty()) profile.values.emplace_back("name", name);
    if (!selection.key.empty()) profile.values.emplace_back("api_key_env", selection.key_variable);
    return selection;
  }

  Terminal& terminal_;
  std::stop_token stop_;
};

}  // namespace

std::optional<Selection> ask_for_model(Terminal& terminal, const std::stop_token& stop) {
  Interview interview(terminal, stop);
  try {
    while (true) {
      if (auto selection = interview.run()) return selection;
    }
  } catch (const Abandoned&) {
    return std::nullopt;
  }
}

}  // namespace galley::cli::setup
