#include "tools/text/editorconfig.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <set>
#include <vector>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::tools {
namespace {

/// The specification lets longer section names be ignored. This bounds the recursion.
constexpr size_t section_limit = 1024;

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.end()) return std::nullopt;
  return number;
}

/// The parts of the `{a,b}` that a glob starts with. Empty if the brace is never closed.
std::vector<std::string_view> brace_parts(std::string_view glob) {
  std::vector<std::string_view> parts;
  size_t depth = 0;
  size_t start = 1;
  for (size_t at = 1; at < glob.size(); ++at) {
    const char byte = glob[at];
    if (depth == 0 && (byte == ',' || byte == '}')) {
      parts.push_back(glob.substr(start, at - start));
      if (byte == '}') return parts;
      start = at + 1;
    }
    if (byte == '\\') ++at;
    if (byte == '{') ++depth;
    if (byte == '}') --depth;
  }
  return {};
}

/// `members` is what stands between the square brackets.
bool is_in_class(std::string_view members, char32_t code) {
  const bool is_negated = members.starts_with('!');
  if (is_negated) members.remove_prefix(1);
  const auto take_member = [&] {
    if (members.size() > 1 && members.front() == '\\') members.remove_prefix(1);
    const std::string_view character = first_character(members);
    members.remove_prefix(character.size());
    return code_point(character);
  };
  while (!members.empty()) {
    const char32_t first = take_member();
    const bool is_range = members.size() > 1 && members.front() == '-';
    if (is_range) members.remove_prefix(1);
    const char32_t last = is_range ? take_member() : first;
    if (code >= first && code <= last) return !is_negated;
  }
  return is_negated;
}

/// Follows every way in which a glob can match at once, so that none takes exponential time.
class SectionMatcher {
 public:
  using Offsets = std::set<size_t>;

  explicit SectionMatcher(std::string_view path) : path_(path) {}

  /// Returns where in the path the glob can end, if it starts at one of the offsets.
  Offsets follow(std::string_view glob, Offsets offsets) const {
    while (!glob.empty() && !offsets.empty()) {
      offsets = take_element(glob, offsets);
    }
    return offsets;
  }

 private:
  Offsets take_element(std::string_view& glob, const Offsets& starts) const {
    const auto take = [&](std::string_view start) {
      const bool has_it = glob.starts_with(start);
      if (has_it) glob.remove_prefix(start.size());
      return has_it;
    };
    if (take("/**/"))
      return spans(starts, [](std::string_view part) {
        return part.starts_with('/') && part.ends_with('/');
      });
    if (take("**")) return spans(starts, [](std::string_view) { return true; });
    if (take("*"))
      return spans(starts,
                   [](std::string_view part) { return std::ranges::count(part, '/') == 0; });
    if (take("?")) return characters(starts, [](char32_t code) { return code != '/'; });
    if (auto ends = take_class(glob, starts)) return *std::move(ends);
    if (auto ends = take_braces(glob, starts)) return *std::move(ends);
    if (glob.size() > 1) take("\\");
    const std::string_view literal = first_character(glob);
    glob.remove_prefix(literal.size());
    return characters(starts, [&](char32_t code) { return code == code_point(literal); });
  }

  std::optional<Offsets> take_class(std::string_view& glob, const Offsets& starts) const {
    if (!glob.starts_with('[')) return std::nullopt;
    const size_t end = glob.find_first_of("]/");
    if (end == std::string_view::npos || glob[end] == '/') return std::nullopt;
    const std::string_view members = glob.substr(1, end - 1);
    glob.remove_prefix(end + 1);
    return characters(starts,
                      [&](char32_t code) { return code != '/' && is_in_class(members, code); });
  }

  std::optional<Offsets> take_braces(std::string_view& glob, const Offsets& starts) const {
    if (!glob.starts_with('{')) return std::nullopt;
    const std::vector<std::string_view> parts = brace_parts(glob);
    if (parts.empty()) return std::nullopt;
    std::optional<Offsets> ends = parts.size() == 1 ? numbers(parts.front(), starts) : Offsets();
    if (!ends) return std::nullopt;
    for (size_t index = 0; parts.size() > 1 && index < parts.size(); ++index) {
      ends->merge(follow(parts[index], starts));
    }
    glob.remove_prefix(static_cast<size_t>(parts.back().end() - glob.begin()) + 1);
    return ends;
  }

  /// Unset unless `range` is like `1..20`.
  std::optional<Offsets> numbers(std::string_view range, const Offsets& starts) const {
    const size_t dots = range.find("..");
    if (dots == std::string_view::npos) return std::nullopt;
    const auto least = parse_integer(range.substr(0, dots));
    const auto most = parse_integer(range.substr(dots + 2));
    if (!least || !most) return std::nullopt;
    return spans(starts, [&](std::string_view part) {
      const auto number = parse_integer(part);
      return number && number >= least && number <= most;
    });
  }

  template <typename Test>
  Offsets spans(const Offsets& starts, const Test& matches) const {
    Offsets ends;
    for (size_t end = *starts.begin(); end <= path_.size(); ++end) {
      const auto leads_here = [&](size_t start) {
        return start <= end && matches(path_.substr(start, end - start));
      };
      if (std::ranges::any_of(starts, leads_here)) ends.insert(end);
    }
    return ends;
  }

  template <typename Test>
  Offsets characters(const Offsets& starts, const Test& matches) const {
    Offsets ends;
    for (const size_t start : starts) {
      const std::string_view character = first_character(path_.substr(start));
      if (!character.empty() && matches(code_point(character)))
        ends.insert(start + character.size());
    }
    return ends;
  }

  std::string_view path_;
};

/// A name with a slash starts at the `.editorconfig`, and any other matches at every depth.
bool section_matches(std::string_view name, std::string_view path) {
  if (name.size() > section_limit) return false;
  std::string glob = name.find('/') == std::string_view::npos ? "/**/" : "/";
  glob += name.substr(name.starts_with('/') ? 1 : 0);
  const std::string rooted = "/" + std::string(path);
  return SectionMatcher(rooted).follow(glob, {0}).contains(rooted.size());
}

}  // namespace

EditorConfig parse_editorconfig(std::string_view text, std::string_view path) {
  EditorConfig config;
  std::optional<std::string_view> section;
  for (const std::string_view whole : split_lines(without_bom(text))) {
    const std::string_view line = trim(whole);
    if (line.starts_with('[') && line.ends_with(']')) {
      section = line.substr(1, line.size() - 2);
    } else if (const size_t equals = line.find('='); equals != std::string_view::npos) {
      const std::string key = lower_case(trim(line.substr(0, equals)));
      const std::string value = lower_case(trim(line.substr(equals + 1)));
      if (!section && key == "root") config.is_root = value == "true";
      if (section && key == "charset" && section_matches(*section, path)) config.charset = value;
    }
  }
  return config;
}

std::string editorconfig_charset(const std::string& path,
                                 const std::function<std::string(const std::string&)>& read) {
  for (std::string_view folder = path; folder != "/";) {
    folder = sandbox::parent_of(folder);
    const auto [charset, is_root] = parse_editorconfig(read(sandbox::join(folder, ".editorconfig")),
                                                       sandbox::relative_to(path, folder));
    if (charset) return *charset == "unset" ? "" : *charset;
    if (is_root) break;
  }
  return "";
}

}  // namespace galley::tools
