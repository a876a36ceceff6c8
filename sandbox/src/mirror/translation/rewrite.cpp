#include "mirror/translation/rewrite.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "mirror/translation/elf_search_path.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t sniffed_size = 512;

struct BinaryRecord {
  const char* pattern;
  size_t header_size;
};

/// Ninja and Cargo would take the times of the wrong files from theirs, and skip a rebuild. Unlike
/// Python itself, pytest does not correct the path in its bytecode.
constexpr auto binary_records = std::to_array<BinaryRecord>(
    {{"*/.ninja_deps", 16}, {"*/.fingerprint/*/dep-*", 0}, {"*/__pycache__/*-pytest-*.pyc", 0}});

std::optional<size_t> record_header_size(const std::string& path) {
  for (const auto& [pattern, header_size] : binary_records) {
    if (::fnmatch(pattern, path.c_str(), 0) == 0) return header_size;
  }
  return std::nullopt;
}

/// These formats have no checksum, signature or sorted index that a patch would break.
bool can_be_patched(std::string_view path, std::string_view start) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(std::array{"\177ELF"sv, "!<arch>\n"sv, "\0asm"sv},
                             [&](std::string_view magic) { return start.starts_with(magic); }) ||
         std::ranges::any_of(std::array{".pyc"sv, ".class"sv, ".gcno"sv, ".pickle"sv, ".pkl"sv},
                             [&](std::string_view suffix) { return path.ends_with(suffix); });
}

bool any_piece(const Fd& file, const std::function<bool(std::string_view)>& test) {
  return !for_each_piece(file, [&](std::uint64_t, std::string_view piece) { return !test(piece); });
}

bool is_text_file(const Fd& file) {
  return !any_piece(file, [](std::string_view piece) { return !is_plain_text(piece); });
}

/// Returns the file offset of each occurrence of a text.
std::vector<std::uint64_t> offsets_in(const Fd& file, const std::string& text) {
  std::vector<std::uint64_t> offsets;
  for_each_piece(file, [&](std::uint64_t offset, std::string_view piece) {
    for (size_t at = piece.find(text); at != std::string_view::npos;
         at = piece.find(text, at + 1)) {
      offsets.push_back(offset + at);
    }
    return true;
  });
  return offsets;
}

/// Slashes in place of the prefix keep each length and offset, and give the real path.
std::vector<BytePatch> code_patches_to_real(const Relocation& relocation, const Fd& file) {
  std::vector<BytePatch> patches;
  for (const std::string& prefix : relocation.all_prefixes()) {
    for (const std::uint64_t offset : offsets_in(file, prefix + "/")) {
      patches.push_back({offset, std::string(prefix.size(), '/')});
    }
  }
  // `cmake --install` insists on the exact text.
  const auto search_path = ElfSearchPath::read(file);
  if (search_path && relocation.has_prefix(search_path->text)) {
    std::ranges::move(search_path->replace(relocation.to_real(search_path->text)),
                      std::back_inserter(patches));
  }
  return patches;
}

/// Code that was built in a mirror has room for the prefix, where it now has slashes.
std::vector<BytePatch> patches_for_slashes(const Relocation& relocation, const Fd& file) {
  const std::string& prefix = relocation.plain_prefix();
  std::vector<BytePatch> patches;
  for (const std::string& folder : relocation.folders()) {
    for (const std::uint64_t offset : offsets_in(file, std::string(prefix.size(), '/') + folder)) {
      patches.push_back({offset, prefix});
    }
  }
  return patches;
}

/// Spells the folders of a search path from the program's own. Each keeps its last name.
std::string from_origin(const Relocation& relocation, const std::string& search_path,
                        const std::string& program) {
  namespace fs = std::filesystem;
  std::vector<std::string> folders;
  std::istringstream entries(search_path + ":");
  for (std::string folder; std::getline(entries, folder, ':');) {
    if (is_within_any(folder, relocation.folders())) {
      const fs::path way = fs::path(parent_of(folder)).lexically_relative(parent_of("/" + program));
      folder = join(way == "." ? "$ORIGIN" : join("$ORIGIN", way.string()), name_of(folder));
    }
    folders.push_back(folder);
  }
  return fmt::format("{}", fmt::join(folders, ":"));
}

