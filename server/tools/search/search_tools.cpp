#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "secrets/files.hpp"
#include "tools/reading/long_output.hpp"
#include "tools/search/ignore_fifos.hpp"
#include "tools/search/search_guard.hpp"
#include "tools/search/unsaved_files.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr size_t shown_limit = size_t{20} * 1024;
/// Enough to sort by path in all but the widest searches.
constexpr size_t collected_limit = size_t{1} << 20;

constexpr std::int64_t most_context_lines = 50;

struct Search {
  sandbox::Place place;
  std::string folder;
  std::string target;
  std::string absolute_target;
  sandbox::Time started = changes::now();
  std::vector<std::string> options;
  policy::Act act = policy::Act::list;
  bool has_context = false;
  /// These are searched in place of the draft's files.
  std::shared_ptr<const UnsavedFiles> unsaved;
};

/// A `--glob` outranks the ignore rules, so that `*` would bring in all of `node_modules`. A file
/// type does not, but can only match names.
std::vector<std::string> options_for(const std::string& glob, const std::string& target) {
  if (glob.empty()) return {};
  if (glob.starts_with('!')) return {"--glob=" + glob};
  const std::string name = glob.starts_with("**/") ? glob.substr(3) : glob;
  if (name.find_first_of("/:") == std::string::npos)
    return {"--type-add=wanted:" + name, "--type=wanted"};
  // Ripgrep starts a glob at its working folder, but the model may mean the target.
  const bool can_lead = target != "." && target.find_first_of("*?[]{}\\!#") == std::string::npos;
  if (!can_lead) return {"--glob=" + glob};
  return {"--glob=" + glob,
          fmt::format("--glob={}{}/{}", target.starts_with('/') ? "**" : "", target, glob)};
}

sandbox::Kind kind_of_target(const ToolContext& context, const Search& search) {
  return context.workspace.backend().view(search.place.layer).stat(search.place.path).kind;
}

Search search_from(const Arguments& arguments, const ToolContext& context, policy::Act act) {
  const sandbox::Place place =
      context.jail.resolve(arguments.optional_text("path").value_or("."), sandbox::Intent::read);
  Search search{.place = place,
                .folder = context.jail.roots().front(),
                .target = context.jail.display(place),
                .absolute_target = context.jail.absolute(place),
                .act = act};
  const sandbox::Kind kind = kind_of_target(context, search);
  if (kind == sandbox::Kind::absent && unsaved_files_in(context, search.absolute_target).empty())
    throw Error("{} does not exist.", search.target);
  if (kind == sandbox::Kind::special) throw Error("{} is a pipe, socket or device.", search.target);
  search.options = options_for(arguments.optional_text("glob").value_or(""), search.target);
  return search;
}

/// What ripgrep is given, and so starts each result with. A dash would be its standard input.
std::string spelled_target(const Search& search) {
  return search.target == "-" ? "./-" : search.target;
}

std::vector<std::string> ripgrep_line(const Search& search) {
  std::vector<std::string> words = {
      "rg",    "--no-config", "--hidden", "--no-require-git", "--no-messages", "--color=never",
      "--null"};
  words.insert(words.end(), search.options.begin(), search.options.end());
  // These come last, so that no glob of the model's overrides them.
  words.emplace_back("--glob=!.git");
  for (const std::string_view name : sandbox::agent_settings) {
    words.push_back(fmt::format("--glob=!{}", name));
  }
  words.insert(words.end(), {"--", spelled_target(search)});
  return words;
}

struct Found {
  std::string path;
  /// A line's number, a colon for a match or a dash for context, and its text. Empty in a listing.
  std::string line;

  std::string_view separator() const {
    return std::string_view(line).substr(std::min(line.find_first_of(":-"), line.size()), 1);
  }
  bool is_context() const { return separator() == "-"; }
  size_t number() const {
    return parse_count(line.substr(0, line.find_first_of(":-"))).value_or(0);
  }
};

struct Results {
  std::vector<Found> found;
  /// False if ripgrep was stopped for finding too much.
  bool is_whole = true;
};

