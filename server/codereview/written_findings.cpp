#include "codereview/written_findings.hpp"

#include "base/text.hpp"

namespace galley::codereview {
namespace {

constexpr size_t written_finding_limit = 200;

/// Takes `PATH:LINE` or `PATH:LINE-LINE`, with the bullets and emphasis that models add anyway.
std::optional<tools::Finding> finding_at(std::string place) {
  std::erase_if(place, [](char byte) { return byte == '`' || byte == '*'; });
  std::string_view text = trim(place);
  const auto [first, rest] = split_first_word(text);
  const bool is_number = first.ends_with('.') && parse_count(first.substr(0, first.size() - 1));
  if (first == "-" || is_number) text = rest;
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> lines = split(text.substr(colon + 1), '-');
  const auto line = lines.empty() ? std::nullopt : parse_count(lines.front());
  if (!line) return std::nullopt;
  return tools::Finding{.path = std::string(text.substr(0, colon)),
                        .line = *line,
                        .end_line = parse_count(lines.back()).value_or(*line)};
}

std::optional<tools::Finding> finding_in_line(std::string_view line) {
  for (const tools::Severity severity : tools::severities) {
    const std::string marker = fmt::format(": {}:", name_of(severity));
    const size_t at = line.find(marker);
    if (at == std::string_view::npos) continue;
    std::optional<tools::Finding> finding = finding_at(std::string(line.substr(0, at)));
    if (!finding) continue;
    finding->severity = severity;
    finding->explanation = shorten(trim(line.substr(at + marker.size())), 4000);
    return finding;
  }
  return std::nullopt;
}

void record_finding(agent::Agent& agent, const tools::Finding& written, const agent::Turn& turn) {
  const agent::AgentContext& context = agent.context();
  const tools::Finding finding = tools::anchored(written, agent.tools(), turn.stop);
  const sandbox::Jail& jail = context.workspace.jail();
  const frontend::Call call{
      .id = random_id(),
      .tool = "report_finding",
      .card = {tools::Kind::other, fmt::format("Report {}:{}", finding.path, finding.line),
               jail.absolute(jail.resolve(finding.path, sandbox::Intent::read))}};
  turn.frontend.emit(frontend::CallProposed{call});
  const tools::Result result =
      context.conversation.add_call({call.tool, call.card, {.finding = finding}});
  turn.frontend.emit(frontend::CallFinished{call, result});
}

}  // namespace

void record_written_findings(agent::Agent& agent, size_t first_message, const agent::Turn& turn) {
  const std::string answer = agent.context().conversation.read([&](const auto& history) {
    std::string text;
    for (size_t at = first_message; at < history.messages.size(); ++at) {
      const model::Message& message = history.messages[at];
      if (message.role == model::Role::assistant) text += message.text + "\n";
    }
    return text;
  });
  size_t count = 0;
  for (const std::string_view line : split_lines(answer)) {
    const std::optional<tools::Finding> finding = finding_in_line(line);
    if (!finding || ++count > written_finding_limit) continue;
    try {
      record_finding(agent, *finding, turn);
    } catch (const std::runtime_error& failure) {
      turn.frontend.on_notice(
          fmt::format("Not recorded: {} {}", heading_of(*finding), failure.what()));
    }
  }
}

}  // namespace galley::codereview
