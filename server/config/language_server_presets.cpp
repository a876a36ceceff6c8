#include "config/language_server.hpp"

namespace galley::config {

std::map<std::string, LanguageServer> language_server_presets() {
  std::map<std::string, LanguageServer> presets;
  const auto add = [&](const LanguageServer& server) { presets[server.name] = server; };
  // The user's version of a header is shown to clangd as an unsaved file.
  add({.name = "clangd",
       .command = {"clangd", "--use-dirty-headers", "--log=error"},
       .extensions = {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"},
       .runs_project_code = false});
  add({.name = "gopls", .command = {"gopls"}, .extensions = {".go"}});
  add({.name = "pyright",
       .command = {"pyright-langserver", "--stdio"},
       .extensions = {".py", ".pyi"},
       .runs_project_code = false});
  // `cargo check` would have to write the project.
  add({.name = "rust-analyzer",
       .command = {"rust-analyzer"},
       .extensions = {".rs"},
       .options = R"({"checkOnSave": false})"});
  // The syntax server, a second process, answers sooner but knows only the open files.
  add({.name = "typescript",
       .command = {"typescript-language-server", "--stdio"},
       .extensions = {".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"},
       .options = R"({"disableAutomaticTypingAcquisition": true,
                      "tsserver": {"useSyntaxServer": "never"}})"});
  return presets;
}

}  // namespace galley::config
