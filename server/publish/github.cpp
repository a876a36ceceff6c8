#include "publish/github.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::publish {
namespace {

constexpr size_t page_size = 100;

bool is_plain_name(const std::string& name) {
  return !name.empty() && url_encoded(name) == name && name.find('~') == std::string::npos;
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
  Strings parts = split(address, '/');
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
    // A proxy or a network's login page may have answered in GitHub's place.
    throw PassingFailure("GitHub's answer cannot be read: {}", failure.what());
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
  const Json body = parse_or_null(answer);
  std::string causes;
  for (const Json& error : list_in(body, "errors")) {
    const std::string message = text_in(error, "message");
    if (!message.empty()) causes += "\n" + message;
  }
  return causes;
}

/// `gh` ends its message with GitHub's status, as in "Not Found (HTTP 404)", if there was one.
bool may_pass(const process::ProgramResult& failure) {
  constexpr int not_logged_in_status = 4;
  constexpr std::string_view marker = "HTTP ";
  if (lower_case(failure.errors).find("rate limit") != std::string::npos) return true;
  const size_t at = failure.errors.rfind(marker);
  const auto status = at == std::string::npos
                          ? std::nullopt
                          : parse_count(failure.errors.substr(at + marker.size(), 3));
  if (status) return *status >= 500 || *status == 408 || *status == 429;
  // The GraphQL API refuses with the status 200.
  return failure.status != not_logged_in_status && causes_in(failure.output).empty();
}

process::ProgramResult run_gh(const Programs& programs, Strings words) {
  try {
    return programs.run(std::move(words));
  } catch (const Error& time_out) {
    throw PassingFailure("{}", time_out.what());
  }
}

}  // namespace

std::optional<Project> project_at(const Strings& addresses, const Programs& programs) {
  std::vector<Project> others;
  for (const std::string& address : addresses) {
    auto project = parse_address(address);
    if (!project) continue;
    if (project->host == "github.com" || project->host == environment_variable("GH_HOST"))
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
                     project.name, url_encoded(publication.base, "/"),
                     url_encoded(publication.branch, "/"));
}

Strings GitHub::allowed_merge_methods() const {
  return read_answer(call("GET", endpoint(""), {}), [](const Json& repository) {
    Strings methods;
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
                         const Strings& fields) const {
  Strings words = {"gh", "api", "--hostname=" + project_.host, "--method", method, endpoint};
  words.insert(words.end(), fields.begin(), fields.end());
  process::ProgramResult result = run_gh(programs_, std::move(words));
  if (result.status == 0) return std::move(result.output);
  const std::string message = result.error_text() + causes_in(result.output);
  if (may_pass(result)) throw PassingFailure("{}", message);
  throw Error("{}", message);
}

std::optional<PullRequest> GitHub::find(const std::string& branch) const {
  const Strings query = {"-f", fmt::format("head={}:{}", project_.owner, branch), "-f",
                         "state=all"};
  return read_answer(call("GET", endpoint("/pulls"), query), [](const Json& list) {
    return list.empty() ? std::nullopt : std::optional(to_pull_request(list.at(0)));
  });
}

PullRequest GitHub::open_draft(const Publication& publication, const std::string& body) const {
  const Strings fields = {"-f", "title=" + publication.title,
                          "-f", "head=" + publication.branch,
                          "-f", "base=" + publication.base,
                          "-f", "body=" + body,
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

/// Only the GraphQL API can do this.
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
