#include "session/publishing.hpp"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "publish/publish.hpp"
#include "session/environment.hpp"

namespace galley::session {
namespace {

std::string read_option_value(std::istream& words, const std::string& option) {
  std::string value;
  if (!(words >> std::quoted(value)) || value.empty()) throw Error("{} needs a value.", option);
  return value;
}

/// An unquoted title runs to the end. An option there would be lost, and that could be --dry-run.
std::string read_publish_title(std::istream& words) {
  if ((words >> std::ws).peek() == '"') return read_option_value(words, "--title");
  std::string title;
  std::getline(words, title, '\0');
  if (title.empty()) throw Error("--title needs a value.");
  if (title.starts_with("--") || title.find(" --") != std::string::npos)
    throw Error("Put --title last, or the title in double quotes.");
  return title;
}

/// A path as the journal has it: with the links in its folder resolved, but not one at its end.
std::string journal_path(const std::string& root, const std::string& path) {
  std::filesystem::path whole = (std::filesystem::path(root) / path).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  return std::filesystem::weakly_canonical(whole.parent_path()) / whole.filename();
}

std::vector<std::string> values_of(const secrets::Secrets& keys) {
  std::vector<std::string> values(keys.size());
  std::ranges::transform(keys, values.begin(), &secrets::Secret::value);
  return values;
}

}  // namespace

/// A stray word is an error, so that "/publish dry run" does not publish.
publish::Request parse_publish_options(std::string_view argument) {
  publish::Request request;
  const std::map<std::string, bool*> flags = {{"--dry-run", &request.is_dry_run},
                                              {"--watch", &request.watches},
                                              {"--merge", &request.merges},
                                              {"--new", &request.starts_anew}};
  std::istringstream words{std::string(argument)};
  for (std::string word; words >> word;) {
    if (flags.contains(word)) {
      *flags.at(word) = true;
    } else if (word == "--title") {
      request.title = read_publish_title(words);
    } else if (word == "--method") {
      request.method = read_option_value(words, word);
    } else if (word == "--skip") {
      request.skipped.push_back(read_option_value(words, word));
    } else if (word == "--repo") {
      request.repository = read_option_value(words, word);
    } else {
      throw Error(
          "/publish has no option \"{}\". It takes --dry-run, --watch, --merge, --method "
          "METHOD, --new, --skip PATH, --repo FOLDER and --title TEXT.",
          shorten(word, 20));
    }
  }
  return request;
}

void publish_accepted(const agent::AgentContext& context, const SavedSession& saved,
                      publish::Request request, const agent::Turn& turn) {
  context.settings.require_writable();
  if (!saved.is_stored()) throw Error("There is no accepted change to publish.");
  workspace::Workspace& workspace = context.workspace;
  const std::string& root = saved.record().folder;
  for (std::string& path : request.skipped)
    path = journal_path(root, path);
  if (!request.repository.empty())
    request.repository = std::filesystem::canonical(journal_path(root, request.repository));

  // A command may have written one of the environment's secrets to a file.
  activate_environment(context, turn.stop);
  workspace.read_buffers();
  workspace.refresh();
  if (workspace.has_changes_to_review())
    turn.frontend.on_notice("Some changes still wait for your review, and stay out.");
  // Publishing waits for git and GitHub, so it cannot hold the workspace's lock or its connection.
  store::Database database = store::open();
  publish::Accepted accepted =
      publish::accepted_in(workspace.lock().draft(), {database, workspace.draft_id()});
  const publish::Source source{.database = database,
                               .blobs = workspace.blobs(),
                               .draft_id = workspace.draft_id(),
                               .folder = root,
                               .title = saved.title(),
                               .accepted = std::move(accepted),
                               .keys = values_of(context.runtime.secrets())};
  const publish::Output output{
      .notice = [&](std::string_view text) { turn.frontend.on_notice(text); },
      .listing = [&](std::string_view text) { turn.frontend.on_listing(text); }};
  try {
    publish::publish(source, request, output, turn.stop);
  } catch (const publish::Stopped&) {
    turn.frontend.on_notice("Stopped. Publishing again takes up what is left.");
  }
}

}  // namespace galley::session
