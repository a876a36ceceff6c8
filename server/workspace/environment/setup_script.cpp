#include "workspace/environment/setup_script.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "changes/output/output_names.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/paths.hpp"
#include "process/ending_text.hpp"
#include "process/program.hpp"

namespace galley::workspace {
namespace {

constexpr const char* devcontainer_slot = "devcontainer";
/// This mark says that the part of the result which lies outside the project is there.
constexpr const char* installed_mark_suffix = "-installed";
/// A mark lists this many paths of the ignored output that the draft had after the script.
constexpr size_t marked_output_limit = 100;

/// A command with one of these words runs or builds the project's own code, as `npm run build`
/// does.
constexpr auto words_that_read_sources = std::to_array<std::string_view>(
    {"run", "exec", "npx", "pnpx", "bunx", "dlx", "node", "make", "just", "task", "rake", "build",
     "compile", "develop", "generate", "codegen", "patch", "patch-package"});

// Each of these scripts has the folder of the marks in $marks, and names of marks as arguments.
constexpr const char* print_first_mark =
    R"(for name; do [ -f "$marks/$name" ] && exec cat "$marks/$name"; done; exit 1)";
/// The marks of other drafts stay, if they are for the same script.
constexpr const char* remove_marks =
    R"(for mark in "$marks"/*; do case "${mark##*/}" in "$2") ;; "$1"-*) continue;; esac; )"
    R"(rm -f "$mark" || exit; done)";
constexpr const char* write_each_mark =
    R"(mkdir -p "$marks" && cat > "$marks/$1" && for name; do : >> "$marks/$name"; done)";

std::vector<std::string> words_of_script(std::string script) {
  const auto ends_word = [](char byte) {
    return std::string_view("\n\t;&|()'\"=<").find(byte) != std::string_view::npos;
  };
  std::ranges::replace_if(script, ends_word, ' ');
  std::vector<std::string> words = split(script, ' ');
  std::erase_if(words,
                [](const std::string& word) { return word.empty() || word.size() > NAME_MAX; });
  return words;
}

bool seems_to_name_script(const std::string& word) {
  return word.starts_with("./") || (word.ends_with(".sh") && !word.starts_with('/'));
}

std::string absolute_in(const std::string& folder, const std::string& path) {
  const std::filesystem::path named = (std::filesystem::path(folder) / path).lexically_normal();
  return named.has_filename() ? named : named.parent_path();
}

std::string digest_of_input(const sandbox::ReadOnlyTree& tree, const std::string& path,
                            bool enters_folders) {
  const sandbox::Kind kind = tree.stat(path).kind;
  if (kind == sandbox::Kind::file) return sandbox::stable_digest(tree.open_file(path).read());
  if (kind != sandbox::Kind::folder || !enters_folders) return "";
  std::string listing;
  for (const std::string& name : tree.list(path)) {
    listing += name + '/' + digest_of_input(tree, sandbox::join(path, name), true) + '/';
  }
  return sandbox::stable_digest(listing);
}

std::string failure_of_setup(const sandbox::Outcome& outcome, std::chrono::seconds timeout) {
  const bool was_cut_short =
      outcome.ending == sandbox::Ending::timed_out || outcome.ending == sandbox::Ending::over_limit;
  return was_cut_short || outcome.status != 0 ? process::describe_ending(outcome, timeout) : "";
}

}  // namespace

std::vector<sandbox::Place> ignored_output_in(const changes::Draft& draft) {
  std::vector<sandbox::Place> places;
  for (const auto& [place, entry] : draft.entries()) {
    if (entry.role == changes::Role::output) places.push_back(place);
  }
  return places;
}

SetupScript::SetupScript(Workspace& workspace, Runtime& runtime, config::Environment environment,
                         sandbox::Access access, std::string slot, std::string owner)
    : workspace_(workspace),
      runtime_(runtime),
      environment_(std::move(environment)),
      access_(access),
      slot_(std::move(slot)),
      owner_(std::move(owner)) {
  // The top of a repository may lie above the roots, where a command cannot write.
  const std::vector<std::string>& roots = workspace.jail().roots();
  if (std::ranges::count(roots, environment_.folder) == 0) environment_.folder = roots.front();
}

std::vector<SetupScript> SetupScript::all_of(Workspace& workspace, Runtime& runtime,
                                             const config::Environment& environment,
                                             sandbox::Access access) {
  std::vector<SetupScript> scripts;
  const config::Environment base = runtime.config()->devcontainer.environment;
  if (!base.setup.empty())
    scripts.push_back({workspace, runtime, base, access, devcontainer_slot, "the devcontainer"});
  if (!environment.setup.empty()) {
    scripts.push_back({workspace, runtime, environment, access, "environment",
                       "the environment " + environment.name});
  }
  return scripts;
}

std::string SetupScript::input_digest(const std::string& path, bool enters_folders) const {
  const std::string whole = sandbox::resolve_links(absolute_in(folder(), path));
  const sandbox::DraftBackend& backend = workspace_.backend();
  if (const auto place = sandbox::locate(backend.layers(), whole))
    return digest_of_input(backend.view(place->layer), place->path, enters_folders);
  return digest_of_input(sandbox::ReadOnlyTree("/"), whole.substr(1), enters_folders);
}

/// Returns the places of the script's folder, and of each word that could be a path in the project.
std::set<sandbox::Place> SetupScript::named_places() const {
  std::vector<std::string> words = words_of_script(text());
  words.insert(words.end(), {".", "requirements"});
  std::set<sandbox::Place> places;
  for (const std::string& word : words) {
    const auto place = sandbox::locate(workspace_.backend().layers(), absolute_in(folder(), word));
    if (place) places.insert(*place);
  }
  return places;
}

/// Returns the named places that pass `test`, and such children of the named folders.
std::set<sandbox::Place> SetupScript::places_near(Side side, bool (*test)(std::string_view)) const {
  std::set<sandbox::Place> found;
  for (const sandbox::Place& place : named_places()) {
    const sandbox::ReadOnlyTree& tree = tree_of(side, place);
    if (test(place.path) && tree.stat(place.path).kind != sandbox::Kind::absent)
      found.insert(place);
    for (const std::string& name : tree.list(place.path)) {
      const std::string path = sandbox::join(place.path, name);
      if (test(path)) found.insert({place.layer, path});
    }
  }
  return found;
}

const sandbox::ReadOnlyTree& SetupScript::tree_of(Side side, const sandbox::Place& place) const {
  const sandbox::DraftBackend& backend = workspace_.backend();
  return side == Side::real ? backend.real(place.layer) : backend.view(place.layer);
}

std::string SetupScript::lock_files_digest(Side side) const {
  std::string listing;
  for (const sandbox::Place& place : places_near(side, changes::is_lock_file)) {
    listing += place.path + '/' + digest_of_input(tree_of(side, place), place.path, false) + '/';
  }
  return sandbox::stable_digest(listing);
}

/// Covers the user's own version of each file that the script is known to read.
std::string SetupScript::users_inputs_digest() const {
  std::string listing = lock_files_digest(Side::real);
  for (const sandbox::Place& place : named_places()) {
    listing += digest_of_input(tree_of(Side::real, place), place.path, false) + '/';
  }
  for (const std::string& path : environment_.inputs) {
    const auto place = sandbox::locate(workspace_.backend().layers(), absolute_in(folder(), path));
    if (place) listing += digest_of_input(tree_of(Side::real, *place), place->path, true) + '/';
  }
  return listing;
}

bool SetupScript::seems_to_read_sources() const {
  std::string commands = text();
  for (const sandbox::Place& place : named_places()) {
    const sandbox::ReadOnlyTree& tree = tree_of(Side::draft, place);
    if (tree.stat(place.path).kind != sandbox::Kind::file) continue;
    const std::string content = tree.open_file(place.path).read();
    if (place.path.ends_with(".sh") || content.starts_with("#!")) commands += '\n' + content;
  }
  const std::vector<std::string> words = words_of_script(commands);
  return std::ranges::any_of(words, [](const std::string& word) {
    return word.ends_with(".py") || std::ranges::count(words_that_read_sources, word) > 0;
  });
}

std::string SetupScript::digest_for_copy() const {
  return has_inputs() ? digest() : digest() + lock_files_digest(Side::draft);
}

std::string SetupScript::digest_for_output(const std::vector<sandbox::Place>& outputs) const {
  std::string listing = digest() + lock_files_digest(Side::draft);
  for (const sandbox::Place& place : named_places()) {
    // A path that the script has written must not count as one that it has read.
    const auto is_output = [&](const sandbox::Place& output) {
      return output.layer == place.layer && sandbox::is_within(place.path, output.path);
    };
    if (std::ranges::none_of(outputs, is_output))
      listing += digest_of_input(tree_of(Side::draft, place), place.path, false) + '/';
  }
  return sandbox::stable_digest(listing);
}

/// The digest covers nothing of a secret, so a new token does not run the script again.
std::string SetupScript::digest() const {
  const auto config = runtime_.config();
  std::vector<std::string> parts = {environment_.name, text(), folder(),
                                    runtime_.setup().describe_sandbox(), config->sandbox.image};
  // What a script installs may hold the path of the draft's copy, which differs in each draft.
  if (!runtime_.sandbox().is_in_place()) parts.push_back(workspace_.draft_id());
  for (const auto& [name, word] : environment_.variables) {
    parts.push_back(fmt::format("{}={}", name, word));
  }
  for (const std::string& word : words_of_script(text())) {
    if (seems_to_name_script(word)) parts.push_back(input_digest(word, false));
  }
  // The agent installs what it adds to a lock file, so only the user's own version counts.
  // A devcontainer's commands expect a new container, and so do not run again for one.
  if (!has_inputs() && slot_ != devcontainer_slot) parts.push_back(lock_files_digest(Side::real));
  for (const std::string& path : environment_.inputs) {
    parts.push_back(input_digest(path, true));
  }
  return sandbox::stable_digest(fmt::to_string(fmt::join(parts, "\n")));
}

/// The folder's name has the roots in it, since without a sandbox all projects have the same home.
process::ProgramResult SetupScript::with_marks(const char* script,
                                               const std::vector<std::string>& names,
                                               std::string_view input,
                                               const std::stop_token& stop) const {
  const std::string project = sandbox::stable_digest(workspace_.jail().roots().front());
  // A container's root can be replaced while its home folder stays.
  const char* choose_top =
      runtime_.sandbox().machine() != nullptr ? R"(top=$HOME; [ -w / ] && top=)" : "top=$HOME";
  const std::string whole = fmt::format(R"({}; marks="$top/.galley-setup/{}-{}"; {})", choose_top,
                                        project, slot_, script);
  sandbox::Command command{
      .arguments = {"/bin/sh", "-c", whole, "sh"}, .folder = folder(), .has_raw_channel = true};
  command.arguments.insert(command.arguments.end(), names.begin(), names.end());
  return process::run_program(runtime_.launcher(), command, input, stop);
}

std::string SetupScript::mark_for_draft(const std::string& digest) const {
  const bool only_reads = access_ == sandbox::Access::read_only;
  return fmt::format("{}-{}{}", digest, workspace_.draft_id(), only_reads ? "-read-only" : "");
}

bool SetupScript::is_done(const std::stop_token& stop) const {
  const std::string whole = digest();
  const std::string for_draft = fmt::format("{}-{}", whole, workspace_.draft_id());
  const process::ProgramResult mark =
      with_marks(print_first_mark, {whole, for_draft, mark_for_draft(whole)}, "", stop);
  const sandbox::DraftBackend& backend = workspace_.backend();
  const auto is_gone = [&](const std::string& path) {
    const auto place = sandbox::locate(backend.layers(), path);
    return place && backend.view(place->layer).stat(place->path).kind == sandbox::Kind::absent;
  };
  // A script that cannot write could not bring back what the user has discarded.
  return mark.status == 0 && (access_ == sandbox::Access::read_only ||
                              std::ranges::none_of(split(mark.output, '\0'), is_gone));
}

bool SetupScript::is_installed(const std::stop_token& stop) const {
  const std::string whole = digest();
  return with_marks(print_first_mark, {whole, whole + installed_mark_suffix}, "", stop).status == 0;
}

void SetupScript::adopt_output(const std::vector<sandbox::Place>& outputs,
                               const std::stop_token& stop) const {
  write_marks({mark_for_draft(digest())}, outputs, stop);
}

/// The digest is taken anew, since a script may rewrite its own inputs.
void SetupScript::leave_mark(const std::stop_token& stop) const {
  const std::string whole = digest();
  if (access_ == sandbox::Access::read_only) return write_marks({mark_for_draft(whole)}, {}, stop);
  if (workspace_.lock().draft().is_empty()) {
    // The script may have written nothing only because the user's packages were there already.
    const std::set<sandbox::Place> packages = places_near(Side::real, changes::holds_packages);
    return write_marks({whole}, {packages.begin(), packages.end()}, stop);
  }
  const std::vector<sandbox::Place> outputs = ignored_output_in(workspace_.lock().draft());
  write_marks({mark_for_draft(whole), whole + installed_mark_suffix}, outputs, stop);
}

/// A mark holds the absolute paths whose loss undoes it, each with a NUL after it.
void SetupScript::write_marks(const std::vector<std::string>& names,
                              const std::vector<sandbox::Place>& needed,
                              const std::stop_token& stop) const {
  std::string paths;
  for (const sandbox::Place& place : needed | std::views::take(marked_output_limit)) {
    if (tree_of(Side::draft, place).stat(place.path).kind != sandbox::Kind::absent)
      paths += sandbox::join(workspace_.backend().layers()[place.layer].path, place.path) + '\0';
  }
  const process::ProgramResult result = with_marks(write_each_mark, names, paths, stop);
  if (result.status != 0)
    throw Error("The set-up of {} cannot be marked as done: {}", owner_, result.error_text());
}

std::string SetupScript::run(const sandbox::OutputSink& output, const std::stop_token& stop) const {
  const std::string before = digest();
  const std::string users_inputs = users_inputs_digest();
  with_marks(remove_marks, {before, mark_for_draft(before)}, "", stop);
  // A devcontainer's commands are written for an image that need not have bash.
  const char* shell = slot_ == devcontainer_slot ? "/bin/sh" : "bash";
  const sandbox::Command command{.arguments = {shell, "-e", "-c", "--", text()},
                                 .folder = folder(),
                                 .access = access_,
                                 .timeout = environment_.timeout};
  workspace_.secrets().refresh_for_command();
  workspace_.lock().draft().begin_command();
  const auto end_command = [this] {
    const LockedWorkspace locked = workspace_.lock();
    locked.draft().end_command();
    locked.draft().sync();
  };
  sandbox::Outcome outcome;
  try {
    outcome = runtime_.masking_launcher().run(command, output, stop);
  } catch (...) {
    end_command();
    throw;
  }
  end_command();
  if (outcome.ending == sandbox::Ending::stopped) throw process::Stopped("The set-up was stopped.");
  std::string failure = failure_of_setup(outcome, environment_.timeout);
  // A script that needs to write would fail again at each prompt of a read-only mode.
  if (!failure.empty() && access_ != sandbox::Access::read_only) return failure;
  if (users_inputs_digest() == users_inputs) {
    leave_mark(stop);
  } else {
    // The user has changed an input meanwhile, so no other draft may rely on the result.
    write_marks({mark_for_draft(before)}, {}, stop);
  }
  return failure;
}

}  // namespace galley::workspace
