#include "codereview/finding_formats.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::codereview {
namespace {

constexpr const char* rule_id = "review";
constexpr const char* base_id = "SRCROOT";

Json artifact_at(const std::string& path, const std::string& top) {
  if (!sandbox::is_within(path, top)) return {{"uri", "file://" + url_encoded(path, "/")}};
  return {{"uri", url_encoded(sandbox::relative_to(path, top), "/")}, {"uriBaseId", base_id}};
}

/// In SARIF, a brace starts a placeholder, and a bracket a link.
Json message_of(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '{' || character == '}') escaped += character;
    if (character == '(' && escaped.ends_with(']')) escaped += ' ';
    escaped += character;
  }
  return {{"text", escaped}};
}

Json result_of(const tools::Finding& finding, const std::string& root, const std::string& top) {
  const Json artifact = artifact_at(
      finding.path.starts_with('/') ? finding.path : sandbox::join(root, finding.path), top);
  const Json region = {{"startLine", finding.line}, {"endLine", finding.end_line}};
  const Json location = {
      {"physicalLocation", {{"artifactLocation", artifact}, {"region", region}}}};
  Json result = {{"ruleId", rule_id},
                 {"level", name_of(finding.severity)},
                 {"message", message_of(finding.explanation)},
                 {"locations", Json::array({location})}};
  if (finding.fix.empty()) return result;
  // A region of whole lines stops short of the last one's ending.
  const Json replacement = {{"deletedRegion", region},
                            {"insertedContent", {{"text", without_ending(finding.fix)}}}};
  const Json change = {{"artifactLocation", artifact},
                       {"replacements", Json::array({replacement})}};
  result["fixes"].push_back({{"artifactChanges", Json::array({change})}});
  return result;
}

}  // namespace

Json encode(const tools::Finding& finding) {
  Json encoded = {{"number", finding.number},
                  {"path", finding.path},
                  {"line", finding.line},
                  {"end_line", finding.end_line},
                  {"severity", name_of(finding.severity)},
                  {"explanation", finding.explanation}};
  if (!finding.fix.empty()) encoded["fix"] = finding.fix;
  return encoded;
}

std::string as_json(const Report& report) {
  Json findings = Json::array();
  for (const tools::Finding& finding : report.findings) {
    findings.push_back(encode(finding));
  }
  return dump_json({{"session", report.session_id},
                    {"root", report.root},
                    {"complete", report.is_complete},
                    {"findings", findings}}) +
         "\n";
}

std::string as_sarif(const Report& report) {
  const auto repository = sandbox::repository_around(report.root);
  const std::string top = repository ? repository->worktree : report.root;
  const Json rule = {{"id", rule_id}, {"shortDescription", message_of("A model's code review")}};
  Json run = {{"results", Json::array()}};
  run["tool"]["driver"] = {
      {"name", "Galley"}, {"version", GALLEY_VERSION}, {"rules", Json::array({rule})}};
  run["originalUriBaseIds"][base_id]["uri"] = "file://" + url_encoded(top, "/") + "/";
  run["invocations"].push_back({{"executionSuccessful", report.is_complete}});
  for (const tools::Finding& finding : report.findings) {
    run["results"].push_back(result_of(finding, report.root, top));
  }
  return dump_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}}) +
         "\n";
}

}  // namespace galley::codereview
