#include "tools/search/search_guard.hpp"

#include "base/encoding.hpp"
#include "changes/diff/blobs.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::tools {
namespace {

/// A file system's clock lags by up to a tick.
constexpr auto file_clock_lag = std::chrono::milliseconds(20);

}  // namespace

std::string_view text_of_result(std::string_view line) {
  line.remove_prefix(line.find_first_of(":-") + 1);
  const bool is_cut = line.ends_with(" of long line]") || line.ends_with(" more match]") ||
                      line.ends_with(" more matches]");
  return is_cut ? line.substr(0, line.rfind(" [... ")) : line;
}

SearchVerifier::SearchVerifier(const sandbox::DraftBackend& draft, sandbox::Time started)
    : draft_(draft), start_(started - file_clock_lag) {}

bool SearchVerifier::confirms(const std::string& absolute_path, std::string_view line) {
  const auto place = sandbox::locate(draft_.layers(), absolute_path);
  if (!place) return false;
  if (is_untouched(*place)) return true;
  if (draft_.view(place->layer).stat(place->path).kind != sandbox::Kind::file) return false;
  return line.empty() || holds(*place, text_of_result(line));
}

/// Whatever has taken the place of a link was made or renamed, and either sets its ctime.
bool SearchVerifier::is_untouched(const sandbox::Place& place) {
  if (place.path.empty()) return true;
  if (const auto known = untouched_.find(place); known != untouched_.end()) return known->second;
  const sandbox::Stat stat = draft_.view(place.layer).stat(place.path);
  const bool is_plain = stat.kind == sandbox::Kind::file || stat.kind == sandbox::Kind::folder;
  const sandbox::Place parent{place.layer, std::string(sandbox::parent_of(place.path))};
  return untouched_[place] = is_plain && stat.changed < start_ && is_untouched(parent);
}

bool SearchVerifier::holds(const sandbox::Place& place, std::string_view text) {
  try {
    if (opened_ != place)
      content_ =
          read_text_start(draft_.view(place.layer).open_file(place.path), changes::text_limit);
  } catch (const std::runtime_error&) {
    return false;
  }
  opened_ = place;
  return content_.find(text) != std::string::npos;
}

}  // namespace galley::tools
