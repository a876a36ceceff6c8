#pragma once

#include "review/review.hpp"

/// Which changes the paths after `galley land`, `/land` and the like stand for.
namespace galley::review {

/// Relative paths start in `folder`.
std::vector<std::string> absolute_paths(const std::vector<std::string>& arguments,
                                        const std::string& folder);

struct LandingChoice {
  std::vector<changes::Decision> decisions;
  /// These land only by name or with `--ignored`. Caches are not listed.
  std::vector<changes::Change> left_out;
};

class Selection {
 public:
  /// No paths select every change. Throws if one of the absolute `paths` selects none.
  Selection(Review& review, std::vector<std::string> paths);

  const std::vector<changes::Change>& changes() const { return changes_; }
  /// A cache is only worth showing to someone who has asked for it by name.
  std::vector<changes::Change> listed() const;
  LandingChoice choose_for_landing(bool with_ignored) const;

 private:
  /// Naming exactly its path is how the user asks for a change that "all" leaves out.
  bool is_named(const changes::Change& change) const;
  bool is_at(const changes::Change& change, const std::string& path) const;

  const sandbox::PathNames& names_;
  std::vector<changes::Change> changes_;
  std::vector<std::string> paths_;
};

/// Says, for each of the changes that still waits after the landing, how it would land.
std::vector<std::string> describe_left_out(Review& review, const LandingChoice& choice);

}  // namespace galley::review
