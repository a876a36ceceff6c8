#include "confinement/relocation.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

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

bool needs_no_quoting(std::string_view path) {
  return std::ranges::all_of(path,
                             [](char each) { return each == '/' || is_name_character(each); });
}

}  // namespace

std::string Relocation::into_mirror(std::string_view text) const {
  // Otherwise the prefix could change what a script means.
  if (!is_active() || !needs_no_quoting(prefix_)) return std::string(text);
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const auto starts = [&](const std::string& folder) { return starts_with_folder(rest, folder); };
    if (std::ranges::any_of(folders_, starts) && ends_before_a_path(text.substr(0, at)))
      result += prefix_;
    result += text[at];
  }
  return result;
}

Command Relocation::into_mirror(Command command) const {
  if (is_within_any(command.folder, folders_)) command.folder.insert(0, prefix_);
  for (std::string& argument : command.arguments | std::views::drop(command.literal_arguments)) {
    argument = into_mirror(std::string_view(argument));
  }
  command.variables = into_mirror(std::move(command.variables));
  return command;
}

Environment Relocation::into_mirror(Environment environment) const {
  for (auto& [name, value] : environment) {
    value = into_mirror(std::string_view(value));
  }
  return environment;
}

std::string Relocation::to_real(const std::string& path) const {
  return is_active() && is_within(path, prefix_) ? path.substr(prefix_.size()) : path;
}

void RealPathFilter::write(std::string_view chunk) {
  pending_ += chunk;
  std::string ready;
  std::string_view rest = pending_;
  for (size_t found = 0; (found = rest.find(prefix_)) != std::string_view::npos;) {
    ready.append(rest.substr(0, found)).append("/");
    rest.remove_prefix(found + prefix_.size());
  }
  size_t kept = std::min(rest.size(), prefix_.size() - 1);
  while (!prefix_.starts_with(rest.substr(rest.size() - kept))) {
    --kept;
  }
  ready += rest.substr(0, rest.size() - kept);
  pending_.erase(0, pending_.size() - kept);
  if (!ready.empty()) sink_(ready);
}

void RealPathFilter::finish() {
  if (!pending_.empty()) sink_(std::exchange(pending_, {}));
}

}  // namespace galley::sandbox
