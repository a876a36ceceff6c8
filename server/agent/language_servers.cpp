#include "agent/language_servers.hpp"

#include "base/text.hpp"

namespace galley::agent {
namespace {

constexpr size_t listed_errors_limit = 20;
constexpr size_t listed_error_size = 400;

std::string list_errors(const lsp::Problems& problems, const sandbox::PathNames& paths) {
  const std::string root = paths.roots().front() + "/";
  std::string text;
  size_t count = 0;
  for (const auto& [path, file] : problems) {
    const std::string name = path.starts_with(root) ? path.substr(root.size()) : path;
    for (const lsp::Problem& problem : file.problems) {
      if (++count > listed_errors_limit) continue;
      text += fmt::format("\n{}:{}: {} [{}]", visible_line(name), problem.range.start.line + 1,
                          shorten(problem.one_line(), listed_error_size), file.server);
    }
  }
  if (count > listed_errors_limit)
    text += fmt::format("\nand {} more", count - listed_errors_limit);
  return text;
}

}  // namespace

lsp::Servers& language_servers(const AgentContext& context) {
  lsp::Servers& servers = context.runtime.languages();
  // A side chat has settings of its own, which must not stop the servers of the session at work.
  if (servers.is_any_installed() && (!context.is_visitor || !servers.has_situation()))
    servers.permit(context.situation(context.settings.get().effective_mode()));
  return servers;
}

void wait_for_language_servers(const AgentContext& context, const std::stop_token& stop) {
  lsp::Servers& servers = language_servers(context);
  servers.check();
  servers.wait(stop);
}

std::string take_new_errors(const AgentContext& context) {
  if (context.is_visitor || context.fixed_mode) return "";
  const lsp::Problems unreported =
      language_servers(context).take_unreported(context.session_id + " " + context.subagent_name);
  if (unreported.empty()) return "";
  return "New errors since the user's version:" + list_errors(unreported, context.workspace.jail());
}

void show_errors_outside_changes(const AgentContext& context, frontend::Frontend& frontend) {
  lsp::Problems problems = context.runtime.languages().problems();
  std::erase_if(problems, [](const auto& file) { return !file.second.blob.empty(); });
  if (problems.empty()) return;
  frontend.on_notice("The changes cause new errors in other files:" +
                     list_errors(problems, context.workspace.jail()));
}

}  // namespace galley::agent
