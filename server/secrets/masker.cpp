#include "secrets/masker.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "secrets/names.hpp"
#include "secrets/shapes.hpp"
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

std::string with_replaced(std::string_view text, std::string_view bytes, std::string_view format) {
  std::string result;
  for (const char byte : text) {
    const bool is_replaced = bytes.find(byte) != std::string_view::npos;
    result += is_replaced ? fmt::format(fmt::runtime(format), byte) : std::string(1, byte);
  }
  return result;
}

std::string json_escaped(std::string_view text, bool is_ascii) {
  using nlohmann::json;
  const std::string quoted = json(text).dump(-1, ' ', is_ascii, json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

/// How programs commonly write a value, each with what its label ends in.
std::vector<std::pair<std::string_view, std::string>> spellings_of(const std::string& value) {
  return {{"", value},
          {".url", url_encoded(value)},
          {".url", url_encoded(value, "!*'()")},
          {".url", url_encoded(value, "/")},
          {".url", with_replaced(url_encoded(value, " "), " ", "+")},
          {".json", json_escaped(value, false)},
          {".json", json_escaped(value, true)},
          {".json", with_replaced(json_escaped(value, true), "/", "\\{}")},
          {".json", json_escaped(json_escaped(value, false), false)},
          {".shell", with_replaced(value, "\"$\\`", "\\{}")},
          {".shell", with_replaced(value, "'", "'\\''")}};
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

/// Whether a common word stands as a password: in a URL, or after a name that says so. `seen` is
/// as much of the word as there is.
Answer stands_as_password(std::string_view before, std::string_view word, size_t seen,
                          const Following& after) {
  if (seen < word.size() && (after.is_whole || !after.text.empty())) return Answer::no;
  const std::string_view line = before.substr(before.find_last_of("\r\n") + 1);
  Answer answer = Answer::no;
  if (line.ends_with("%3A")) answer = after.starts_with_any({"%40"});
  if (line.ends_with(':')) {
    const bool is_url = line.find("://") != std::string_view::npos;
    answer = after.starts_with_any({is_url ? "@" : "@tcp("});
  }
  if (answer == Answer::yes || !is_assigned_to_secret(line, word)) return answer;
  if (after.text.empty()) return after.is_whole ? Answer::yes : Answer::not_yet_known;
  return is_name_byte(after.text.front()) || after.text.front() == '(' ? Answer::no : Answer::yes;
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
    for (const auto& [ending, text] : spellings_of(line)) {
      add_spelling(text,
                   {label_for(secret.name).append(ending), needs_context, looks_random(line)});
    }
  }
}

void Masker::add_spelling(const std::string& text, Pattern pattern) {
  // A value with a mask in it has been masked already, as in a command's output.
  if (text.find(mask_start) != std::string::npos) return;
  if (const auto known = patterns_.find(text); known != patterns_.end()) {
    known->second.needs_context = known->second.needs_context || pattern.needs_context;
    return;
  }
  const std::string first_choice = pattern.label;
  for (size_t number = 2; !masks_.insert(mask_with(pattern.label)).second; ++number) {
    pattern.label = fmt::format("{}#{}", first_choice, number);
  }
  patterns_.emplace(text, std::move(pattern));
  starts_.set(pair_at(text.data()));
}

/// Takes the longest match.
Masker::Match Masker::match_at(std::string_view text, size_t at, bool is_whole) const {
  const std::string_view rest = text.substr(at);
  const std::string_view start = rest.substr(0, 2);
  const std::string_view before = last_bytes(text.substr(0, at), context_size);
  Match best;
  for (auto each = patterns_.lower_bound(start);
       each != patterns_.end() && each->first.starts_with(start); ++each) {
    const auto& [value, pattern] = *each;
    const auto seen = static_cast<size_t>(std::ranges::mismatch(value, rest).in1 - value.begin());
    const Following after{rest.substr(seen), is_whole};
    Answer answer = Answer::yes;
    if (pattern.needs_context) {
      answer = stands_as_password(before, value, seen, after);
    } else if (seen < value.size()) {
      answer = is_cut_short(seen, pattern.is_random, after);
    }
    if (answer == Answer::no || ends_inside_mask(before)) continue;
    if (answer == Answer::not_yet_known) return {.is_undecided = true};
    if (seen <= best.size) continue;
    best = {seen,
            seen == value.size() ? pattern.label : fmt::format("{}.first{}", pattern.label, seen)};
  }
  return best;
}

size_t Masker::scan(std::string_view text, size_t start, bool is_whole, MaskedText& masked) const {
  const char* bytes = text.data();
  const size_t size = text.size();
  size_t at = patterns_.empty() ? size : start;
  while (at < size) {
    if (at + 1 < size && !starts_[pair_at(bytes + at)]) {
      ++at;
      continue;
    }
    const Match match = match_at(text, at, is_whole);
    if (match.is_undecided) break;
    if (match.size > 0) {
      masked.append(text.substr(start, at - start));
      masked.append_mask(mask_with(match.label), text.substr(at, match.size));
      start = at + match.size;
    }
    at += std::max<size_t>(match.size, 1);
  }
  masked.append(text.substr(start, at - start));
  return at;
}

MaskedText Masker::mask_reversibly(std::string_view text) const {
  MaskedText masked;
  scan(text, 0, true, masked);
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
  const size_t end = masker.scan(buffer_, returned_, is_whole, masked);
  returned_ = std::min(end, context_size);
  buffer_.erase(0, end - returned_);
  return masked.text();
}

}  // namespace galley::secrets