Rewrite code_into_mirror(const Relocation& relocation, const std::string& path, const Fd& file) {
  Rewrite rewrite{.patches = patches_for_slashes(relocation, file)};
  if (const auto search_path = ElfSearchPath::read(file)) {
    std::string text = relocation.file_into_mirror(search_path->text, FolderScope::all);
    rewrite.is_outdated = text.size() > search_path->room;
    if (rewrite.is_outdated) text = from_origin(relocation, search_path->text, path);
    if (text != search_path->text && text.size() <= search_path->room)
      std::ranges::move(search_path->replace(text), std::back_inserter(rewrite.patches));
  }
  rewrite.holds_path = rewrite.is_outdated || !rewrite.patches.empty();
  return rewrite;
}

Rewrite text_into_mirror(const Relocation& relocation, GeneratedFiles& generated,
                         const std::string& path, const Fd& file) {
  if (!has_real_path(relocation, file, FolderScope::all)) return {};
  const auto scope = generated.stores_paths(path) ? FolderScope::all : FolderScope::unambiguous;
  if (!has_real_path(relocation, file, scope) || !is_text_file(file)) return {};
  const auto convert = [&relocation, scope](std::string_view piece) {
    return relocation.file_into_mirror(piece, scope);
  };
  return {.convert = convert, .holds_path = true};
}

/// In a binary record any byte may come before and after a path.
Rewrite record_into_mirror(const Relocation& relocation, const Fd& file, size_t header_size) {
  const bool holds_path = std::ranges::any_of(relocation.folders(), [&](const std::string& folder) {
    return !offsets_in(file, folder + "/").empty();
  });
  return holds_path ? Rewrite{.kept_size = header_size, .holds_path = true} : Rewrite{};
}

}  // namespace

void Rewrite::apply(const Fd& source, const Fd& target) const {
  if (kept_size) {
    target.write(read_at(source, 0, *kept_size));
  } else if (convert) {
    for_each_piece(source, [&](std::uint64_t, std::string_view piece) {
      target.write(convert(piece));
      return true;
    });
  } else {
    copy_with_patches(source, target, patches);
  }
}

bool has_real_path(const Relocation& relocation, const Fd& file, FolderScope scope) {
  return any_piece(file, [&](std::string_view piece) {
    return !relocation.real_paths_in(piece, scope).empty();
  });
}

Rewrite rewrite_into_mirror(const Relocation& relocation, GeneratedFiles& generated,
                            const std::string& path, const Fd& file) {
  if (relocation.folders().empty()) return {};
  const std::string start = read_at(file, 0, sniffed_size);
  Rewrite rewrite;
  if (const auto header_size = record_header_size(path)) {
    rewrite = record_into_mirror(relocation, file, *header_size);
  } else if (can_be_patched(path, start)) {
    rewrite = code_into_mirror(relocation, path, file);
  } else if (is_plain_text(start)) {
    rewrite = text_into_mirror(relocation, generated, path, file);
  }
  if (rewrite.holds_path && !generated.is_generated(path)) return {.holds_path = true};
  return rewrite;
}

std::string link_into_mirror(const Relocation& relocation, GeneratedFiles& generated,
                             const std::string& path, const std::string& target) {
  const bool is_translated =
      is_within_any(target, relocation.folders()) && generated.is_generated(path);
  return is_translated ? relocation.plain_prefix() + target : target;
}

Rewrite rewrite_to_real(const Relocation& relocation, const std::string& path, const Fd& file) {
  const std::string start = read_at(file, 0, sniffed_size);
  const auto header_size = record_header_size(path);
  const bool is_code = can_be_patched(path, start);
  if (!header_size && !is_code && !is_plain_text(start)) return {};
  if (!any_piece(file, [&](std::string_view piece) { return relocation.has_prefix(piece); }))
    return {};
  if (header_size) return {.kept_size = header_size};
  if (is_code) return {.patches = code_patches_to_real(relocation, file)};
  if (!is_text_file(file)) return {};
  return {.convert = [&relocation](std::string_view piece) { return relocation.to_real(piece); }};
}

}  // namespace galley::sandbox
