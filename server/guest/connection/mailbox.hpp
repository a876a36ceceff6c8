#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "galley/protocol/acp_client.hpp"

namespace galley::guest {

struct PromptEnded {
  acp::client::PromptResult result;
  std::exception_ptr failure;
};

using Message =
    std::variant<acp::client::Text, acp::client::CallUpdate, acp::PlanUpdate, acp::UsageUpdate,
                 acp::client::PermissionRequest, acp::client::FormRequest, PromptEnded>;

/// Hands a guest's messages to the turn's thread, in order. It is open only while a prompt is being
/// answered, so the replay of a loaded session is dropped. Any thread may call it.
class Mailbox {
 public:
  void open();
  /// Drops what waits, and says no to the requests among it.
  void close();
  /// Blocks while the mailbox is full, so that a flood slows the guest and cannot fill memory.
  void put(Message message);
  std::optional<Message> take(std::chrono::milliseconds timeout);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Message> waiting_;
  size_t bytes_ = 0;
  bool is_open_ = false;
};

}  // namespace galley::guest
