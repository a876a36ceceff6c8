#include "linux/overlay/overflow_advice.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {
namespace {

/// Node and Go start it in lower case.
constexpr std::string_view overflow_text = "alue too large for defined data type";
constexpr size_t overflow_lines_limit = 8192;

/// Whether the text has `name` as a whole word, or as a whole part of a path.
bool mentions_file_name(std::string_view text, std::string_view name) {
  const auto is_edge = [&](size_t index) {
    const std::string_view edges = " \t\r\n/:,()[]'\"`";
    // The bytes beyond ASCII are those of a locale's quotation marks.
    return index >= text.size() || edges.find(text[index]) != std::string_view::npos ||
           static_cast<unsigned char>(text[index]) > 127;
  };
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || is_edge(at - 1)) && is_edge(at + name.size())) return true;
  }
  return false;
}

/// Looks below `folder` for something that `text` names, and whose owner or group is foreign. If
/// the text `has_whole_paths`, only the folders that it names are entered.
bool names_foreign_file(std::string_view text, const ReadOnlyTree& tree, const std::string& folder,
                        bool has_whole_paths) {
  try {
    const Fd parent = tree.open_folder(folder);
    return std::ranges::any_of(tree.list(folder), [&](const std::string& name) {
      const bool is_named = mentions_file_name(text, name);
      if (has_whole_paths && !is_named) return false;
      struct stat info{};
      if (::fstatat(parent.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) return false;
      if (is_named && (info.st_uid != ::geteuid() || info.st_gid != ::getegid())) return true;
      return S_ISDIR(info.st_mode) &&
             names_foreign_file(text, tree, join(folder, name), has_whole_paths);
    });
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// A foreign file that has an owned copy shows in the view as the user's own.
bool names_unchangeable_file(std::string_view text, const DraftBackend& draft) {
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    if (!draft.layers()[layer].is_detached &&
        names_foreign_file(text, draft.view(layer), "", false))
      return true;
  }
  return std::ranges::any_of(draft.caches(), [&](const PrivateCache& cache) {
    const bool is_named = text.find(cache.real_path) != std::string_view::npos ||
                          text.find(cache.private_path) != std::string_view::npos;
    return is_named && ::access(cache.real_path.c_str(), R_OK | X_OK) == 0 &&
           names_foreign_file(text, ReadOnlyTree(cache.real_path), "", true);
  });
}

}  // namespace

void OverflowAdvice::read(std::string_view chunk) {
  if (error_lines_.size() >= overflow_lines_limit) return;
  tail_ += chunk;
  const size_t last_break = tail_.rfind('\n');
  const size_t whole = last_break == std::string::npos ? 0 : last_break + 1;
  error_lines_ += lines_with_error(std::string_view(tail_).substr(0, whole));
  tail_.erase(0, whole);
  if (tail_.size() <= overflow_lines_limit) return;
  error_lines_ += lines_with_error(tail_);
  tail_.erase(0, tail_.size() - overflow_text.size());
}

std::string OverflowAdvice::lines_with_error(std::string_view text) {
  std::string lines;
  for (size_t at = text.find(overflow_text); at != std::string_view::npos;) {
    const size_t previous_break = text.rfind('\n', at);
    const size_t start = previous_break == std::string_view::npos ? 0 : previous_break + 1;
    const size_t after = at + overflow_text.size();
    const size_t end = std::min(text.find('\n', after), text.size());
    lines.append(text.substr(start, at - start)).append(text.substr(after, end - after)) += '\n';
    at = text.find(overflow_text, end);
  }
  return lines;
}

std::string OverflowAdvice::finish(const DraftBackend& draft, const Outcome& outcome) const {
  const std::string lines = error_lines_ + lines_with_error(tail_);
  if (lines.empty() || ::geteuid() == 0 || draft.namespaces().user < 0) return "";
  const ForeignFiles* foreign = ForeignFiles::of(draft);
  if (foreign != nullptr && foreign->has_searched() && foreign->make_all_changeable()) {
    return "\ngalley: Files with another owner or group were new to the draft, and can be changed "
           "now. If \"Value too large\" was about one of them, run the command again.\n";
  }
  // The error has other causes too, such as a date that is out of range.
  if (outcome.status == 0 || !names_unchangeable_file(lines, draft)) return "";
  return "\ngalley: \"Value too large\" means that the overlay cannot change a file or folder "
         "whose "
         "owner or group is not the user's own. The user can give it their own with chown or "
         "chgrp. For one in the workspace, a new session with sandbox.draft = \"mirror\" works "
         "too.\n";
}

}  // namespace galley::sandbox
