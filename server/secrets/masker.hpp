#pragma once

#include <bitset>
#include <optional>
#include <set>

#include "secrets/masks.hpp"
#include "secrets/secret.hpp"

namespace galley::secrets {

/// Replaces the secrets that it has been given with masks. Each spelling of each value has a mask
/// of its own, which never changes. Masking a masked text changes nothing more.
class Masker {
 public:
  explicit Masker(const Secrets& secrets = {});

  void add(const Secret& secret);
  /// Whether the mask is one that this masker gives to a whole value.
  bool gives(std::string_view mask) const { return masks_.contains(mask); }
  bool knows(std::string_view value) const { return patterns_.contains(value); }

  std::string mask(std::string_view text) const { return mask_reversibly(text).text(); }
  MaskedText mask_reversibly(std::string_view text) const;

 private:
  friend class StreamMasker;

  struct Pattern {
    std::string label;
    /// The value is a word that other text has too, so it is masked only where it is a password.
    bool needs_context = false;
    bool is_random = false;
    /// The text is base64 or hex.
    bool is_encoded = false;
    /// These variables hold the value. They are kept only if the secret `needs_context`.
    std::set<std::string> variables;
  };

  struct Input {
    std::string_view text;
    /// No more text will come.
    bool is_whole = true;
    /// The text is this command's output.
    std::string_view command;
  };

  struct Match {
    /// Zero if no secret starts there.
    size_t size = 0;
    std::string label;
    /// The answer depends on text that has yet to come.
    bool is_undecided = false;
    /// The secret goes on in another line.
    bool is_wrapped = false;
  };

  void add_spelling(const std::string& text, Pattern pattern);
  static Match match_of(const std::string& value, const Pattern& pattern, const Input& input,
                        size_t at);
  Match match_at(const Input& input, size_t at) const;
  /// Masks from `start` on, and returns how far it has come. That is the end if the text is whole.
  size_t scan(const Input& input, size_t start, MaskedText& masked) const;

  /// By the text to find.
  std::map<std::string, Pattern, std::less<>> patterns_;
  std::set<std::string, std::less<>> masks_;
  /// The first two bytes of each pattern, which rule out most places at once.
  std::bitset<size_t{1} << 16U> starts_;
};

/// Masks output that comes in chunks, with the same result however it is split. It holds back only
/// what may be the start of a secret.
class StreamMasker {
 public:
  /// A weak password is masked in more places if `command`, whose output this is, names its
  /// variable.
  explicit StreamMasker(std::string command = "") : command_(std::move(command)) {}

  /// Returns what can be shown now.
  std::string append(const Masker& masker, std::string_view chunk);
  /// Returns the rest.
  std::string finish(const Masker& masker);

 private:
  std::string take(const Masker& masker, bool is_whole);

  std::string command_;
  /// The end of what has been returned, as context, and then what is held back.
  std::string buffer_;
  size_t returned_ = 0;
};

}  // namespace galley::secrets
