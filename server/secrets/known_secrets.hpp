#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "secrets/masker.hpp"

namespace galley::secrets {

/// The secrets of one workspace. None is ever forgotten, since an old value may still be valid and
/// turn up in a diff or a log. Any thread may call it.
class KnownSecrets {
 public:
  KnownSecrets();
  ~KnownSecrets();
  KnownSecrets(const KnownSecrets&) = delete;
  KnownSecrets& operator=(const KnownSecrets&) = delete;

  void add(const Secrets& secrets);
  /// Takes secrets that another thread is still finding. Nothing is masked until they have come.
  void add_when_found(std::shared_future<Secrets> secrets);
  /// An immutable snapshot.
  std::shared_ptr<const Masker> masker() const;
  std::string mask(std::string_view text) const { return masker()->mask(text); }

  /// Remembers the masks in a text that a model is sent. Returns whether it has any.
  bool note_shown(std::string_view text);
  std::set<std::string, std::less<>> shown_masks() const;

 private:
  /// The caller holds the mutex.
  void grow(const Secrets& secrets) const;

  mutable std::mutex mutex_;
  /// `masker` adds these when it is next called.
  mutable std::vector<std::shared_future<Secrets>> awaited_;
  mutable std::shared_ptr<const Masker> masker_ = std::make_shared<Masker>();
  /// Each name and value with its `is_ordinary_word`. This saves copying the masker for nothing
  /// new.
  mutable std::set<std::tuple<std::string, std::string, bool>> added_;
  std::set<std::string, std::less<>> shown_;
};

/// Adds secrets that belong to the whole process, such as a key that a command has printed.
void add_to_open_workspaces(const Secrets& secrets);

/// Makes spdlog write to standard error, with the secrets of every open workspace masked.
void start_masked_log(const std::string& name);

}  // namespace galley::secrets
