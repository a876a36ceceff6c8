#include "changes/git/ref_files.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Maps each ref to its line, followed for a tag by the line of what it points to. The header has
/// the empty name, so it stays first.
using PackedRefs = std::map<std::string, std::string>;

PackedRefs parse_packed_refs(std::string_view text) {
  PackedRefs refs;
  std::string name;
  for (const std::string_view line : split_lines(text)) {
    if (!line.starts_with('^') && !line.starts_with('#')) name = split_first_word(line).second;
    refs[name] += line;
  }
  return refs;
}

std::string format_packed_refs(const PackedRefs& refs) {
  std::string text;
  for (const auto& [name, lines] : refs) {
    text += lines;
  }
  return text;
}

}  // namespace

Version packed_ref_at(const Blobs& blobs, const ReadOnlyTree& tree, const std::string& path) {
  const size_t start = ("/" + path).find("/refs/");
  if (start == std::string::npos) return {};
  const std::string list = path.substr(0, start) + "packed-refs";
  if (tree.stat(list).kind != Kind::file) return {};
  const std::string id = packed_id(tree.open_file(list).read(), path.substr(start));
  return id.empty() ? Version() : blobs.keep(id + "\n", sandbox::with_umask(0666));
}

std::string packed_id(std::string_view packed_refs, std::string_view name) {
  const size_t end = packed_refs.find(fmt::format(" {}\n", name));
  if (end == std::string_view::npos) return "";
  const size_t previous = packed_refs.rfind('\n', end);
  const size_t start = previous == std::string_view::npos ? 0 : previous + 1;
  return std::string(packed_refs.substr(start, end - start));
}

std::string without_packed_ref(std::string_view packed_refs, const std::string& name) {
  PackedRefs refs = parse_packed_refs(packed_refs);
  refs.erase(name);
  return format_packed_refs(refs);
}

std::optional<std::string> merge_packed_refs(std::string_view base, std::string_view proposed,
                                             std::string_view current) {
  PackedRefs old = parse_packed_refs(base);
  PackedRefs drafts = parse_packed_refs(proposed);
  PackedRefs merged = parse_packed_refs(current);
  for (const auto& [name, lines] : old) {
    drafts.try_emplace(name);
  }
  for (const auto& [name, lines] : drafts) {
    // The user's header stays with their refs, even if the draft's file is gone.
    if (lines == old[name] || (name.empty() && !current.empty())) continue;
    if (merged[name] != old[name] && merged[name] != lines) return std::nullopt;
    merged[name] = lines;
  }
  return format_packed_refs(merged);
}

std::string read_log(const ReadOnlyTree& tree, const std::string& path) {
  return tree.stat(path).kind == Kind::file ? tree.open_file(path).read(text_limit) : "";
}

std::vector<LoggedMove> moves_in(std::string_view log) {
  std::vector<LoggedMove> moves;
  for (const std::string_view line : split_lines(log)) {
    const auto [from, rest] = split_first_word(line);
    const std::string_view message = trim(line.substr(std::min(line.find('\t'), line.size())));
    moves.push_back(
        {std::string(from), std::string(split_first_word(rest).first), std::string(message)});
  }
  return moves;
}

std::string log_lines_missing_from(std::string_view other, std::string_view log) {
  if (log.starts_with(other)) return std::string(log.substr(other.size()));
  std::map<std::string_view, std::ptrdiff_t> counts;
  for (const std::string_view line : split_lines(other)) {
    ++counts[line];
  }
  std::string missing;
  for (const std::string_view line : split_lines(log)) {
    if (--counts[line] < 0) missing += line;
  }
  return missing;
}

std::string union_of_logs(std::string_view first, std::string_view second) {
  return std::string(first) + log_lines_missing_from(first, second);
}

std::string merge_logs(std::string_view base, std::string_view proposed, std::string_view current) {
  const std::string removed = log_lines_missing_from(proposed, base);
  return log_lines_missing_from(removed, current) + log_lines_missing_from(base, proposed);
}

}  // namespace galley::changes
