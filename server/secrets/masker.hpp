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

  std::string mask(std::string_view text) const { return mask_reversibly(text).text(); }
  MaskedText mask_reversibly(std::string_view text) const;

 private:
  friend class StreamMasker;

  struct Pattern {
    std::string label;
    /// The value is a word that other text has too, so it is masked only where it is a password.
    bool needs_context = false;
    bool is_random = false;
  };

  struct Match {
    /// Zero if no secret starts there.
    size_t size = 0;
    std::string label;
    /// The answer depends on text that has yet to come.
    bool is_undecided = false;
  };

  void add_spelling(const std::string& text, Pattern pattern);
  Match match_at(std::string_view text, size_t at, bool is_whole) const;
  /// Masks from `start` on, and returns how far it has come. That is the end if the text is whole.
  size_t scan(std::string_view text, size_t start, bool is_whole, MaskedText& masked) const;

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
  /// Returns what can be shown now.
  std::string append(const Masker& masker, std::string_view chunk);
  /// Returns the rest.
  std::string finish(const Masker& masker);

 private:
  std::string take(const Masker& masker, bool is_whole);

  /// The end of what has been returned, as context, and then what is held back.
  std::string buffer_;
  size_t returned_ = 0;
};

}  // namespace galley::secrets
