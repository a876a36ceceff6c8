#include "cli/chat/suggestions.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cli/chat/help.hpp"
#include "cli/chat/mentions.hpp"
#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/paths.hpp"
#include "model/offers.hpp"
#include "process/program.hpp"
#include "session/choices.hpp"

namespace galley::cli {
namespace {

constexpr size_t path_suggestion_limit = 50;
constexpr size_t path_list_limit = size_t{16} << 20U;

/// Returns the files in a root that git does not ignore. ripgrep runs nothing of the project's.
std::vector<std::string> files_in_root(const std::string& root, const std::stop_token& stop) {
  process::HostLauncher launcher(sandbox::current_environment());
  const sandbox::Command command{.arguments = {"rg", "--no-config", "--files", "--hidden", "--null",
                                               "--no-require-git", "--glob=!.git"},
                                 .folder = root,
                                 .timeout = std::chrono::seconds(20)};
  try {
    return split(process::run_program(launcher, command, "", stop, path_list_limit).output, '\0');
  } catch (const std::exception&) {
    // A file can still be named in full.
    return {};
  }
}

std::vector<std::string> list_paths(const std::vector<std::string>& roots,
                                    const agent::ReadFilter& is_offered,
                                    std::set<std::string> paths, const std::stop_token& stop) {
  for (const std::string& root : roots) {
    for (const std::string& file : files_in_root(root, stop)) {
      const std::string absolute = sandbox::join(root, file);
      if (!is_offered(absolute)) continue;
      const std::string start = root == roots.front() ? "" : root + "/";
      paths.insert(start + file);
      for (size_t end = file.find('/'); end != std::string::npos; end = file.find('/', end + 1)) {
        paths.insert(start + file.substr(0, end + 1));
      }
    }
  }
  return {paths.begin(), paths.end()};
}

/// Lower is better. Both are in lower case.
std::optional<int> rank_of(std::string_view path, std::string_view wanted) {
  if (path.ends_with('/') && path == wanted) return std::nullopt;
  if (path.starts_with(wanted)) return path.find('/', wanted.size()) >= path.size() - 1 ? 0 : 2;
  if (sandbox::name_of(path).starts_with(wanted)) return 1;
  if (path.find(wanted) != std::string_view::npos) return 3;
  size_t at = 0;
  for (const char character : wanted) {
    at = path.find(character, at);
    if (at++ == std::string_view::npos) return std::nullopt;
  }
  return 4;
}

std::vector<Suggestion> suggest_paths(const std::vector<std::string>& paths, size_t offset,
                                      const std::string& wanted) {
  std::vector<std::tuple<int, bool, size_t, std::string_view>> ranked;
  for (const std::string& path : paths) {
    if (const auto rank = rank_of(lower_case(path), wanted))
      ranked.emplace_back(*rank, path.starts_with('.'), path.size(), path);
  }
  const auto count = static_cast<std::ptrdiff_t>(std::min(ranked.size(), path_suggestion_limit));
  std::partial_sort(ranked.begin(), ranked.begin() + count, ranked.end());
  std::vector<Suggestion> found;
  for (auto entry = ranked.begin(); entry != ranked.begin() + count; ++entry) {
    const std::string path(std::get<std::string_view>(*entry));
    std::string text = mention_of(path) + " ";
    // A folder is left open, for the rest of the path.
    if (path.ends_with('/')) text.resize(text.rfind('/') + 1);
    found.push_back({offset, std::move(text), path});
  }
  return found;
}

/// Where the mention starts that the text ends in, if it does.
std::optional<size_t> open_mention(std::string_view before) {
  const size_t quoted = before.rfind("@\"");
  if (quoted != std::string_view::npos &&
      before.find_first_of("\"\n", quoted + 2) == std::string_view::npos)
    return quoted;
  const size_t word = before.find_last_of(" \t\n(") + 1;
  return before.substr(word).starts_with('@') ? std::optional(word) : std::nullopt;
}

std::vector<Suggestion> suggest_commands(const std::vector<session::CommandInfo>& commands,
                                         std::string_view begun) {
  std::vector<Suggestion> found;
  for (const session::CommandInfo& command : commands) {
    if (!command.name.starts_with(begun) &&
        command.name.find(":" + std::string(begun)) == std::string::npos)
      continue;
    const std::string word = "/" + command.name;
    found.insert(command.name == begun ? found.begin() : found.end(),
                 {0, word + " ", word, command.description});
  }
  return found;
}

std::vector<Suggestion> suggest_modes(size_t offset, std::string_view begun) {
  std::vector<Suggestion> found;
  for (const policy::ModeInfo& mode : policy::modes) {
    const std::string id(mode.id);
    if (id.starts_with(begun) && id != begun)
      found.push_back({offset, id, id, std::string(mode.description)});
  }
  return found;
}

std::vector<Suggestion> suggest_models(const std::vector<model::Offer>& offers, size_t offset,
                                       std::string_view begun) {
  std::vector<Suggestion> found;
  // Enter would take a suggestion in place of a name that is complete.
  if (std::ranges::count(offers, begun, &model::Offer::choice) > 0) return found;
  const std::string as_guest = fmt::format("{}{}", config::guest_choice_prefix, begun);
  for (const auto& [choice, description] : offers) {
    if (choice.starts_with(begun) || choice.starts_with(as_guest))
      found.push_back({offset, choice, choice, description});
  }
  return found;
}

std::vector<Suggestion> suggest_guest_options(const std::vector<acp::ConfigOption>& options,
                                              size_t offset, std::string_view begun) {
  std::vector<Suggestion> found;
  for (const acp::ConfigOption& option : options) {
    const std::string id = option.id.substr(guest::option_prefix.size());
    if (id.starts_with(begun)) found.push_back({offset, id + " ", id, option.name});
    for (const acp::Choice& choice : option.choices) {
      const std::string words = id + " " + choice.id;
      if (words == begun) return {};
      if (begun.size() > id.size() && words.starts_with(begun))
        found.push_back({offset, words, choice.id, choice.name});
    }
  }
  return found;
}

}  // namespace

std::vector<Suggestion> Suggestions::suggest(std::string_view before) {
  constexpr std::string_view mode_command = "/mode ";
  if (before.starts_with(mode_command))
    return suggest_modes(mode_command.size(), before.substr(mode_command.size()));
  return lists_.update([&](Lists& lists) -> std::vector<Suggestion> {
    if (before.starts_with('/') && before.find_first_of(" \n") == std::string_view::npos)
      return suggest_commands(lists.commands, before.substr(1));
    constexpr std::string_view model_command = "/model ";
    if (before.starts_with(model_command))
      return suggest_models(lists.models, model_command.size(),
                            before.substr(model_command.size()));
    constexpr std::string_view agent_command = "/agent ";
    if (before.starts_with(agent_command)) {
      return suggest_guest_options(lists.guest_options, agent_command.size(),
                                   before.substr(agent_command.size()));
    }
    const std::optional<size_t> start = open_mention(before);
    if (!start) return {};
    lists.wants_paths = true;
    const std::string_view begun = before.substr(*start + 1);
    return suggest_paths(lists.paths, *start,
                         lower_case(begun.substr(begun.starts_with('"') ? 1 : 0)));
  });
}

void Suggestions::refresh(const session::Session& session) {
  read_commands(session);
  is_outdated_ = true;
  const auto config = session.config();
  auto models = session::with_guests(model::configured_models(*config), *config);
  lists_.update([&](Lists& lists) {
    lists.wants_paths = false;
    lists.models = std::move(models);
  });
}

void Suggestions::read_commands(const session::Session& session) {
  commands_revision_ = session.commands_revision();
  std::vector<session::CommandInfo> commands = commands_in_conversation(session);
  std::vector<acp::ConfigOption> options = session.guest().options();
  lists_.update([&](Lists& lists) {
    lists.commands = std::move(commands);
    lists.guest_options = std::move(options);
  });
}

bool Suggestions::poll(const session::Session& session) {
  if (commands_revision_ != session.commands_revision()) {
    read_commands(session);
    return true;
  }
  if (is_outdated_ && lists_.read(&Lists::wants_paths)) {
    is_outdated_ = false;
    const agent::ReadFilter is_offered = [may_read = session.read_filter(),
                                          hidden =
                                              session.jail().hidden()](const std::string& path) {
      return !sandbox::is_within_any(path, hidden) && may_read(path);
    };
    std::set<std::string> drafted;
    for (const changes::Change& change : session.review().changes()) {
      if (!change.needs_review() || change.files.empty()) continue;
      const changes::FileChange& file = change.files.back();
      if (file.after.is_file() && is_offered(session.jail().absolute(file.place)))
        drafted.insert(session.jail().display(file.place));
    }
    lister_ = std::jthread(
        [this, drafted, is_offered, roots = session.jail().roots()](const std::stop_token& stop) {
          std::vector<std::string> paths = list_paths(roots, is_offered, drafted, stop);
          if (stop.stop_requested()) return;
          lists_.update([&](Lists& lists) {
            lists.paths = std::move(paths);
            lists.has_new_paths = true;
          });
        });
  }
  return lists_.update([](Lists& lists) { return std::exchange(lists.has_new_paths, false); });
}

}  // namespace galley::cli