/// Ripgrep's remarks on binary files have no NUL, so they run into the next path.
std::string_view without_remarks(std::string_view path) {
  const size_t remark = path.rfind(R"((found "\0" byte around offset )");
  return remark == std::string_view::npos ? path : path.substr(path.find('\n', remark) + 1);
}

/// So do warnings, such as the loader's about a stale LD_PRELOAD.
std::string_view without_warnings(std::string_view path, const Search& search) {
  while (!path.starts_with(spelled_target(search)) && path.find('\n') != std::string_view::npos) {
    path.remove_prefix(path.find('\n') + 1);
  }
  return path;
}

/// Each path ends in a NUL, since a name can hold anything else. What is cut off is dropped.
std::vector<Found> parse_results(const Search& search, std::string_view output) {
  std::vector<Found> results;
  for (size_t end = output.find('\0'); end != std::string_view::npos; end = output.find('\0')) {
    const size_t next = search.act == policy::Act::list ? end : output.find('\n', end);
    if (next == std::string_view::npos) break;
    const std::string_view path = without_warnings(without_remarks(output.substr(0, end)), search);
    results.push_back({std::string(path.substr(path.starts_with("./") ? 2 : 0)),
                       std::string(without_ending(output.substr(end + 1, next - end)))});
    output.remove_prefix(next + 1);
  }
  return results;
}

std::string absolute_path_of(const Found& found, const Search& search) {
  return found.path.starts_with('/') ? found.path : sandbox::join(search.folder, found.path);
}

/// Finds the other spellings of what the globs leave out. To ignore case would slow ripgrep by a
/// tenth.
bool is_in_excluded_folder(const std::string& path, const Search& search) {
  if (!sandbox::is_within(path, search.absolute_target)) return false;
  const auto names = sandbox::components(sandbox::relative_to(path, search.absolute_target));
  return std::ranges::any_of(names, [](std::string_view name) {
    const auto is_it = [&](std::string_view folder) { return sandbox::same_name(name, folder); };
    return is_it(".git") || std::ranges::any_of(sandbox::agent_settings, is_it);
  });
}

/// A folder can hold files that rules keep from the model, and without a sandbox hidden ones too.
void withhold(std::vector<Found>& results, const ToolContext& context, const Search& search,
              const Grant& grant) {
  std::map<std::string, bool> verdicts;
  std::erase_if(results, [&](const Found& found) {
    const auto [known, is_new] = verdicts.try_emplace(found.path);
    if (!is_new) return known->second;
    const std::string path = absolute_path_of(found, search);
    return known->second = is_in_excluded_folder(path, search) ||
                           sandbox::is_within_any(path, context.jail.hidden()) ||
                           !grant.may_show(search.act, path);
  });
}

/// Keeps the results that the draft or the unsaved text still has. Returns whether that is all.
bool keep_confirmed(std::vector<Found>& results, const ToolContext& context, const Search& search) {
  SearchVerifier verifier(context.workspace.backend(), search.started);
  const auto is_gone = [&](const Found& found) {
    const std::string absolute = absolute_path_of(found, search);
    const auto unsaved = search.unsaved->find(absolute);
    if (unsaved == search.unsaved->end()) return !verifier.confirms(absolute, found.line);
    return unsaved->second.find(text_of_result(found.line)) == std::string::npos;
  };
  return std::erase_if(results, is_gone) == 0;
}

/// The lines are as grep prints them.
std::string text_of_results(std::span<const Found> results, const Search& search) {
  std::string text;
  const Found* previous = nullptr;
  for (const Found& found : results) {
    if (search.has_context && previous != nullptr &&
        (previous->path != found.path || previous->number() + 1 != found.number()))
      text += "--\n";
    text += fmt::format("{}{}{}\n", found.path, found.separator(), found.line);
    previous = &found;
  }
  return text;
}

size_t count_matches(std::span<const Found> results) {
  return results.size() - static_cast<size_t>(std::ranges::count_if(results, &Found::is_context));
}

/// Returns the first results, which fill `shown_limit`.
std::span<const Found> shown_results(std::span<const Found> results) {
  size_t count = 0;
  for (size_t size = 0; count < results.size() && size < shown_limit; ++count) {
    size += results[count].path.size() + results[count].line.size() + 2;
  }
  return results.first(count);
}

