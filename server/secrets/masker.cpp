#include "secrets/masker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "secrets/command_mentions.hpp"
#include "secrets/names.hpp"
#include "secrets/shapes.hpp"
#include "secrets/spellings.hpp"
#include "secrets/variables.hpp"

namespace galley::secrets {
namespace {

/// No decision looks further back than this.
constexpr size_t context_size = 200;
/// Shorter starts of a secret say little, and would match by chance.
constexpr size_t shortest_marked_cut = 4;
constexpr size_t shortest_unmarked_cut = 8;

enum class Answer : std::uint8_t { no, not_yet_known, yes };

/// What follows a place in a text, of which more may come unless it is whole.
struct Following {
  std::string_view text;
  bool is_whole = true;

  Answer starts_with_any(std::initializer_list<std::string_view> options) const {
    Answer answer = Answer::no;
    for (const std::string_view option : options) {
      if (text.starts_with(option)) return Answer::yes;
      if (!is_whole && option.starts_with(text)) answer = Answer::not_yet_known;
    }
    return answer;
  }
};

size_t pair_at(const char* bytes) {
  return (size_t{static_cast<unsigned char>(bytes[0])} << 8U) |
         static_cast<unsigned char>(bytes[1]);
}

/// Whether other text is unlikely to have the value by chance, as it has `postgres` or `12345`.
bool is_distinctive(std::string_view value) {
  if (value.size() >= 12) return true;
  if (value.size() < 6) return false;
  const auto count = [&](int (*is_kind)(int)) {
    return std::ranges::count_if(value, [&](unsigned char byte) { return is_kind(byte) != 0; });
  };
  if (is_made_of_words(value)) return count(::isupper) >= 3 && count(::islower) >= 2;
  return value.find_first_not_of("0123456789.-") != std::string_view::npos;
}

/// Whether a value that follows `line` is assigned to a name that looks secret.
bool is_assigned_to_secret(std::string_view line, std::string_view value) {
  // In `NAME=${OTHER:-value}`, the value is that of both names.
  if (line.ends_with(":-")) {
    if (is_secret_name(trailing_name(line.substr(0, line.size() - 2)))) return true;
    line = line.substr(0, line.rfind("${"));
  }
  const std::string_view head = line.substr(0, line.find_last_not_of(" \t=:>]\"'\\") + 1);
  const std::string_view joint = line.substr(head.size());
  const std::string_view name = trailing_name(head);
  if (name == "key" || !is_secret_name(name)) return false;
  if (joint.find_first_of("=:") == std::string_view::npos) {
    const bool is_netrc = trim(head) == name || head.find("login ") != std::string_view::npos;
    return !joint.empty() && (name.starts_with("--") || (name == "password" && is_netrc));
  }
  // In code such as `self.password = password`, the word is a variable.
  const bool may_be_code = std::ranges::any_of(name, [](char byte) { return byte >= 'a'; }) &&
                           joint.find_first_of("\"'", joint.size() - 1) == std::string_view::npos;
  return !may_be_code || !is_secret_name(value) || (joint == "=" && !name.ends_with(value));
}

/// Whether a password may follow, as in `user:password@host`. Programs also print a login without
/// its scheme, or with the slashes escaped.
bool ends_in_user_name(std::string_view line) {
  if (!line.ends_with(':')) return false;
  line.remove_suffix(1);
  const std::string_view user = trailing_name(line);
  line.remove_suffix(user.size());
  // These come before an address, or before a package and its version.
  constexpr auto schemes = std::to_array<std::string_view>({"mailto", "npm", "jsr", "patch"});
  return line.ends_with('/') || std::ranges::count(schemes, user) == 0;
}

/// Whether a common word stands as a password: in a URL, or after a name that says so. `seen` is
/// as much of the word as there is.
Answer stands_as_password(std::string_view before, std::string_view word, size_t seen,
                          const Following& after) {
  if (seen < word.size() && (after.is_whole || !after.text.empty())) return Answer::no;
  const std::string_view line = before.substr(before.find_last_of("\r\n") + 1);
  Answer answer = Answer::no;
  if (line.ends_with("%3A") || line.ends_with("%3a")) answer = after.starts_with_any({"%40"});
  if (line.ends_with("%253A")) answer = after.starts_with_any({"%2540"});
  if (ends_in_user_name(line)) answer = after.starts_with_any({"@"});
  if (answer == Answer::yes || !is_assigned_to_secret(line, word)) return answer;
  if (after.text.empty()) return after.is_whole ? Answer::yes : Answer::not_yet_known;
  return is_name_byte(after.text.front()) || after.text.front() == '(' ? Answer::no : Answer::yes;
}

Mention strongest_mention(const std::set<std::string>& variables, std::string_view command) {
  Mention strongest = Mention::none;
  for (const std::string& variable : variables) {
    // A printed URL has its password's word for other reasons too, such as its scheme.
    const Mention most = is_secret_name(variable) ? Mention::printed : Mention::used;
    strongest = std::max(strongest, std::min(most, mention_of(variable, command)));
  }
  return strongest;
}

/// Whether a common word is a password that the command has printed. One that only uses the
/// variable may print the word for other reasons, so there it must fill its line.
Answer stands_as_printed(std::string_view before, Mention mention, const Following& after) {
  if (mention == Mention::none) return Answer::no;
  const auto is_edge = [&](char byte) {
    if (mention == Mention::used) return byte == '\n' || byte == '\r';
    return std::isalnum(static_cast<unsigned char>(byte)) == 0 && byte != '_';
  };
  if (!before.empty() && !is_edge(before.back())) return Answer::no;
  if (after.text.empty()) return after.is_whole ? Answer::yes : Answer::not_yet_known;
  return is_edge(after.text.front()) ? Answer::yes : Answer::no;
}

/// How much of a secret a text has at some place.
struct Overlap {
  size_t in_secret = 0;
  /// This includes line breaks, and ends with the last byte of the secret.
  size_t in_text = 0;
  /// The text ends in a line break, after which the secret may go on.
  bool ends_at_break = false;
};

Overlap overlap_at(std::string_view text, size_t at, std::string_view secret, bool may_wrap) {
  constexpr size_t deepest_indent = 40;
  Overlap overlap;
  for (size_t next = at;;) {
    const std::string_view wanted = secret.substr(overlap.in_secret);
    const auto count =
        static_cast<size_t>(std::ranges::mismatch(wanted, text.substr(next)).in1 - wanted.begin());
    if (count == 0) return overlap;
    next += count;
    overlap = {overlap.in_secret + count, next - at};
    if (!may_wrap || count == wanted.size() || next == text.size() ||
        (text[next] != '\n' && text[next] != '\r') || !ends_like_encoded_line(text.substr(0, next)))
      return overlap;
    next += text.substr(next).starts_with("\r\n") ? 2 : 1;
    // In hex with spaces, the secret's own space may be the next line's first, or be left out.
    const std::string_view indent = text.substr(next, deepest_indent);
    next += std::min(indent.find_first_not_of(" \t"), indent.size());
    if (wanted[count] == ' ') ++overlap.in_secret;
    overlap.ends_at_break = next == text.size();
  }
}

/// Masks each line of a secret by itself, so that the text keeps its line numbers. A mask stands
/// for one text only, so its label has the place of the piece.
void append_wrapped(MaskedText& masked, const std::string& label, std::string_view text) {
  constexpr std::string_view blanks = "\r\n \t";
  size_t done = 0;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of("\r\n"));
    masked.append_mask(mask_with(fmt::format("{}.{}-{}", label, done + 1, done + piece.size())),
                       piece);
    done += piece.size();
    text.remove_prefix(piece.size());
    const std::string_view gap = text.substr(0, text.find_first_not_of(blanks));
    masked.append(gap);
    text.remove_prefix(gap.size());
  }
}

