#include "remote/acp_paths.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::remote {
namespace {

std::string moved_path(const std::string& path, const std::string& from, const std::string& to) {
  if (!path.starts_with('/') || !sandbox::is_within(path, from)) return path;
  const std::string_view rest = sandbox::relative_to(path, from);
  return rest.empty() ? to : sandbox::join(to, rest);
}

std::string moved_uri(const std::string& uri, const std::string& from, const std::string& to) {
  constexpr std::string_view scheme = "file://";
  if (!uri.starts_with(scheme)) return uri;
  // Editors name a range of lines in the query or the fragment.
  const size_t end = std::min(uri.find_first_of("?#"), uri.size());
  const std::string path = url_decoded(uri.substr(scheme.size(), end - scheme.size()));
  const std::string moved = moved_path(path, from, to);
  return moved == path ? uri : std::string(scheme) + url_encoded(moved, "/") + uri.substr(end);
}

void move_paths_under(const std::string& key, Json& value, const std::string& from,
                      const std::string& to) {
  if (key == "rawInput" || key == "rawOutput") return;
  if (value.is_structured()) {
    for (const auto& item : value.items()) {
      move_paths_under(value.is_array() ? key : item.key(), item.value(), from, to);
    }
  }
  if (!value.is_string()) return;
  if (key == "path" || key == "cwd" || key == "roots" || key == "additionalDirectories")
    value = moved_path(value.get<std::string>(), from, to);
  if (key == "uri") value = moved_uri(value.get<std::string>(), from, to);
}

}  // namespace

void move_paths(Json& message, const std::string& from, const std::string& to) {
  if (!from.empty() && !to.empty() && from != to) move_paths_under("", message, from, to);
}

}  // namespace galley::remote
