#include "confinement/relocation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include <utility>

#include "confinement/path_spellings.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

bool is_name_character(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return byte >= 0x80 || std::isalnum(byte) != 0 ||
         std::string_view("._-+@").find(character) != std::string_view::npos;
}

/// Whether an absolute path can start after this, as it cannot after `src` or `"$URL"`.
bool ends_before_a_path(std::string_view text) {
  if (text.ends_with("file://")) return true;
  if (text.ends_with('"') || text.ends_with('\'')) text.remove_suffix(1);
  // An option with its value attached, such as -I.
  if (text.size() >= 2 && text[text.size() - 2] == '-') text.remove_suffix(2);
  return text.empty() ||
         std::string_view(" \t\n=:,;&|<>([`").find(text.back()) != std::string_view::npos;
}

bool starts_with_folder(std::string_view text, const std::string& folder) {
  return text.starts_with(folder) &&
         (text.size() == folder.size() || !is_name_character(text[folder.size()]));
}

/// A file has no shell's rules, so only the end of a longer name or path rules a new one out.
bool ends_in_a_name(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && is_name_character(text[start - 1])) {
    --start;
  }
  const std::string_view name = text.substr(start);
  const char before = start > 0 ? text[start - 1] : ' ';
  if (name.empty()) return before == '~';
  const bool is_option = name.starts_with('-') && before != '/';
  const bool is_escape = before == '\\' && (name == "n" || name == "t");
  return !is_option && !is_escape && name != "@";
}

bool needs_no_quoting(std::string_view path) {
  return std::ranges::all_of(path,
                             [](char each) { return each == '/' || is_name_character(each); });
}

std::string plain_form_of(const std::string& prefix) {
  if (needs_no_quoting(prefix)) return prefix;
  return fmt::format("/tmp/galley-{}-{}", ::geteuid(), stable_digest(prefix));
}

}  // namespace

Relocation::Relocation(std::string prefix, std::vector<std::string> folders)
    : prefix_(std::move(prefix)),
      plain_prefix_(plain_form_of(prefix_)),
      folders_(std::move(folders)) {
  if (!is_active()) return;
  for (const std::string& folder : folders_) {
    std::ranges::copy(spellings_of(folder), std::back_inserter(folder_spellings_));
  }
  for (const std::string& form : std::set{prefix_, plain_prefix_}) {
    for (const std::string& spelling : spellings_of(form)) {
      prefix_spellings_.push_back({spelling + "/", spelling.size()});
    }
    const std::string escaped = with_escaped_slashes(form);
    prefix_spellings_.push_back({escaped + "\\/", escaped.size()});
  }
}

std::string Relocation::into_mirror(std::string_view text) const {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const auto starts = [&](const std::string& folder) { return starts_with_folder(rest, folder); };
    if (std::ranges::any_of(folder_spellings_, starts) && ends_before_a_path(text.substr(0, at)))
      result += plain_prefix_;
    result += text[at];
  }
  return result;
}

Command Relocation::into_mirror(Command command) const {
  for (std::string& argument : command.arguments | std::views::drop(command.literal_arguments)) {
    argument = into_mirror(std::string_view(argument));
  }
  command.variables = into_mirror(std::move(command.variables));
  if (is_within_any(command.folder, folders_)) {
    command.variables["PWD"] = plain_prefix_ + command.folder;
    command.folder.insert(0, prefix_);
  }
  return command;
}

Environment Relocation::into_mirror(Environment environment) const {
  for (auto& [name, value] : environment) {
    value = into_mirror(std::string_view(value));
  }
  return environment;
}

std::vector<size_t> Relocation::real_paths_in(std::string_view text, FolderScope scope) const {
  std::set<size_t> offsets;
  for (const std::string& folder : folder_spellings_) {
    if (scope < (parent_of(folder) == "/" ? FolderScope::all : FolderScope::unambiguous)) continue;
    for (size_t at = text.find(folder); at != std::string_view::npos;
         at = text.find(folder, at + 1)) {
      if (starts_with_folder(text.substr(at), folder) && !ends_in_a_name(text.substr(0, at)))
        offsets.insert(at);
    }
  }
  return {offsets.begin(), offsets.end()};
}

std::string Relocation::file_into_mirror(std::string_view text, FolderScope scope) const {
  std::string result;
  size_t done = 0;
  for (const size_t offset : real_paths_in(text, scope)) {
    result.append(text.substr(done, offset - done)).append(plain_prefix_);
    done = offset;
  }
  return result.append(text.substr(done));
}

bool Relocation::has_prefix(std::string_view text) const {
  return std::ranges::any_of(prefix_spellings_, [&](const Spelling& spelling) {
    return text.find(spelling.text) != std::string_view::npos;
  });
}

std::string Relocation::to_real(std::string_view text) const {
  std::string result(text);
  for (const auto& [spelled, prefix_size] : prefix_spellings_) {
    std::string shorter;
    std::string_view rest = result;
    for (size_t found = 0; (found = rest.find(spelled)) != std::string_view::npos;) {
      shorter += rest.substr(0, found);
      rest.remove_prefix(found + prefix_size);
    }
    if (rest.size() < result.size()) result = shorter.append(rest);
  }
  return result;
}

size_t Relocation::unfinished_prefix_in(std::string_view text) const {
  size_t longest = 0;
  for (const Spelling& spelling : prefix_spellings_) {
    size_t size = std::min(text.size(), spelling.text.size() - 1);
    while (!spelling.text.starts_with(text.substr(text.size() - size))) {
      --size;
    }
    longest = std::max(longest, size);
  }
  return longest;
}

void RealPathFilter::write(std::string_view chunk) {
  std::string ready = relocation_.to_real(pending_.append(chunk));
  pending_ = ready.substr(ready.size() - relocation_.unfinished_prefix_in(ready));
  ready.resize(ready.size() - pending_.size());
  if (!ready.empty()) sink_(ready);
}

void RealPathFilter::finish() {
  if (!pending_.empty()) sink_(std::exchange(pending_, {}));
}

}  // namespace galley::sandbox
