#include "guest/connection/mailbox.hpp"

#include <utility>

namespace galley::guest {
namespace {

constexpr size_t mailbox_capacity = size_t{1} << 20;

/// Text is the only message that comes in great numbers. Any other may be large, and counts as so
/// much that only a few wait.
size_t weight_of(const Message& message) {
  const auto* text = std::get_if<acp::client::Text>(&message);
  return text != nullptr ? sizeof message + text->text.size() : mailbox_capacity / 4;
}

void drop(const Message& message) {
  using acp::client::PermissionRequest;
  if (const auto* request = std::get_if<PermissionRequest>(&message))
    request->answer(PermissionRequest::Answer::cancelled);
  if (const auto* form = std::get_if<acp::client::FormRequest>(&message)) form->answer({});
}

}  // namespace

void Mailbox::open() {
  const std::lock_guard lock(mutex_);
  is_open_ = true;
}

void Mailbox::close() {
  std::unique_lock lock(mutex_);
  is_open_ = false;
  bytes_ = 0;
  const std::deque<Message> dropped = std::exchange(waiting_, {});
  changed_.notify_all();
  lock.unlock();
  for (const Message& message : dropped) {
    drop(message);
  }
}

void Mailbox::put(Message message) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return bytes_ < mailbox_capacity; });
  if (!is_open_) {
    lock.unlock();
    return drop(message);
  }
  bytes_ += weight_of(message);
  waiting_.push_back(std::move(message));
  changed_.notify_all();
}

std::optional<Message> Mailbox::take(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, timeout, [this] { return !waiting_.empty(); })) return std::nullopt;
  bytes_ -= weight_of(waiting_.front());
  Message message = std::move(waiting_.front());
  waiting_.pop_front();
  changed_.notify_all();
  return message;
}

}  // namespace galley::guest
