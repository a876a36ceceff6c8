#pragma once

#include <atomic>

#include "base/synchronized.hpp"
#include "galley/protocol/acp_client.hpp"

namespace galley::guest {

/// The options and slash commands that the last guest to start has offered, and the user's choices
/// that it has yet to be sent. Any thread may call it.
class Offers {
 public:
  struct Values {
    std::string guest;
    /// The guest has started outside the project, so `commands` lacks the project's own.
    bool is_preview = false;
    std::vector<acp::client::Option> options;
    /// Unset until the guest has listed them.
    std::optional<std::vector<acp::CommandInfo>> commands;
    /// By the option's id.
    std::map<std::string, std::string> unsent;

    /// Returns null if no option has this category.
    const acp::client::Option* of_category(std::string_view category) const;
  };

  Values get() const { return values_.get(); }
  size_t revision() const { return revision_; }
  /// Sets who is told of each change, on the thread that made it. Empty for nobody.
  void set_listener(std::function<void()> listener);

  /// Forgets what another guest has offered.
  void begin(const std::string& guest, bool is_preview);
  /// Options that ACP's older mode and model methods set are kept, unless `options` replaces them.
  void set_options(std::vector<acp::client::Option> options);
  void set_commands(std::vector<acp::CommandInfo> commands);
  void set_mode(const std::string& value);
  void set_current(const std::string& id, const std::string& value);
  void choose(const std::string& id, const std::string& value);
  /// Removes the choice, unless the user has made another since.
  void mark_sent(const std::string& id, const std::string& value);

 private:
  void change(const std::function<void(Values&)>& work);

  Synchronized<Values> values_;
  Synchronized<std::function<void()>> listener_;
  std::atomic<size_t> revision_ = 0;
};

}  // namespace galley::guest
