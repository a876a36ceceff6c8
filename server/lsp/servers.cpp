#include "lsp/servers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "lsp/closed_paths.hpp"
#include "lsp/problem_file.hpp"
#include "lsp/source_text.hpp"
#include "lsp/worker.hpp"

namespace galley::lsp {
namespace {

using policy::Verdict;

constexpr size_t message_size_limit = 1000;
constexpr size_t hover_size_limit = 20'000;

std::string why_not_started(Verdict verdict) {
  if (verdict == Verdict::refuse)
    return "is off, since it needs a sandbox and leave to run commands";
  return "can run the project's code, so it starts only where commands run unasked, as in draft "
         "mode, or if a rule allows its command";
}

/// Returns those of `problems` that are not among `told`.
std::vector<Problem> without_reported(std::vector<Problem> problems, std::vector<Problem> told) {
  std::erase_if(problems, [&](const Problem& problem) {
    const auto same = std::ranges::find_if(told, [&](const Problem& earlier) {
      return earlier.message == problem.message && earlier.line_text == problem.line_text;
    });
    if (same == told.end()) return false;
    told.erase(same);
    return true;
  });
  return problems;
}

}  // namespace

const Installed* Servers::Shared::server_for(std::string_view path) const {
  const auto found = std::ranges::find_if(
      installed, [&](const Installed& server) { return server.handles(path); });
  return found != installed.end() ? &*found : nullptr;
}

Verdict Servers::Shared::verdict_for(const Installed& server) const {
  const Verdict verdict = situation ? server.verdict_in(*situation) : Verdict::refuse;
  return verdict == Verdict::ask && approved.contains(server.request().subject) ? Verdict::allow
                                                                                : verdict;
}

bool Servers::Shared::may_read(const std::string& path) const {
  return situation &&
         policy::decide({policy::Act::read, path}, *situation).verdict == Verdict::allow;
}

Servers::Servers(Project& project, const config::LanguageServers& settings) : project_(project) {
  configure(settings);
}

Servers::~Servers() = default;

void Servers::configure(const config::LanguageServers& settings) {
  stop_all();
  shared_.update([&](Shared& shared) {
    shared.installed =
        find_installed(settings, project_.roots(), project_.sandbox().machine() != nullptr);
    shared.wait = settings.wait;
    shared.problems.clear();
  });
}

void Servers::stop_all() {
  // The stopped workers are destroyed only after the lock is released.
  Workers stopped;
  const std::lock_guard lock(mutex_);
  stopped.swap(workers_);
}

bool Servers::is_any_installed() const {
  return shared_.read([](const Shared& shared) { return !shared.installed.empty(); });
}

bool Servers::has_situation() const {
  return shared_.read([](const Shared& shared) { return shared.situation.has_value(); });
}

std::vector<std::string> Servers::describe() const {
  const Shared shared = shared_.get();
  const Workers running = workers();
  std::vector<std::string> lines;
  for (const Installed& server : shared.installed) {
    const std::string& name = server.settings.name;
    const Verdict verdict = shared.verdict_for(server);
    std::string state = running.contains(name) ? running.at(name)->state() : "starts when needed";
    if (verdict != Verdict::allow) state = why_not_started(verdict);
    lines.push_back(fmt::format("{} ({}): {}", name, visible_line(server.program), state));
  }
  return lines;
}

void Servers::permit(const policy::Situation& situation) {
  std::set<std::string> allowed;
  shared_.update([&](Shared& shared) {
    shared.situation = situation;
    for (const Installed& server : shared.installed) {
      if (shared.verdict_for(server) == Verdict::allow) allowed.insert(server.settings.name);
    }
  });
  for (const auto& [name, worker] : workers()) {
    if (allowed.contains(name)) continue;
    store(name, {});
    const std::lock_guard lock(mutex_);
    workers_.erase(name);
  }
}

std::optional<policy::Request> Servers::needed_approval(const std::string& path) const {
  return shared_.read([&](const Shared& shared) {
    const Installed* server = shared.server_for(path);
    const bool asks = server != nullptr && shared.verdict_for(*server) == Verdict::ask;
    return asks ? std::optional(server->request()) : std::nullopt;
  });
}

void Servers::approve(const std::string& path) {
  shared_.update([&](Shared& shared) {
    if (const Installed* server = shared.server_for(path))
      shared.approved.insert(server->request().subject);
  });
}

Servers::Workers Servers::workers() const {
  const std::lock_guard lock(mutex_);
  return workers_;
}

std::shared_ptr<Worker> Servers::worker_for(const Installed& server) {
  const std::string& name = server.settings.name;
  const auto is_wanted = [this, name](const std::string& path) {
    return sandbox::is_within_any(path, project_.roots()) &&
           shared_.read([&](const Shared& shared) {
             const Installed* own = shared.server_for(path);
             return own != nullptr && own->settings.name == name && shared.may_read(path);
           });
  };
  const auto find_closed = [this, finder = ClosedPathFinder(project_, server.settings.readable)](
                               const std::stop_token& stop) mutable {
    return finder.find(shared_.read(&Shared::situation).value_or(policy::Situation()), stop);
  };
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Worker>& worker = workers_[name];
  if (!worker) {
    worker =
        std::make_shared<Worker>(server, project_, is_wanted, find_closed,
                                 [this, name](Problems found) { store(name, std::move(found)); });
  }
  return worker;
}

void Servers::store(const std::string& server, Problems found) {
  for (auto& [path, file] : found) {
    for (Problem& problem : file.problems) {
      const std::string message = project_.sandbox().with_real_paths(problem.message);
      problem.message = shorten(project_.mask(message), message_size_limit);
    }
  }
  shared_.update([&](Shared& shared) {
    std::erase_if(shared.problems, [&](const auto& file) { return file.second.server == server; });
    shared.problems.merge(found);
    save_problems(project_.draft_folder(), shared.problems);
  });
}

void Servers::keep_changes(const DraftState& draft) {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, file] : draft.files) {
    kept_.try_emplace(path, file).first->second.after = file.after;
  }
}

