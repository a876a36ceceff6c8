#include "publish/github.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::publish {
namespace {

constexpr size_t page_size = 100;

bool is_unreserved(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '-' || byte == '_' ||
         byte == '.';
}

bool is_plain_name(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, is_unreserved);
}

std::string escape_for_url(std::string_view path) {
  std::string escaped;
  for (const char byte : path) {
    const bool stays = is_unreserved(byte) || byte == '/';
    escaped +=
        stays ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<std::uint8_t>(byte));
  }
  return escaped;
}

/// Takes `scheme://user@host:port/owner/name.git` and `user@host:owner/name.git`.
std::optional<Project> parse_address(std::string address) {
  const size_t scheme = address.find("://");
  if (scheme != std::string::npos) {
    address.erase(0, scheme + 3);
  } else if (const size_t colon = address.find(':'); colon != std::string::npos) {
    address[colon] = '/';
  } else {
    return std::nullopt;
  }
  Words parts = split(address, '/');
  std::erase(parts, "");
  if (parts.size() != 3) return std::nullopt;
  const std::string server = parts[0].substr(parts[0].rfind('@') + 1);
  Project project{server.substr(0, server.find(':')), parts[1], parts[2]};
  if (project.name.ends_with(".git")) project.name.resize(project.name.size() - 4);
  if (project.host == "ssh.github.com" || project.host == "www.github.com")
    project.host = "github.com";
  if (!is_plain_name(project.host) || !is_plain_name(project.owner) || !is_plain_name(project.name))
    return std::nullopt;
  return project;
}

bool has_gh_login(const std::string& host, const Programs& programs) {
  if (!programs.has("gh")) return false;
  const process::ProgramResult result =
      programs.run({"gh", "config", "get", "--host=" + host, "user"});
  return result.status == 0 && !trim(result.output).empty();
}

template <typename Reader>
auto read_answer(const std::string& answer, const Reader& reader) {
  try {
    return reader(parse_json(answer));
  } catch (const std::exception& failure) {
    throw Error("GitHub's answer cannot be read: {}", failure.what());
  }
}

PullRequest to_pull_request(const Json& object) {
  return {.number = object.at("number").get<std::int64_t>(),
          .node_id = text_in(object, "node_id"),
          .url = text_in(object, "html_url"),
          .head_commit = text_in(object.at("head"), "sha"),
          .is_open = text_in(object, "state") == "open",
          .is_draft = object.value("draft", false),
          .is_merged = !text_in(object, "merged_at").empty(),
          .merge_state = text_in(object, "mergeable_state")};
}

Check from_check_run(const Json& run) {
  Check check{.name = text_in(run, "name"), .url = text_in(run, "html_url")};
  if (text_in(run, "status") != "completed") return check;
  const std::string result = text_in(run, "conclusion");
  const bool has_passed = result == "success" || result == "neutral" || result == "skipped";
  check.state = has_passed ? Check::State::passed : Check::State::failed;
  return check;
}

Check from_commit_status(const Json& status) {
  Check check{.name = text_in(status, "context"), .url = text_in(status, "target_url")};
  const std::string state = text_in(status, "state");
  if (state != "pending")
    check.state = state == "success" ? Check::State::passed : Check::State::failed;
  return check;
}

/// A commit's checks come from two lists, an older and a newer.
struct CheckList {
  const char* endpoint;
  const char* key;
  Check (*read)(const Json&);
};

constexpr std::array<CheckList, 2> check_lists = {
    {{"check-runs", "check_runs", from_check_run}, {"status", "statuses", from_commit_status}}};

/// `gh` prints only "Validation Failed", and the cause is in the body.
std::string causes_in(const std::string& answer) {
  const Json body = Json::parse(answer, nullptr, false);
  std::string causes;
  if (!body.is_object()) return causes;
  for (const Json& error : body.value("errors", Json::array())) {
    const std::string message = text_in(error, "message");
    if (!message.empty()) causes += "\n" + message;
  }
  return causes;
}

}  // namespace

