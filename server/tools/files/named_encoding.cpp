#include "tools/files/named_encoding.hpp"

#include "base/charset.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "tools/text/editorconfig.hpp"

namespace galley::tools {
namespace {

/// Empty if the file is missing, hidden or no regular file.
std::string read_editorconfig(const ToolContext& context, const std::string& path) {
  try {
    if (sandbox::is_within_any(path, context.jail.roots())) {
      const auto [layer, name] = context.jail.resolve(path, sandbox::Intent::read);
      const sandbox::ReadOnlyTree& view = context.workspace.backend().view(layer);
      return read_text_start(view.open_file(name), editorconfig_size_limit);
    }
    const std::string target = sandbox::resolve_links(path);
    if (sandbox::is_within_any(target, context.jail.hidden())) return "";
    const sandbox::ReadOnlyTree folder{std::string(sandbox::parent_of(target))};
    return read_text_start(folder.open_file(sandbox::name_of(target)), editorconfig_size_limit);
  } catch (const std::runtime_error&) {
    return "";
  }
}

NamedEncoding editorconfig_encoding(const ToolContext& context, const std::string& path) {
  const auto read = [&](const std::string& file) { return read_editorconfig(context, file); };
  const std::string charset = editorconfig_charset(path, read);
  if (charset.empty()) return {};
  return {charset, ".editorconfig"};
}

}  // namespace

NamedEncoding named_encoding(const ToolContext& context, const sandbox::Place& place) {
  const std::string path = context.jail.absolute(place);
  const std::string in_editor = context.editor != nullptr ? context.editor->encoding(path) : "";
  // Editors say UTF-8 when they know no better.
  if (legacy_charset(in_editor).empty()) return editorconfig_encoding(context, path);
  // Neovim says latin1 of any file that is not UTF-8, unless the user has told it better.
  if (in_editor == "latin1") {
    NamedEncoding configured = editorconfig_encoding(context, path);
    if (!legacy_charset(configured.name).empty()) return configured;
  }
  return {in_editor, "the editor"};
}

}  // namespace galley::tools