void Servers::check() {
  if (!is_any_installed()) return;
  DraftState draft = project_.draft_state();
  {
    const std::lock_guard lock(mutex_);
    draft.files.insert(kept_.begin(), kept_.end());
  }
  const Shared shared = shared_.get();
  const Workers running = workers();
  for (const Installed& server : shared.installed) {
    const bool is_needed = std::ranges::any_of(draft.files, [&](const auto& file) {
      return (shared.server_for(file.first) == &server || server.takes_settings_from(file.first)) &&
             shared.may_read(file.first);
    });
    if (!is_needed && !running.contains(server.settings.name)) continue;
    const Verdict verdict = shared.verdict_for(server);
    if (verdict == Verdict::allow) worker_for(server)->check(draft);
    if (verdict == Verdict::ask) explain_once(server);
  }
}

void Servers::explain_once(const Installed& server) {
  std::unique_lock lock(mutex_);
  if (!explained_.insert(server.settings.name).second) return;
  lock.unlock();
  project_.tell_user(fmt::format("The language server {} {}.", server.settings.name,
                                 why_not_started(Verdict::ask)));
}

void Servers::wait(const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + shared_.read(&Shared::wait);
  for (const auto& [name, worker] : workers()) {
    worker->wait_for_check(deadline, stop);
  }
}

bool Servers::is_checking() const {
  return std::ranges::any_of(workers(),
                             [](const auto& each) { return each.second->is_checking(); });
}

Problems Servers::problems() const {
  return shared_.read([](const Shared& shared) {
    Problems readable = shared.problems;
    std::erase_if(readable, [&](const auto& file) { return !shared.may_read(file.first); });
    return readable;
  });
}

Problems Servers::take_unreported(const std::string& reader) {
  const std::lock_guard lock(mutex_);
  std::set<std::string> busy;
  for (const auto& [name, worker] : workers_) {
    if (worker->is_checking()) busy.insert(name);
  }
  if (busy.empty()) kept_.clear();
  Problems& told = told_[reader];
  const Problems current = problems();
  // An error that has gone is reported again if it comes back.
  std::erase_if(told, [&](const auto& file) {
    return !busy.contains(file.second.server) && !current.contains(file.first);
  });
  Problems unreported;
  for (const auto& [path, file] : current) {
    if (busy.contains(file.server)) continue;
    std::vector<Problem> fresh =
        without_reported(file.problems, std::exchange(told[path], file).problems);
    if (!fresh.empty()) unreported[path] = FileProblems{file.server, file.blob, std::move(fresh)};
  }
  return unreported;
}

void Servers::ask(const Query& query, const std::function<void(Answer)>& reply) {
  const Shared shared = shared_.get();
  const Installed* server = shared.server_for(query.path);
  if (server == nullptr)
    return reply({.failure = "No language server is installed for that file."});
  if (const Verdict verdict = shared.verdict_for(*server); verdict != Verdict::allow)
    return reply(
        {.failure = fmt::format("{} {}.", server->settings.name, why_not_started(verdict))});
  if (!shared.may_read(query.path))
    return reply({.failure = "The user's rules keep that file from language servers."});
  worker_for(*server)->ask(query, [&project = project_, reply](Answer answer) {
    answer.text =
        shorten(project.mask(project.sandbox().with_real_paths(answer.text)), hover_size_limit);
    reply(std::move(answer));
  });
}

}  // namespace galley::lsp