/// Whether the first `seen` bytes of a secret are followed by a cut: Galley's own, ripgrep's, or
/// that of a command such as `head -c`.
Answer is_cut_short(size_t seen, bool is_random, const Following& after) {
  if (after.text.empty() && !after.is_whole) return Answer::not_yet_known;
  if (is_random && seen >= shortest_unmarked_cut &&
      (after.text.empty() || after.text.front() == '\n' || after.text.front() == '\r'))
    return Answer::yes;
  if (seen < (is_random ? shortest_marked_cut : shortest_unmarked_cut)) return Answer::no;
  return after.starts_with_any({"…", "...", " [... "});
}

}  // namespace

Masker::Masker(const Secrets& secrets) {
  for (const Secret& secret : secrets) {
    add(secret);
  }
}

/// Each line of a value is a secret of its own, so that masks keep a file's line numbers, and a
/// search or a partial read that shows one line is covered too.
void Masker::add(const Secret& secret) {
  const std::vector<std::string_view> lines = split_lines(trim(secret.value));
  for (const std::string_view whole : lines) {
    const std::string line(trim(whole));
    const bool needs_context = secret.is_ordinary_word || !is_distinctive(line);
    if (line.size() < 2 || (lines.size() > 1 && (needs_context || line.starts_with("-----"))))
      continue;
    for (const auto& [ending, text, is_encoded] : spellings_of(line)) {
      Pattern pattern{label_for(secret.name).append(ending), needs_context && !is_encoded,
                      looks_random(line), is_encoded};
      if (pattern.needs_context) pattern.variables = {secret.name};
      add_spelling(text, std::move(pattern));
    }
  }
}

