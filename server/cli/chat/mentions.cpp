#include "cli/chat/mentions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "cli/attached_text.hpp"
#include "galley/sandbox/paths.hpp"
#include "model/image.hpp"

namespace galley::cli {
namespace {

constexpr size_t mentioned_text_limit = size_t{128} << 10U;
constexpr size_t mentioned_file_limit = 20;
constexpr size_t mention_size_limit = 1024;

/// The paths that the text after an `@` may mean, the likeliest first.
std::vector<std::string> readings_of(std::string_view rest) {
  rest = rest.substr(0, mention_size_limit);
  if (rest.starts_with('"')) return {std::string(rest.substr(1, rest.find('"', 1) - 1))};
  const std::string word(split_first_word(rest).first);
  return {word, word.substr(0, word.find_last_not_of(".,:;!?)'\"`") + 1),
          word.substr(0, word.find_first_of(":#'"))};
}

/// The file on this machine that has a place's content as the draft shows it. Empty if none has.
std::string source_of(const session::Session& session, const std::vector<changes::Change>& waiting,
                      const sandbox::Place& place) {
  for (const changes::Change& change : waiting) {
    const auto file = std::ranges::find(change.files, place, &changes::FileChange::place);
    if (file == change.files.end() || !change.needs_review()) continue;
    return file->after.is_file() ? session.review().blobs().path_of(file->after) : "";
  }
  const std::string path = session.jail().absolute(place);
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? path : "";
}

bool is_image_name(const std::string& path) {
  static const std::set<std::string> endings = {".gif", ".jpeg", ".jpg", ".png", ".webp"};
  return endings.contains(lower_case(std::filesystem::path(path).extension().string()));
}

/// Returns how much has been attached.
std::string attach_file(agent::Prompt& prompt, const std::string& path, const std::string& source) {
  if (is_image_name(path)) {
    prompt.images.push_back(model::read_image(source));
    return "an image";
  }
  const sandbox::ReadOnlyTree folder{std::string(sandbox::parent_of(source))};
  std::string bytes = folder.open_file(sandbox::name_of(source)).read(changes::text_limit + 1);
  if (bytes.size() > changes::text_limit) throw Error("it is too large");
  auto attached = attached_text(std::move(bytes), mentioned_text_limit);
  if (!attached) throw Error("it is not text");
  prompt.attachments.push_back({"file://" + url_encoded(path, "/"), std::move(attached->text)});
  return attached->summary;
}

bool starts_word(std::string_view text, size_t at) {
  return at == 0 || std::string_view(" \t\n(").find(text[at - 1]) != std::string_view::npos;
}

}  // namespace

std::string mention_of(std::string_view path) {
  return path.find_first_of(" \t") == std::string_view::npos ? fmt::format("@{}", path)
                                                             : fmt::format("@\"{}\"", path);
}

std::vector<std::string> attach_mentioned_files(const session::Session& session,
                                                agent::Prompt& prompt) {
  const std::string_view typed = prompt.typed;
  if (typed.find('@') == std::string_view::npos) return {};
  session.refresh();
  const std::vector<changes::Change> waiting = session.review().changes();
  const agent::ReadFilter may_read = session.read_filter();
  const std::filesystem::path root = session.jail().roots().front();
  std::vector<std::string> report;
  std::set<std::string> seen;
  for (size_t at = typed.find('@'); at != std::string_view::npos; at = typed.find('@', at + 1)) {
    if (!starts_word(typed, at)) continue;
    for (const std::string& name : readings_of(typed.substr(at + 1))) {
      if (name.empty()) break;
      try {
        const sandbox::Place place = session.jail().resolve(name, sandbox::Intent::read);
        const std::string source = source_of(session, waiting, place);
        if (source.empty()) continue;
        const std::string path = session.jail().absolute(place);
        if (!seen.insert(path).second) break;
        // A rule may name a link, or its target.
        if (!may_read(path) || !may_read((root / name).lexically_normal()))
          throw Error("a rule denies reading it");
        if (seen.size() > mentioned_file_limit) throw Error("that is too many files");
        report.push_back(fmt::format("Attached {}: {}", name, attach_file(prompt, path, source)));
      } catch (const std::runtime_error& failure) {
        report.push_back(fmt::format("Not attached, {}: {}", name, failure.what()));
      }
      break;
    }
  }
  return report;
}

}  // namespace galley::cli
