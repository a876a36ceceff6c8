#include "changes/patch.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "changes/diff/renames.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Quotes as git does.
std::string git_quote(const std::string& path) {
  std::string escaped;
  for (const char character : path) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte < 0x20 || byte >= 0x7F) {
      escaped += fmt::format("\\{:03o}", byte);
    } else {
      if (byte == '"' || byte == '\\') escaped += '\\';
      escaped += character;
    }
  }
  return escaped == path ? path : fmt::format("\"{}\"", escaped);
}

const char* git_mode(const Version& version) {
  if (version.kind == Kind::symlink) return "120000";
  return (version.mode & S_IXUSR) != 0 ? "100755" : "100644";
}

std::string mode_lines(const Version& before, const Version& after) {
  if (!before.exists()) return fmt::format("new file mode {}\n", git_mode(after));
  if (!after.exists()) return fmt::format("deleted file mode {}\n", git_mode(before));
  if (std::string_view(git_mode(before)) == git_mode(after)) return "";
  return fmt::format("old mode {}\nnew mode {}\n", git_mode(before), git_mode(after));
}

std::string first_line(const std::string& from, const std::string& to) {
  return fmt::format("diff --git {} {}\n", git_quote("a/" + from), git_quote("b/" + to));
}

std::string side(const char* prefix, const std::string& path, const Version& version) {
  if (!version.exists()) return "/dev/null";
  // The tab tells `patch` where a name with spaces ends.
  return git_quote(prefix + path) + (path.find(' ') != std::string::npos ? "\t" : "");
}

std::string content_lines(const Blobs& blobs, const std::string& old_path, const std::string& path,
                          const Version& before, const Version& after) {
  if (before.blob == after.blob) return "";
  const auto id = [](const Version& version) {
    return version.exists() ? version.blob : std::string(40, '0');
  };
  std::string text = fmt::format("index {}..{}\n", id(before), id(after));
  if (!blobs.is_text(before) || !blobs.is_text(after)) {
    return text + binary_patch(blobs.read(before), blobs.read(after));
  }
  const std::vector<Hunk> hunks = diff_lines(blobs.read(before), blobs.read(after));
  if (hunks.empty()) return text;
  text += fmt::format("--- {}\n+++ {}\n", side("a/", old_path, before), side("b/", path, after));
  for (const Hunk& hunk : hunks) {
    text += format_hunk(hunk);
  }
  return text;
}

std::string file_patch(const Blobs& blobs, const std::string& path, const Version& before,
                       const Version& after) {
  if (!before.exists() && !after.exists()) return "";
  if (before.exists() && after.exists() && before.kind != after.kind) {
    return file_patch(blobs, path, before, {}) + file_patch(blobs, path, {}, after);
  }
  const std::string body =
      mode_lines(before, after) + content_lines(blobs, path, path, before, after);
  return body.empty() ? "" : first_line(path, path) + body;
}

std::string rename_patch(const std::string& from, const std::string& to, const std::string& modes,
                         const std::string& content = "") {
  return fmt::format("{}{}{}rename from {}\nrename to {}\n{}", first_line(from, to), modes,
                     content.empty() ? "similarity index 100%\n" : "", git_quote(from),
                     git_quote(to), content);
}

/// Git's format renames only files and links.
std::string folder_rename_patch(const Change& change, const std::string& prefix) {
  std::string text;
  for (const auto& [place, before, after] : change.files) {
    if (!before.exists() || before.is_folder()) continue;
    text += rename_patch(sandbox::join(prefix, place.path),
                         sandbox::join(prefix, renamed_place(change, place).path), "");
  }
  return text;
}

Version without_folder(const Version& version) {
  return version.is_folder() ? Version{} : version;
}

}  // namespace

std::string format_patch(const Blobs& blobs, const Change& change, const std::string& prefix) {
  if (change.is_folder_rename()) return folder_rename_patch(change, prefix);
  if (change.kind == ChangeKind::rename) {
    const std::string from = sandbox::join(prefix, change.files.front().place.path);
    const std::string to = sandbox::join(prefix, change.place.path);
    const Version& before = change.files.front().before;
    const Version& after = change.files.back().after;
    return rename_patch(from, to, mode_lines(before, after),
                        content_lines(blobs, from, to, before, after));
  }
  std::string text;
  for (const auto& [place, before, after] : change.files) {
    text += file_patch(blobs, sandbox::join(prefix, place.path), without_folder(before),
                       without_folder(after));
    for (const Place& link : change.links) {
      text += file_patch(blobs, sandbox::join(prefix, link.path), before, after);
    }
  }
  return text;
}

}  // namespace galley::changes
