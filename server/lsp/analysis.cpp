#include "lsp/analysis.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "lsp/source_text.hpp"

namespace galley::lsp {
namespace {

constexpr size_t source_size_limit = size_t{1} << 20;
constexpr size_t search_size_limit = size_t{64} << 20;
constexpr size_t changed_file_limit = 200;
constexpr size_t importer_limit = 40;
constexpr size_t configured_file_limit = 40;
constexpr size_t mentioning_file_limit = 50;
constexpr size_t location_limit = 5000;

std::optional<std::string> source_text_of(std::string bytes) {
  if (encoding_of(bytes) == Encoding::binary) return std::nullopt;
  return text_for_server(decode_text(std::move(bytes)));
}

Stamps with_draft(Stamps files, const DraftState& draft) {
  for (const auto& [path, file] : draft.files) {
    if (file.after.is_file()) files[path] = file.after.blob;
    if (!file.after.is_file()) files.erase(path);
  }
  return files;
}

std::map<std::string, FileEvent> events_between(const Stamps& before, const Stamps& after) {
  std::map<std::string, FileEvent> events;
  for (const auto& [path, stamp] : after) {
    const auto known = before.find(path);
    if (known == before.end()) events[path] = FileEvent::created;
    if (known != before.end() && known->second != stamp) events[path] = FileEvent::changed;
  }
  for (const auto& [path, stamp] : before) {
    if (!after.contains(path)) events[path] = FileEvent::deleted;
  }
  return events;
}

/// Some servers find an import only on disk, and so miss a deleted file in the user's version too.
bool concerns_deleted_file(const std::string& path, const Problem& problem,
                           const DraftState& draft) {
  return std::ranges::any_of(draft.files, [&](const auto& file) {
    return !file.second.after.exists() && may_import(path, problem.line_text, file.first);
  });
}

/// Returns the folders in which the draft changes a file that may configure the server.
std::vector<std::string> reconfigured_folders(const Installed& server, const DraftState& draft) {
  std::vector<std::string> folders;
  for (const auto& [path, file] : draft.files) {
    if (server.may_take_settings_from(path)) folders.emplace_back(sandbox::parent_of(path));
  }
  return folders;
}

}  // namespace

Stamps changed_settings(const Installed& server, const DraftState& draft) {
  Stamps changed;
  for (const auto& [path, file] : draft.files) {
    if (server.restarts_for(path)) changed[path] = file.after.blob;
  }
  return changed;
}

Analysis::Analysis(const Installed& server, Project& project, FileFilter is_wanted,
                   std::vector<std::string> closed, const std::stop_token& stop)
    : server_(server),
      project_(project),
      is_wanted_(std::move(is_wanted)),
      closed_(std::move(closed)),
      stop_(stop),
      user_files_(project.user_files()),
      files_(with_draft(user_files_, project.draft_state())),
      client_(server, project, closed_, Side::draft, stop) {}

void Analysis::follow(const DraftState& draft) {
  if (Stamps now = project_.user_files(); now != user_files_) {
    user_files_ = std::move(now);
    users_client_.reset();
    baselines_.clear();
    importers_.clear();
  }
  Stamps files = with_draft(user_files_, draft);
  if (files != files_) checked_.reset();
  client_.announce(events_between(files_, files));
  files_ = std::move(files);
}

std::optional<std::string> Analysis::read(const std::string& path) const {
  auto bytes = is_wanted_(path) ? project_.read(path, source_size_limit) : std::nullopt;
  return bytes ? source_text_of(*std::move(bytes)) : std::nullopt;
}

std::optional<std::string> Analysis::read(const changes::Version& version) const {
  if (!version.is_file() || version.size > source_size_limit) return std::nullopt;
  return source_text_of(project_.blobs().read(version));
}

Texts Analysis::find_files(const TextTest& is_match, size_t limit) const {
  Texts found;
  size_t searched = 0;
  for (const auto& [path, stamp] : files_) {
    if (found.size() == limit || searched > search_size_limit) break;
    const auto text = read(path);
    if (!text) continue;
    searched += text->size();
    if (is_match(path, *text)) found[path] = *text;
  }
  return found;
}

/// Most servers check only what is open, so the likely importers of each changed file are opened.
Texts Analysis::texts_to_check(const DraftState& draft) {
  Texts texts;
  std::set<std::string> importers;
  for (const auto& [path, file] : draft.files) {
    if (texts.size() == changed_file_limit) break;
    if (!is_wanted_(path)) continue;
    if (auto text = read(file.after)) texts[path] = *std::move(text);
    if (!file.before.exists() || importers.size() >= importer_limit) continue;
    const auto [known, is_new] = importers_.try_emplace(path);
    const auto imports = [&changed = path](const std::string& other, const std::string& text) {
      return may_import(other, text, changed);
    };
    // Files that the draft changes, now or later, are checked anyway and must not use up the limit.
    for (const auto& [other, text] :
         is_new ? find_files(imports, changed_file_limit + importer_limit) : Texts()) {
      known->second.insert(other);
    }
    for (const std::string& other : known->second) {
      if (importers.size() < importer_limit && !draft.files.contains(other))
        importers.insert(other);
    }
  }
  for (const std::string& path : importers) {
    if (auto text = texts.contains(path) ? std::nullopt : read(path))
      texts[path] = *std::move(text);
  }
  add_configured_files(texts, draft);
  return texts;
}

/// New settings can break any file in their folder, so some of those are opened too.
void Analysis::add_configured_files(Texts& texts, const DraftState& draft) const {
  const std::vector<std::string> folders = reconfigured_folders(server_, draft);
  if (folders.empty()) return;
  const auto is_configured = [&](const std::string& path, const std::string&) {
    return !texts.contains(path) && sandbox::is_within_any(path, folders);
  };
  texts.merge(find_files(is_configured, configured_file_limit));
}

std::vector<Problem> Analysis::old_errors_of(const std::string& path, const Texts& before,
                                             const DraftState& draft) {
  if (reconfigured_folders(server_, draft).empty()) {
    client_.show(before);
    return client_.errors_of(path);
  }
  if (!users_client_)
    users_client_ = std::make_unique<Client>(server_, project_, closed_, Side::user, stop_);
  users_client_->show(before);
  return users_client_->errors_of(path);
}

Texts Analysis::users_texts(Texts texts, const DraftState& draft) const {
  for (const auto& [path, file] : draft.files) {
    if (texts.contains(path) || (!file.after.exists() && is_wanted_(path)))
      texts[path] = read(file.before).value_or("");
  }
  return texts;
}

Problems Analysis::check(const DraftState& draft) {
  follow(draft);
  if (checked_ == draft) return found_;
  last_checked_ = texts_to_check(draft);
  client_.show(last_checked_);
  Problems found;
  for (const auto& [path, text] : last_checked_) {
    std::vector<Problem> problems = client_.errors_of(path);
    if (problems.empty()) continue;
    const auto changed = draft.files.find(path);
    const std::string blob = changed != draft.files.end() ? changed->second.after.blob : "";
    found[path] = FileProblems{server_.settings.name, blob, std::move(problems)};
  }
  drop_old_errors(found, last_checked_, draft);
  checked_ = draft;
  found_ = found;
  return found;
}

/// The user's version is checked only for a file that has errors, and only once.
void Analysis::drop_old_errors(Problems& found, const Texts& texts, const DraftState& draft) {
  if (found.empty()) return;
  const Texts before = users_texts(texts, draft);
  for (auto& [path, file] : found) {
    const std::string& old_text = before.at(path);
    if (old_text.empty()) continue;
    Baseline& baseline = baselines_[path];
    if (baseline.text != old_text) {
      baseline.problems = old_errors_of(path, before, draft);
      baseline.text = old_text;
    }
    std::vector<Problem> old = baseline.problems;
    std::erase_if(old, [&draft, &name = path](const Problem& problem) {
      return concerns_deleted_file(name, problem, draft);
    });
    file.problems =
        new_problems(old_text, std::move(old), texts.at(path), std::move(file.problems));
  }
  std::erase_if(found, [](const auto& file) { return file.second.problems.empty(); });
}

Answer Analysis::ask(const Query& query, const DraftState& draft) {
  follow(draft);
  // A server without a list of the project's files knows only those that are open.
  const auto mentions = [&](const std::string&, const std::string& text) {
    return find_word(text, query.symbol).has_value();
  };
  Texts texts = query.symbol.empty() ? Texts() : find_files(mentions, mentioning_file_limit);
  last_checked_.try_emplace(query.path);
  for (const auto& [path, old_text] : last_checked_) {
    if (auto text = read(path)) texts[path] = *std::move(text);
  }
  if (!texts.contains(query.path)) throw Refused(0, "that is no text file of at most 1 MiB");
  client_.show(texts);
  Answer answer = client_.ask(query);
  if (answer.locations.size() > location_limit) throw Refused(0, "it found over 5000 places");
  std::ranges::stable_sort(answer.locations, {}, [](const Location& location) {
    return std::tie(location.path, location.range);
  });
  const auto repeats = std::ranges::unique(answer.locations);
  answer.locations.erase(repeats.begin(), repeats.end());
  add_texts(answer, query, texts);
  if (query.ask != Ask::references && query.ask != Ask::rename) return answer;
  for (const auto& [path, text] : texts) {
    if (!answer.texts.contains(path) && mentions(path, text)) answer.other_mentions.push_back(path);
  }
  answer.may_miss_closed_uses = std::ranges::any_of(files_, [this](const auto& file) {
    return server_.handles(file.first) && sandbox::is_within_any(file.first, closed_);
  });
  return answer;
}

void Analysis::add_texts(Answer& answer, const Query& query, const Texts& shown) const {
  for (const auto& [path, range, label] : answer.locations) {
    const bool is_open = shown.contains(path);
    if (!answer.texts.contains(path)) {
      const auto text = is_open ? std::optional(shown.at(path)) : read(path);
      if (!text) continue;
      answer.texts[path] = *text;
    }
    if (query.ask != Ask::rename || is_open) continue;
    // The server has read this file itself, and its index may be behind or may count a BOM.
    const std::string& text = answer.texts.at(path);
    const size_t start = offset_of(text, range.start);
    if (text.substr(start, offset_of(text, range.end) - start) != query.symbol)
      throw Refused(0, "its edits do not fit the files as they are now");
  }
}

}  // namespace galley::lsp
