#include "policy/implied_commands.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::policy {
namespace {

/// The options of a filter that name no file and let it end with its input. Any other needs a rule.
struct FilterOptions {
  std::string_view flags;
  /// These letters take a number.
  std::string_view counts;
  std::set<std::string_view> long_flags;
  std::set<std::string_view> long_counts;
  bool takes_pattern = false;
};

const FilterOptions* options_of_filter(const std::string& name) {
  static const FilterOptions excerpt{
      .flags = "0123456789q", .counts = "nc", .long_counts = {"--lines", "--bytes"}};
  static const std::map<std::string_view, FilterOptions> filters = {
      {"head", excerpt},
      {"tail", excerpt},
      {"wc", {.flags = "lwcmL", .long_flags = {"--lines", "--words", "--bytes", "--chars"}}},
      {"grep",
       {.flags = "0123456789EFGPivwxcoqsnhHba",
        .counts = "ABCm",
        .long_flags = {"--color", "--color=always", "--color=auto", "--color=never", "--count",
                       "--extended-regexp", "--fixed-strings", "--ignore-case", "--invert-match",
                       "--line-buffered", "--line-number", "--only-matching", "--quiet", "--text"},
        .long_counts = {"--after-context", "--before-context", "--context", "--max-count"},
        .takes_pattern = true}}};
  const auto found = filters.find(name);
  return found != filters.end() ? &found->second : nullptr;
}

bool is_count(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Reads a filter's arguments as getopt does, to see whether any could be a file.
class FilterArguments {
 public:
  FilterArguments(const FilterOptions& options, std::span<const std::string> arguments)
      : options_(options), rest_(arguments) {}

  bool name_no_file() && {
    size_t operands = 0;
    while (!rest_.empty()) {
      const std::string_view word = take();
      if (word == "--") {
        operands += std::exchange(rest_, {}).size();
      } else if (word.size() < 2 || !word.starts_with('-')) {
        ++operands;
      } else if (!(word.starts_with("--") ? read_long(word) : read_short(word.substr(1)))) {
        return false;
      }
    }
    return operands == (options_.takes_pattern && !has_pattern_option_ ? 1 : 0);
  }

 private:
  std::string_view take() {
    if (rest_.empty()) return "";
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  bool read_long(std::string_view word) const {
    const size_t equals = word.find('=');
    if (options_.long_flags.contains(word)) return true;
    return equals != std::string_view::npos &&
           options_.long_counts.contains(word.substr(0, equals)) &&
           is_count(word.substr(equals + 1));
  }

  bool read_short(std::string_view letters) {
    const size_t at = letters.find_first_not_of(options_.flags);
    if (at == std::string_view::npos) return true;
    const bool is_pattern = options_.takes_pattern && letters[at] == 'e';
    if (!is_pattern && options_.counts.find(letters[at]) == std::string_view::npos) return false;
    // To `tail`, `-5c` is a whole option of the old form, and the next word is a file.
    if (letters.find_first_of("0123456789") < at) return false;
    const std::string_view value = at + 1 < letters.size() ? letters.substr(at + 1) : take();
    has_pattern_option_ = has_pattern_option_ || is_pattern;
    return is_pattern || is_count(value);
  }

  const FilterOptions& options_;
  std::span<const std::string> rest_;
  bool has_pattern_option_ = false;
};

bool only_filters_pipe(const Words& command, const CommandSyntax& syntax) {
  const FilterOptions* options = options_of_filter(command.front());
  const bool is_piped = syntax.joined_by == "|" || syntax.joined_by == "|&";
  if (options == nullptr || !is_piped || syntax.has_pattern) return false;
  return FilterArguments(*options, std::span(command).subspan(1)).name_no_file();
}

bool starts_with_cd_in_roots(const ShellScript& script, const FolderCheck& stays_in_roots) {
  if (script.commands.size() < 2 || !stays_in_roots) return false;
  const Words& command = script.commands.front();
  if (command.size() != 2 || command[0] != "cd" || script.syntax[0].has_pattern) return false;
  const std::string& next = script.syntax[1].joined_by;
  if (next != "&&" && next != ";" && !next.empty()) return false;
  const std::string& folder = command[1];
  if (folder.empty() || folder.starts_with('-') || folder.find('~') != std::string::npos)
    return false;
  // Bash takes `link/..` to be where the link is, and the file system where it leads.
  return std::ranges::count(sandbox::components(folder), "..") == 0 && stays_in_roots(folder);
}

}  // namespace

std::vector<Words> commands_needing_rules(const ShellScript& script,
                                          const FolderCheck& stays_in_roots) {
  std::vector<Words> needing;
  for (size_t at = 0; at < script.commands.size(); ++at) {
    const bool is_implied = at == 0 ? starts_with_cd_in_roots(script, stays_in_roots)
                                    : only_filters_pipe(script.commands[at], script.syntax[at]);
    if (!is_implied) needing.push_back(script.commands[at]);
  }
  return needing;
}

}  // namespace galley::policy
