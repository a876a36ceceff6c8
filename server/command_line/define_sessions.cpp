#include "base/text.hpp"
#include "command_line/definitions.hpp"
#include "command_line/options.hpp"

namespace galley::command_line {
namespace {

CLI::App* add_session_command(CLI::App& parent, Arguments& arguments, const char* name,
                              const char* description, int (*command)(const cli::SessionOptions&)) {
  return add_command(parent, arguments, name, description,
                     [&arguments, command] { return command(arguments.sessions); });
}

}  // namespace

void define_sessions(CLI::App& program, Arguments& arguments) {
  cli::SessionOptions& options = arguments.sessions;
  CLI::App* list =
      add_session_command(program, arguments, "sessions",
                          "List this folder's sessions, or manage one", cli::list_sessions);
  list->add_flag("--all", options.of_all_folders, "List those of every folder");
  list->add_flag("--json", options.json, "Print JSON lines");
  list->require_subcommand(0, 1);
  CLI::App* rename = add_session_command(*list, arguments, "rename", "Give a session a title",
                                         cli::rename_session);
  rename->add_option("id", options.id, "As galley sessions lists it")->required();
  rename->add_option("title", options.title, "The new title")->required();
  CLI::App* fork = add_session_command(*list, arguments, "fork",
                                       "Copy a session, in the same draft, and print the new id",
                                       cli::fork_session);
  fork->add_option("id", options.id, "Without one, this folder's latest");
  fork->add_flag("--own-draft", options.copies_draft, "Copy the draft too");
  add_session_command(*list, arguments, "export", "Print a session as Markdown",
                      cli::export_session)
      ->add_option("id", options.id, "Without one, this folder's latest");
  CLI::App* remove = add_session_command(*list, arguments, "delete",
                                         "Delete sessions, with their drafts and undo history",
                                         cli::delete_sessions);
  remove->add_option("ids", options.ids, "As galley sessions lists them")->required();
  remove->add_flag("-f,--force", options.without_asking, "Delete them even if changes wait");

  CLI::App* rewind =
      add_session_command(program, arguments, "rewind", "Go back to before a turn, files included",
                          cli::rewind_session);
  rewind->add_option("turn", options.turn, "Its number. Without one, the turns are listed")
      ->check(CLI::Validator(
          [](const std::string& word) {
            return parse_count(word) ? "" : "give its number, which `galley rewind` lists";
          },
          ""));
  add_session_id(*rewind, options.id);
  rewind->add_flag("-y,--yes", options.without_asking, "Do not ask");
}

}  // namespace galley::command_line