std::optional<Project> project_at(const Words& addresses, const Programs& programs) {
  std::vector<Project> others;
  for (const std::string& address : addresses) {
    auto project = parse_address(address);
    if (!project) continue;
    if (project->host == "github.com" || project->host == programs.variable("GH_HOST"))
      return project;
    others.push_back(*project);
  }
  for (const Project& project : others) {
    if (has_gh_login(project.host, programs)) return project;
  }
  return std::nullopt;
}

std::string link_to_compare(const Project& project, const Publication& publication) {
  return fmt::format("https://{}/{}/{}/compare/{}...{}?expand=1", project.host, project.owner,
                     project.name, escape_for_url(publication.base), publication.branch);
}

GitHub::GitHub(const Programs& programs, Project project)
    : programs_(programs), project_(std::move(project)) {}

Words GitHub::merge_methods() const {
  return read_answer(call("GET", endpoint(""), {}), [](const Json& repository) {
    Words methods;
    if (repository.value("allow_merge_commit", true)) methods.emplace_back("merge");
    if (repository.value("allow_squash_merge", true)) methods.emplace_back("squash");
    if (repository.value("allow_rebase_merge", true)) methods.emplace_back("rebase");
    return methods;
  });
}

std::string GitHub::endpoint(std::string_view rest) const {
  return fmt::format("repos/{}/{}{}", project_.owner, project_.name, rest);
}

/// A field given with `-f` is always text. With `-F`, one that starts with @ would name a file.
std::string GitHub::call(const char* method, const std::string& endpoint,
                         const Words& fields) const {
  Words words = {"gh", "api", "--hostname=" + project_.host, "--method", method, endpoint};
  words.insert(words.end(), fields.begin(), fields.end());
  process::ProgramResult result = programs_.run(std::move(words));
  if (result.status != 0) throw Error("{}{}", result.error_text(), causes_in(result.output));
  return std::move(result.output);
}

std::optional<PullRequest> GitHub::find(const std::string& branch) const {
  const Words query = {"-f", fmt::format("head={}:{}", project_.owner, branch), "-f", "state=all"};
  return read_answer(call("GET", endpoint("/pulls"), query), [](const Json& list) {
    return list.empty() ? std::nullopt : std::optional(to_pull_request(list.at(0)));
  });
}

PullRequest GitHub::open_draft(const Publication& publication) const {
  const Words fields = {"-f", "title=" + publication.title,
                        "-f", "head=" + publication.branch,
                        "-f", "base=" + publication.base,
                        "-f", "body=Changes that were accepted in a Galley session.",
                        "-F", "draft=true"};
  return read_answer(call("POST", endpoint("/pulls"), fields), to_pull_request);
}

PullRequest GitHub::refresh(const PullRequest& request) const {
  return read_answer(call("GET", endpoint(fmt::format("/pulls/{}", request.number)), {}),
                     to_pull_request);
}

std::vector<Check> GitHub::checks_of(const std::string& commit) const {
  std::vector<Check> checks;
  for (const CheckList& list : check_lists) {
    const auto add_page = [&](const Json& answer) {
      std::ranges::transform(answer.at(list.key), std::back_inserter(checks), list.read);
      return answer.at(list.key).size();
    };
    for (size_t page = 1, count = page_size; count == page_size; ++page) {
      const std::string path =
          fmt::format("/commits/{}/{}?per_page={}&page={}", commit, list.endpoint, page_size, page);
      count = read_answer(call("GET", endpoint(path), {}), add_page);
    }
  }
  return checks;
}

/// The REST API has no way to do it.
void GitHub::mark_ready(const PullRequest& request) const {
  call("POST", "graphql",
       {"-f", "id=" + request.node_id, "-f",
        "query=mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) "
        "{ pullRequest { isDraft } } }"});
}

void GitHub::merge(const PullRequest& request, const std::string& method) const {
  call("PUT", endpoint(fmt::format("/pulls/{}/merge", request.number)),
       {"-f", "sha=" + request.head_commit, "-f", "merge_method=" + method});
}

}  // namespace galley::publish
