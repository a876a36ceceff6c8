#include "changes/git/index_copy.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// These are CE_VALID, CE_INTENT_TO_ADD and CE_SKIP_WORKTREE. The rest is git's bookkeeping.
constexpr std::uint32_t meaningful_flags = 0x8000U | (1U << 29U) | (1U << 30U);

/// These are files, links, submodules, and the folders of a sparse index.
constexpr std::array<mode_t, 5> staged_modes = {0100644, 0100755, 0120000, 0160000, 0040000};

/// An index that is sparse says so with an empty extension, which only one short one may follow.
bool has_sparse_extension(std::string_view index) {
  constexpr std::string_view extension("sdir\0\0\0\0", 8);
  constexpr size_t distance_from_end = 128;
  return index.substr(index.size() - std::min(index.size(), distance_from_end)).find(extension) !=
         std::string_view::npos;
}

std::string bytes_of_hex(std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    unsigned char byte = 0;
    std::from_chars(std::to_address(hex.begin()), std::to_address(hex.begin() + 2), byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

/// Reads the output of `git ls-files -z --stage --debug`.
class ListingReader {
 public:
  explicit ListingReader(std::string_view listing) : rest_(listing) {}

  std::optional<std::vector<IndexEntry>> entries() && {
    std::vector<IndexEntry> entries;
    while (!rest_.empty() && is_understood_) {
      entries.push_back(entry());
    }
    if (!is_understood_) return std::nullopt;
    return entries;
  }

 private:
  IndexEntry entry() {
    IndexEntry entry;
    entry.file.mode = static_cast<mode_t>(number_before(" ", 8));
    // Git checks little, and may list nonsense from an index that is damaged or has another hash.
    if (std::ranges::count(staged_modes, entry.file.mode) == 0) is_understood_ = false;
    entry.file.blob = text_before(" ");
    entry.file.stage = number_before("\t");
    entry.file.path = text_before({"\0", 1});
    text_before("mtime: ");
    entry.stat.modified_seconds = number_before(":");
    entry.stat.modified_nanoseconds = number_before("\n");
    text_before("ino: ");
    entry.stat.inode = number_before("\n");
    text_before("size: ");
    entry.stat.size = number_before("\tflags: ");
    entry.file.flags = number_before("\n", 16) & meaningful_flags;
    return entry;
  }

  std::string_view text_before(std::string_view separator) {
    const size_t end = rest_.find(separator);
    if (end == std::string_view::npos) {
      is_understood_ = false;
      return "";
    }
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + separator.size());
    return text;
  }

  std::uint32_t number_before(std::string_view separator, int base = 10) {
    const std::string_view text = text_before(separator);
    std::uint32_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number, base).ec != std::errc())
      is_understood_ = false;
    return number;
  }

  std::string_view rest_;
  bool is_understood_ = true;
};

}  // namespace

IndexCopy::IndexCopy(const sandbox::Fd& index, RepositoryFormat format,
                     const sandbox::ReadOnlyTree& tree, const std::string& git_folder)
    : repository_(folder_.path(), {.has_sha256 = format.has_sha256}),
      id_size_(format.has_sha256 ? 64 : 40) {
  const std::string bytes = index.read();
  if (!bytes.starts_with("DIRC")) throw Error("it is not an index");
  write_scratch_file(repository_.git_folder(), "index", bytes);
  copy_shared_part(bytes, tree, git_folder);
  is_sparse_ = has_sparse_extension(bytes);
  if (is_sparse_)
    write_scratch_file(repository_.git_folder(), "info/sparse-checkout", "/*\n!/*/\n");
}

/// A link would not do, since git sets the time of the shared part whenever it reads that.
void IndexCopy::copy_shared_part(std::string_view index, const sandbox::ReadOnlyTree& tree,
                                 const std::string& git_folder) const {
  constexpr std::string_view prefix = "sharedindex.";
  for (const std::string& name : tree.list(git_folder)) {
    if (!name.starts_with(prefix)) continue;
    const std::string hash = bytes_of_hex(std::string_view(name).substr(prefix.size()));
    if (hash.empty() || index.find(hash) == std::string_view::npos) continue;
    const sandbox::Fd shared = tree.open_file(sandbox::join(git_folder, name));
    repository_.git_folder().create_file(name).copy_from(shared);
  }
}

std::optional<std::string> IndexCopy::list(const std::vector<std::string>& options) const {
  std::vector<std::string> arguments = {"ls-files", "-z"};
  // Otherwise git would expand the folders, from objects that this repository lacks.
  if (is_sparse_) {
    arguments = {"-c",      "core.sparseCheckout=true", "-c",       "core.sparseCheckoutCone=true",
                 "-c",      "index.sparse=true",        "ls-files", "-z",
                 "--sparse"};
  }
  arguments.insert(arguments.end(), options.begin(), options.end());
  auto result = run_git(repository_.command(arguments));
  if (!result) return std::nullopt;
  if (result->status == 0) return std::move(result->output);
  spdlog::debug("git cannot read an index: {}", result->error_text());
  return std::nullopt;
}

std::optional<std::vector<std::string>> IndexCopy::paths() const {
  const auto listing = list({});
  if (!listing) return std::nullopt;
  return split(*listing, '\0');
}

std::optional<std::vector<IndexEntry>> IndexCopy::entries() const {
  const auto listing = list({"--stage", "--debug"});
  if (!listing) return std::nullopt;
  return ListingReader(*listing).entries();
}

std::optional<std::vector<std::string>> IndexCopy::paths_unlike(const std::string& commit,
                                                                const std::string& objects) const {
  repository_.git_folder().write_link("users-objects", objects);
  write_scratch_file(repository_.git_folder(), "objects/info/alternates", "../users-objects\n");
  const auto result = run_git(repository_.command(
      {"diff-index", "--cached", "--name-only", "-z", "--end-of-options", commit, "--"}));
  if (!result || result->status != 0) return std::nullopt;
  return split(result->output, '\0');
}

bool IndexCopy::stage(const std::map<std::string, std::vector<StagedFile>>& paths) const {
  std::string input;
  for (const auto& [path, files] : paths) {
    input += fmt::format("0 {}\t{}{}", std::string(id_size_, '0'), path, '\0');
    for (const StagedFile& file : files) {
      input += fmt::format("{:o} {} {}\t{}{}", file.mode, file.blob, file.stage, path, '\0');
    }
  }
  const auto result = run_git(
      repository_.command({"update-index", "--no-split-index", "-z", "--index-info"}), input);
  return !is_sparse_ && result && result->status == 0;
}

}  // namespace galley::changes