Result format_results(const ToolContext& context, const Search& search, std::vector<Found> results,
                      bool is_whole) {
  const char* noun = search.act == policy::Act::list ? "file" : "line";
  if (results.empty()) return {.text = fmt::format("No {}s found.", noun), .summary = "nothing"};
  const bool is_complete = keep_confirmed(results, context, search);
  const std::span<const Found> shown = shown_results(results);
  std::string text = text_of_results(shown, search);
  if (!is_complete) text += "[Files that changed during the search are left out.]\n";
  const std::string total = (is_whole ? "" : "over ") + count_of(count_matches(results), noun);
  if (shown.size() < results.size()) {
    const std::string all = text_of_results(results, search) +
                            (is_whole ? "" : "[The search stopped here, and there is more.]\n");
    text += fmt::format("{}\n[{} of {}. Narrow it with path or glob.]",
                        process::save_output(output_folder(context), context.secrets.mask(all)),
                        count_matches(shown), total);
  }
  return {.text = std::move(text), .summary = total};
}

bool is_whole(const std::string& output) {
  return output.size() < collected_limit;
}

Results run_ripgrep(const ToolContext& context, const Search& search, const Grant& grant) {
  std::stop_source enough;
  const std::stop_callback on_stop(grant.stop, [&] { enough.request_stop(); });
  std::string output;
  const auto collect = [&](std::string_view chunk) {
    if (is_whole(output)) output += chunk;
    if (!is_whole(output)) enough.request_stop();
  };
  sandbox::Command command{.arguments = ripgrep_line(search), .folder = search.folder};
  command.literal_arguments = command.arguments.size() - 1;
  IgnoreFifos fifos(context, search.place, enough);
  const sandbox::Outcome outcome =
      context.runtime.launcher().run(command, collect, enough.get_token());
  if (outcome.ending != sandbox::Ending::exited) fifos.finish();
  if (is_whole(output) && outcome.ending != sandbox::Ending::exited)
    throw Error("The search was stopped. Narrow it with path.");
  if (outcome.status == 127) {
    throw Error("Searching needs ripgrep. The user can install it; `galley doctor` says how.");
  }
  std::vector<Found> found = parse_results(search, output);
  // Status 2 also stands for a file that could not be read, which is no reason to fail.
  if (outcome.status > 1 && !output.empty() && found.empty())
    throw Error("{}", shorten(trim(output), 1000));
  return {std::move(found), is_whole(output)};
}

/// A glob that leaves out one file. An unusual byte in its name is escaped.
std::string option_to_skip(std::string_view path, const Search& search) {
  const bool is_relative = !search.target.starts_with('/');
  std::string option = is_relative ? "--glob=!/" : "--glob=!**";
  for (const char byte : is_relative ? sandbox::relative_to(path, search.folder) : path) {
    if (std::string_view("*?[]{}\\ ").find(byte) != std::string_view::npos) option += '\\';
    option += byte;
  }
  return option;
}

Results search_draft(const ToolContext& context, Search search, const Grant& grant) {
  if (search.unsaved->contains(search.absolute_target) ||
      kind_of_target(context, search) == sandbox::Kind::absent)
    return {};
  // The saved text of unsaved files could fill all the room for results.
  for (const auto& [path, text] : *search.unsaved) {
    search.options.push_back(option_to_skip(path, search));
  }
  Results results = run_ripgrep(context, search, grant);
  std::erase_if(results.found, [&](const Found& found) {
    return search.unsaved->contains(absolute_path_of(found, search));
  });
  return results;
}