void Masker::add_spelling(const std::string& text, Pattern pattern) {
  // A value with a mask in it has been masked already, as in a command's output.
  if (text.find(mask_start) != std::string::npos) return;
  if (const auto known = patterns_.find(text); known != patterns_.end()) {
    known->second.needs_context = known->second.needs_context || pattern.needs_context;
    known->second.variables.merge(pattern.variables);
    return;
  }
  const std::string first_choice = pattern.label;
  for (size_t number = 2; !masks_.insert(mask_with(pattern.label)).second; ++number) {
    pattern.label = fmt::format("{}#{}", first_choice, number);
  }
  starts_.set(pair_at(text.data()));
  for (const char line_break : {'\n', '\r'}) {
    if (pattern.is_encoded) starts_.set(pair_at(std::array{text.front(), line_break}.data()));
  }
  patterns_.emplace(text, std::move(pattern));
}

Masker::Match Masker::match_of(const std::string& value, const Pattern& pattern, const Input& input,
                               size_t at) {
  const std::string_view before = last_bytes(input.text.substr(0, at), context_size);
  const auto [seen, size, ends_at_break] = overlap_at(input.text, at, value, pattern.is_encoded);
  const Following after{input.text.substr(at + size), input.is_whole};
  Answer answer = Answer::yes;
  if (ends_at_break && !input.is_whole) {
    answer = Answer::not_yet_known;
  } else if (pattern.needs_context) {
    answer = stands_as_password(before, value, seen, after);
    const bool may_be_whole = seen == value.size() || (after.text.empty() && !input.is_whole);
    if (may_be_whole) {
      const Mention mention = strongest_mention(pattern.variables, input.command);
      answer = std::max(answer, stands_as_printed(before, mention, after));
    }
  } else if (seen < value.size()) {
    // Hex takes two characters for what one of the value says.
    answer = is_cut_short(pattern.is_encoded ? seen / 2 : seen, pattern.is_random, after);
  }
  if (answer == Answer::no || ends_inside_mask(before)) return {};
  if (answer == Answer::not_yet_known) return {.is_undecided = true};
  const bool is_wrapped = input.text.substr(at, size).find_first_of("\r\n") != std::string::npos;
  const bool is_cut = seen < value.size() && !is_wrapped;
  return {.size = size,
          .label = is_cut ? fmt::format("{}.first{}", pattern.label, size) : pattern.label,
          .is_wrapped = is_wrapped && pattern.is_encoded};
}

/// Takes the longest match.
Masker::Match Masker::match_at(const Input& input, size_t at) const {
  std::string_view start = input.text.substr(at, 2);
  if (start.ends_with('\n') || start.ends_with('\r')) start = start.substr(0, 1);
  Match best;
  for (auto each = patterns_.lower_bound(start);
       each != patterns_.end() && each->first.starts_with(start); ++each) {
    Match match = match_of(each->first, each->second, input, at);
    if (match.is_undecided) return match;
    if (match.size > best.size) best = std::move(match);
  }
  return best;
}

size_t Masker::scan(const Input& input, size_t start, MaskedText& masked) const {
  const std::string_view text = input.text;
  const char* bytes = text.data();
  const size_t size = text.size();
  size_t at = patterns_.empty() ? size : start;
  while (at < size) {
    if (at + 1 < size && !starts_[pair_at(bytes + at)]) {
      ++at;
      continue;
    }
    const Match match = match_at(input, at);
    if (match.is_undecided) break;
    if (match.size > 0) {
      masked.append(text.substr(start, at - start));
      if (match.is_wrapped) {
        append_wrapped(masked, match.label, text.substr(at, match.size));
      } else {
        masked.append_mask(mask_with(match.label), text.substr(at, match.size));
      }
      start = at + match.size;
    }
    at += std::max<size_t>(match.size, 1);
  }
  masked.append(text.substr(start, at - start));
  return at;
}

MaskedText Masker::mask_reversibly(std::string_view text) const {
  MaskedText masked;
  scan({text}, 0, masked);
  return masked;
}

std::string StreamMasker::append(const Masker& masker, std::string_view chunk) {
  buffer_ += chunk;
  return take(masker, false);
}

std::string StreamMasker::finish(const Masker& masker) {
  return take(masker, true);
}

std::string StreamMasker::take(const Masker& masker, bool is_whole) {
  MaskedText masked;
  const size_t end = masker.scan({buffer_, is_whole, command_}, returned_, masked);
  returned_ = std::min(end, context_size);
  buffer_.erase(0, end - returned_);
  return masked.text();
}

}  // namespace galley::secrets
