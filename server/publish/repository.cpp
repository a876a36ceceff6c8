#include "publish/repository.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::publish {
namespace {

process::Git isolated_git(const Programs& programs) {
  const std::string objects =
      programs.git().line({"rev-parse", "--path-format=absolute", "--git-path", "objects"});
  const std::string new_objects = sandbox::join(programs.scratch(), "objects");
  std::filesystem::create_directory(new_objects);
  // Unquoted, a colon in the path would split it.
  std::ostringstream alternate;
  alternate << std::quoted(objects);
  const sandbox::Environment variables = {
      {"GIT_INDEX_FILE", sandbox::join(programs.scratch(), "index")},
      {"GIT_OBJECT_DIRECTORY", new_objects},
      {"GIT_ALTERNATE_OBJECT_DIRECTORIES", alternate.str()}};
  // A replacement would have the checks read other objects than those that a push sends.
  return programs.git(
      {"--no-replace-objects", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c",
       "core.sparseCheckout=false", "-c", "core.safecrlf=false", "-c", "core.hooksPath=/dev/null"},
      variables);
}

std::string one_per_line(const Strings& ids) {
  return ids.empty() ? "" : fmt::format("{}\n", fmt::join(ids, "\n"));
}

/// Reads a header that `git cat-file` has printed: id, type and size.
size_t size_in(const Strings& header) {
  const auto size = header.size() == 3 ? parse_count(header[2]) : std::nullopt;
  if (!size) throw Error("git cannot read an object: {}", fmt::join(header, " "));
  return *size;
}

}  // namespace

Repository::Repository(const Programs& programs)
    : process::Git(isolated_git(programs)), plain_(programs.git()) {}

Entries Repository::entries_of(const std::string& commit) const {
  Entries entries;
  for (const std::string& record : split(run({"ls-tree", "-r", "-z", commit}), '\0')) {
    const size_t tab = record.find('\t');
    const Strings fields = split(record.substr(0, tab), ' ');
    entries[record.substr(tab + 1)] = {fields.at(0), fields.at(2)};
  }
  return entries;
}

std::map<std::string, std::uint64_t> Repository::sizes_of(const Strings& ids) const {
  std::map<std::string, std::uint64_t> sizes;
  for (const std::string& row :
       split(run({"cat-file", "--batch-check"}, one_per_line(ids)), '\n')) {
    const Strings header = split(row, ' ');
    sizes[header.at(0)] = size_in(header);
  }
  return sizes;
}

std::map<std::string, std::string> Repository::contents_of(const Strings& ids) const {
  std::map<std::string, std::string> contents;
  const std::string output = run({"cat-file", "--batch"}, one_per_line(ids));
  for (size_t at = 0; at < output.size();) {
    const size_t end = output.find('\n', at);
    const Strings header = split(output.substr(at, end - at), ' ');
    const size_t size = size_in(header);
    contents[header.at(0)] = output.substr(end + 1, size);
    at = end + size + 2;
  }
  return contents;
}

std::string Repository::write_blob(std::string_view content) const {
  return line({"hash-object", "-w", "--no-filters", "--stdin"}, content);
}

std::string Repository::write_tree(const std::string& commit, const Entries& changes) const {
  const Entry nothing{"0", std::string(commit.size(), '0')};
  std::string records;
  for (const auto& [path, change] : changes) {
    const Entry& entry = change.exists() ? change : nothing;
    records += fmt::format("{} {}\t{}", entry.mode, entry.id, path) + '\0';
  }
  run({"read-tree", commit});
  // Git passes over a path that it will not have, with only a warning.
  const process::ProgramResult updated = try_run({"update-index", "-z", "--index-info"}, records);
  if (updated.status != 0 || !updated.errors.empty())
    throw Error("git update-index failed: {}", updated.error_text());
  return line({"write-tree"});
}

void Repository::store_objects(const std::string& commit) const {
  const std::string pack =
      run({"pack-objects", "--revs", "--stdout", "-q"}, fmt::format("{0}\n^{0}^\n", commit));
  plain_.run({"unpack-objects", "-q"}, pack);
}

}  // namespace galley::publish
