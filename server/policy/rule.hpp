#pragma once

#include <span>
#include <vector>

#include "policy/command_match.hpp"
#include "policy/implied_commands.hpp"
#include "policy/request.hpp"

namespace galley::policy {

/// One entry of `permissions.allow`, `ask` or `deny`.
struct Rule {
  Verdict verdict = Verdict::ask;
  /// This is the rule as the user wrote it, such as `bash(git commit:*)`.
  std::string text;
  /// Says where the rule came from, such as a file and line.
  std::string origin;

  Act act = Act::execute;
  /// The pattern is the text in the parentheses. An empty one matches everything.
  std::string pattern;
  CommandPattern command;

  /// Throws if the text is not a valid rule.
  static Rule parse(Verdict verdict, std::string text, std::string origin);
};

/// The folders that relative and `~/` paths in rules start from.
struct Anchors {
  std::vector<std::string> roots;
  std::string home;
  /// If it is not set, every `cd` needs a rule.
  FolderCheck stays_in_roots;
};

/// Whether a path's pattern is one such as `*.pem` or `**/keys/a`, which holds outside the roots
/// too.
bool matches_at_any_depth(std::string_view pattern);

/// Matches an `ask` or `deny` rule, which must not miss a command in disguise.
Match match(const Rule& rule, const Request& request, const Anchors& anchors);

/// Whether `allow` rules cover the request, and for a command every part that needs a rule.
bool is_allowed(std::span<const Rule> rules, const Request& request, const Anchors& anchors);

/// Returns the `allow` rules to add to allow similar requests, or none if that is unsafe.
std::vector<std::string> suggest_rules(std::span<const Rule> rules, const Request& request,
                                       const Anchors& anchors);

}  // namespace galley::policy