/// Runs the same search on copies, so that ripgrep applies the same globs and ignore rules.
Results search_unsaved(const ToolContext& context, const Search& search, const Grant& grant) {
  UnsavedFiles allowed;
  for (const auto& [path, text] : *search.unsaved) {
    if (!is_in_excluded_folder(path, search) && grant.may_show(search.act, path))
      allowed[path] = search.act == policy::Act::list ? "" : text;
  }
  if (allowed.empty()) return {};
  const UnsavedCopies copies(context, allowed);
  const std::string top = copies.top();
  Search in_copies = search;
  in_copies.folder.insert(0, top);
  if (search.target.starts_with('/')) in_copies.target.insert(0, top);
  Results results = run_ripgrep(context, in_copies, grant);
  for (Found& found : results.found) {
    if (found.path.starts_with(top)) found.path.erase(0, top.size());
  }
  std::erase_if(results.found, [&](const Found& found) {
    return !allowed.contains(absolute_path_of(found, search));
  });
  return results;
}

/// A file among the results may be so new that no watcher has reported it.
void find_secrets(const ToolContext& context, const Search& search,
                  const std::vector<Found>& results) {
  for (const auto& [path, text] : *search.unsaved) {
    context.secrets.add(secrets::secrets_in_file(path, text));
  }
  for (const Found& found : results) {
    if (!secrets::holds_secrets(found.path)) continue;
    if (const auto place = sandbox::locate(context.jail.layers(), absolute_path_of(found, search)))
      context.workspace.secrets().note_path(*place);
  }
  context.workspace.secrets().check_files();
}

Result run_search(const ToolContext& context, Search search, const Grant& grant) {
  search.unsaved =
      std::make_shared<const UnsavedFiles>(unsaved_files_in(context, search.absolute_target));
  Results results = search_draft(context, search, grant);
  Results unsaved = search_unsaved(context, search, grant);
  std::ranges::move(unsaved.found, std::back_inserter(results.found));
  std::ranges::stable_sort(results.found, {}, &Found::path);
  withhold(results.found, context, search, grant);
  find_secrets(context, search, results.found);
  return format_results(context, search, std::move(results.found),
                        results.is_whole && unsaved.is_whole);
}

Action search_action(const ToolContext& context, const Search& search, std::string title) {
  const auto has_nul = [](const std::string& word) { return word.find('\0') != std::string::npos; };
  if (std::ranges::any_of(search.options, has_nul)) throw Error("Write a NUL character as \\x00.");
  return {
      .card = Card{Kind::search, std::move(title), search.absolute_target},
      .request = policy::Request{search.act, search.absolute_target},
      .run = [&context, search](const Grant& grant) { return run_search(context, search, grant); }};
}

Action prepare_list(const Arguments& arguments, ToolContext& context) {
  Search search = search_from(arguments, context, policy::Act::list);
  search.options.emplace_back("--files");
  const std::string glob = arguments.optional_text("glob").value_or("files");
  return search_action(context, search,
                       fmt::format("List {} in {}", shorten(glob, 80), search.target));
}

Action prepare_search(const Arguments& arguments, ToolContext& context) {
  const std::string pattern = arguments.text("pattern");
  Search search = search_from(arguments, context, policy::Act::search);
  search.options.insert(search.options.end(),
                        {"--line-number", "--with-filename", "--no-heading", "--crlf",
                         "--max-columns=300", "--max-columns-preview", "--regexp", pattern});
  if (const auto lines = arguments.number("context", 0, most_context_lines).value_or(0);
      lines > 0) {
    search.has_context = true;
    search.options.insert(search.options.end(),
                          {fmt::format("--context={}", lines), "--no-context-separator"});
  }
  const std::string place = search.target == "." ? "" : " in " + search.target;
  return search_action(context, search,
                       fmt::format("Search for \"{}\"{}", shorten(pattern, 80), place));
}

}  // namespace

Tool file_list_tool() {
  return {{"file_list", "List the files below a folder, except those that git ignores.", R"({
    "type": "object", "properties": {
      "path": {"type": "string"},
      "glob": {"type": "string", "description": "Such as *.py"}}})"},
          prepare_list};
}

Tool file_search_tool() {
  return {{"file_search", "Find the lines that match a regular expression, as path:line:text.", R"({
    "type": "object", "required": ["pattern"], "properties": {
      "pattern": {"type": "string"},
      "path": {"type": "string"},
      "glob": {"type": "string", "description": "Such as *.py"},
      "context": {"type": "integer", "description": "Lines to show around each match"}}})"},
          prepare_search};
}

}  // namespace galley::tools
