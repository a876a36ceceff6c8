#include "publish/git.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::publish {
namespace {

std::string output_of(Ran ran, const std::string& subcommand) {
  if (ran.status != 0) throw Error("git {} failed: {}", subcommand, ran.complaint());
  return std::move(ran.output);
}

std::string one_per_line(const Words& ids) {
  return ids.empty() ? "" : fmt::format("{}\n", fmt::join(ids, "\n"));
}

/// Of a header that `git cat-file` has printed: id, type and size.
size_t size_in(const Words& header) {
  const auto size = header.size() == 3 ? parse_count(header[2]) : std::nullopt;
  if (!size) throw Error("git cannot read an object: {}", fmt::join(header, " "));
  return *size;
}

}  // namespace

Git::Git(const Programs& programs) : programs_(programs) {
  const std::string objects =
      output_of(attempt_in_place({"rev-parse", "--path-format=absolute", "--git-path", "objects"}),
                "rev-parse");
  const std::string new_objects = sandbox::join(programs.scratch(), "objects");
  std::filesystem::create_directory(new_objects);
  // Unquoted, a colon in the path would split it.
  std::ostringstream alternate;
  alternate << std::quoted(without_ending(objects));
  apart_ = {{"GIT_INDEX_FILE", sandbox::join(programs.scratch(), "index")},
            {"GIT_OBJECT_DIRECTORY", new_objects},
            {"GIT_ALTERNATE_OBJECT_DIRECTORIES", alternate.str()}};
}

Ran Git::attempt(Words words, std::string_view input) const {
  // A replacement would have the checks read other objects than those that a push sends.
  words.insert(words.begin(), {"git", "--no-replace-objects", "-c", "core.splitIndex=false", "-c",
                               "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "-c",
                               "core.safecrlf=false", "-c", "core.hooksPath=/dev/null"});
  return programs_.run(std::move(words), input, apart_);
}

Ran Git::attempt_in_place(Words words, std::string_view input) const {
  words.insert(words.begin(), "git");
  return programs_.run(std::move(words), input);
}

std::string Git::run(const Words& words, std::string_view input) const {
  return output_of(attempt(words, input), words.front());
}

std::string Git::line(const Words& words, std::string_view input) const {
  return std::string(without_ending(run(words, input)));
}

std::string Git::line_if_any(const Words& words) const {
  const Ran ran = attempt(words);
  return ran.status == 0 ? std::string(without_ending(ran.output)) : "";
}

std::string Git::setting(const std::string& name) const {
  return line_if_any({"config", "--get", name});
}

Entries Git::entries_of(const std::string& commit) const {
  Entries entries;
  for (const std::string& record : split(run({"ls-tree", "-r", "-z", commit}), '\0')) {
    const size_t tab = record.find('\t');
    const Words fields = split(record.substr(0, tab), ' ');
    entries[record.substr(tab + 1)] = {fields.at(0), fields.at(2)};
  }
  return entries;
}

std::map<std::string, std::uint64_t> Git::sizes_of(const Words& ids) const {
  std::map<std::string, std::uint64_t> sizes;
  for (const std::string& row :
       split(run({"cat-file", "--batch-check"}, one_per_line(ids)), '\n')) {
    const Words header = split(row, ' ');
    sizes[header.at(0)] = size_in(header);
  }
  return sizes;
}

std::map<std::string, std::string> Git::contents_of(const Words& ids) const {
  std::map<std::string, std::string> contents;
  const std::string output = run({"cat-file", "--batch"}, one_per_line(ids));
  for (size_t at = 0; at < output.size();) {
    const size_t end = output.find('\n', at);
    const Words header = split(output.substr(at, end - at), ' ');
    const size_t size = size_in(header);
    contents[header.at(0)] = output.substr(end + 1, size);
    at = end + size + 2;
  }
  return contents;
}

std::string Git::content_of(const std::string& id) const {
  return run({"cat-file", "blob", id});
}

std::string Git::write_blob(std::string_view content) const {
  return line({"hash-object", "-w", "--no-filters", "--stdin"}, content);
}

std::string Git::write_tree(const std::string& commit, const Entries& changes) const {
  const Entry nothing{"0", std::string(commit.size(), '0')};
  std::string records;
  for (const auto& [path, change] : changes) {
    const Entry& entry = change.exists() ? change : nothing;
    records += fmt::format("{} {}\t{}", entry.mode, entry.id, path) + '\0';
  }
  run({"read-tree", commit});
  // Git passes over a path that it will not have, with only a warning.
  const Ran updated = attempt({"update-index", "-z", "--index-info"}, records);
  if (updated.status != 0 || !updated.errors.empty())
    throw Error("git update-index failed: {}", updated.complaint());
  return line({"write-tree"});
}

void Git::keep(const std::string& commit) const {
  const std::string pack =
      run({"pack-objects", "--revs", "--stdout", "-q"}, fmt::format("{0}\n^{0}^\n", commit));
  output_of(attempt_in_place({"unpack-objects", "-q"}, pack), "unpack-objects");
}

std::string short_id(const std::string& id) {
  return id.substr(0, 7);
}

}  // namespace galley::publish
