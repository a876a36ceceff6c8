#include "cli/terminal/review/hunk_editor.hpp"

#include <fmt/core.h>

#include <fstream>

#include "base/text.hpp"
#include "cli/terminal/text_editor.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::cli {
namespace {

constexpr size_t edited_name_limit = 100;

/// The extension gives the editor the file's syntax. The prefix keeps it from taking the agent's
/// text for settings of its own, as it would with a `.dir-locals.el`.
std::string name_to_edit(const changes::Change& change) {
  return fmt::format("hunk-{}", last_bytes(sandbox::name_of(change.place.path), edited_name_limit));
}

std::string read_edited(const sandbox::TemporaryFolder& folder, const std::string& name) {
  std::string text = read_text_start(sandbox::ReadOnlyTree(folder.path()).open_file(name),
                                     changes::text_limit + 1);
  if (text.size() > changes::text_limit) throw Error("The text is larger than 16 MiB.");
  return text;
}

}  // namespace

bool edit_hunk(Terminal& terminal, FileAnswers& file, size_t index, const std::stop_token& stop) {
  const sandbox::TemporaryFolder folder;
  const std::string name = name_to_edit(file.change());
  const std::string path = sandbox::join(folder.path(), name);
  const std::string original = file.text_to_edit(index);
  if (!(std::ofstream(path, std::ios::binary) << original << std::flush))
    throw_errno("cannot write {}", path);
  while (edit_file(path)) {
    try {
      const std::string text = read_edited(folder, name);
      if (text == original) {
        terminal.line("The text was not changed. An editor with a window needs its --wait flag.",
                      Style::dim);
        return false;
      }
      file.set_edited_text(index, text);
      return true;
    } catch (const std::runtime_error& failure) {
      terminal.line(fmt::format("Your edit was not taken. {}", failure.what()), Style::yellow);
    }
    const auto answer = terminal.ask("Edit it again? [Y,n] ", stop);
    if (!answer || is_no(*answer)) return false;
  }
  terminal.line(
      "The editor failed, so the hunk stays as it was. VISUAL or EDITOR names the editor.",
      Style::yellow);
  return false;
}

}  // namespace galley::cli
