#include "command_line/syntax.hpp"

#include <memory>

namespace galley::command_line {
namespace {

/// Empty for a flag.
std::string value_name(const CLI::Option& option) {
  return option.get_items_expected_max() == 0 ? "" : option.get_type_name();
}

/// Formats the help without the lists of options that exclude each other, which errors explain.
class PlainHelp final : public CLI::Formatter {
 public:
  PlainHelp() {
    column_width(22);
    label("Positionals", "Arguments");
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value = value_name(*option);
    return value.empty() || option->get_positional() ? "" : " " + value;
  }

  /// Galley takes these commands' last words before CLI11 parses, so CLI11 does not know of them.
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = CLI::Formatter::make_usage(app, std::move(name));
    const size_t end = usage.find_last_not_of('\n') + 1;
    if (app->get_name() == "sandbox") usage.insert(end, " -- CMD");
    if (app->get_name() == "guest") usage.insert(end, " [NAME [ARGS] | -- CMD]");
    return usage;
  }
};

}  // namespace

std::shared_ptr<CLI::FormatterBase> help_formatter() {
  return std::make_shared<PlainHelp>();
}

CommandSyntax syntax_of(const CLI::App& app) {
  CommandSyntax syntax{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) {
      names.push_back("-" + name);
    }
    for (const std::string& name : option->get_lnames()) {
      names.push_back("--" + name);
    }
    syntax.options.push_back(
        {names, value_name(*option), option->get_description(), option->get_name(true)});
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    syntax.commands.push_back(syntax_of(*command));
  }
  return syntax;
}

}  // namespace galley::command_line
