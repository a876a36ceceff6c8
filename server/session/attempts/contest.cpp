#include "session/attempts/contest.hpp"

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "checks/run_text.hpp"
#include "conversation/file_names.hpp"
#include "session/attempts/attempt_frontend.hpp"
#include "session/choices.hpp"

namespace galley::session {
namespace {

size_t checked_count(const ContestRequest& request) {
  const size_t count = request.count.value_or(request.models.size());
  if (count < 2 || count > attempt_limit) throw Error("Ask for 2 to {} attempts.", attempt_limit);
  if (request.models.size() > count)
    throw Error("--with names {} models, for only {} attempts.", request.models.size(), count);
  if (std::ranges::count(request.models, "") > 0) throw Error("--with needs a name.");
  if (trim(request.task).empty()) throw Error("The attempts need a task.");
  if (bang_command(request.task) || is_built_in_command(request.task))
    throw Error("The attempts need a task for the model, and not one of Galley's commands.");
  return count;
}

void prepare_settings(Session& session) {
  agent::Settings& settings = session.settings();
  settings.require_writable();
  if (policy::is_read_only(settings.mode())) {
    throw Error("Attempts are compared by their changes, and {} mode makes none. Use ask or draft.",
                policy::info_of(settings.mode()).id);
  }
  settings.update([](agent::Settings::Values& values) { values.holds_all_changes = true; });
  if (settings.mode() == policy::Mode::bypass) settings.set_mode(policy::Mode::draft);
}

AttemptEnding attempt_ending_for(agent::Stop stop) {
  if (stop == agent::Stop::cancelled) return AttemptEnding::stopped;
  return stop == agent::Stop::done ? AttemptEnding::done : AttemptEnding::unfinished;
}

std::string last_reply_of(const conversation::History& history) {
  const model::Message& last = history.messages.back();
  return last.role == model::Role::assistant ? std::string(trim(last.text)) : "";
}

void show_ending(const Session& session, const Attempt& attempt, AttemptFrontend& frontend) {
  if (attempt.ending == AttemptEnding::stopped) return frontend.show("Stopped", {});
  if (attempt.ending == AttemptEnding::failed)
    return frontend.show("Failed", {.text = attempt.failure, .failed = true});
  const bool is_done = attempt.ending == AttemptEnding::done;
  frontend.show(is_done ? "Done" : "Ended before it was done",
                {.text = session.conversation().read(last_reply_of), .failed = !is_done});
}

void take_turn(Session& session, const agent::Prompt& prompt, const agent::Turn& turn,
               Attempt& attempt) {
  try {
    attempt.ending = attempt_ending_for(session.prompt(prompt, turn));
  } catch (const std::exception& failure) {
    if (turn.stop.stop_requested()) {
      attempt.ending = AttemptEnding::stopped;
    } else {
      attempt.ending = AttemptEnding::failed;
      attempt.failure = session.conversation().without_secrets(failure.what());
    }
  }
  session.stop_subagents();
}

void check_attempt(Session& session, AttemptFrontend& frontend, const std::stop_token& stop) {
  try {
    review::LocalReview review = session.review();
    if (!checks::are_configured(review)) return;
    session.refresh();
    const checks::Decisions decisions = checks::whole_draft(review);
    if (decisions.empty()) return;
    const checks::Run run = checks::Checker(review, decisions).run(stop);
    frontend.show("Checks", {.text = checks::tally_of(run), .failed = !run.has_passed()});
  } catch (const std::exception& failure) {
    if (!stop.stop_requested()) frontend.show("Checks", {.text = failure.what(), .failed = true});
  }
}

/// It runs on a thread of its own, and so lets no exception out.
void run_attempt(Session& session, const agent::Prompt& prompt, AttemptFrontend& frontend,
                 const std::stop_token& stop, Attempt& attempt) {
  const model::Usage inherited = session.conversation().read(&conversation::History::spent);
  const auto start = std::chrono::steady_clock::now();
  take_turn(session, prompt, {frontend, stop}, attempt);
  const auto elapsed = std::chrono::steady_clock::now() - start - frontend.time_in_questions();
  attempt.duration = std::max(std::chrono::floor<std::chrono::milliseconds>(elapsed),
                              std::chrono::milliseconds(0));
  attempt.spent = session.conversation().read(&conversation::History::spent);
  attempt.spent.add(inherited, -1);
  if (attempt.model == "default" && !frontend.model().empty()) attempt.model = frontend.model();
  try {
    store::Database database = store::open();
    save_attempt(database, attempt);
    show_ending(session, attempt, frontend);
    if (!stop.stop_requested()) check_attempt(session, frontend, stop);
  } catch (const std::exception& failure) {
    attempt.ending = AttemptEnding::failed;
    attempt.failure = failure.what();
  }
}

}  // namespace

Contest::Contest(const ContestRequest& request) {
  const size_t count = checked_count(request);
  const std::string contest = random_id();
  Options options = request.options;
  if (options.origin != Origin::none) options.origin = Origin::fork_with_own_draft;
  options.fills_new_home = true;
  // What an attempt did on a server would stay, even if another were picked.
  options.restores_ssh_servers = false;
  options.agent.subagents_outlast_turns = false;
  try {
    for (size_t index = 0; index < count; ++index) {
      options.model = index < request.models.size() ? request.models[index] : request.options.model;
      add(options, contest, request.task);
      // The attempts share the scratch folder that the first one has made.
      options.roots = first_session().jail().roots();
      options.location = Location::roots;
    }
  } catch (const std::exception&) {
    delete_all();
    throw;
  }
}

Contest::~Contest() {
  try {
    delete_all();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they are listed as cut off.
  }
}

void Contest::add(const Options& options, const std::string& contest, const std::string& task) {
  Session& session = *sessions_.emplace_back(std::make_unique<Session>(options));
  prepare_settings(session);
  const Attempt& attempt = attempts_.emplace_back(
      Attempt{.session_id = session.id(),
              .contest = contest,
              .number = sessions_.size(),
              .model = title_of_choice(*session.config(), session.settings().get().model)});
  session.store_as(
      fmt::format("Attempt {}: {}", attempt.number, conversation::with_file_names(task)));
  save_attempt(database_, attempt);
}

void Contest::delete_all() {
  for (const std::unique_ptr<Session>& session : sessions_) {
    if (session && is_stored(database_, session->id()))
      delete_session(database_, find_session(database_, session->id()), true);
  }
}

std::vector<Attempt> Contest::run(const agent::Prompt& prompt, const agent::Turn& turn) && {
  std::string notice =
      fmt::format("{} attempts are at work, each in its own draft:", attempts_.size());
  for (const Attempt& attempt : attempts_) {
    notice += fmt::format("\n{}. {}", attempt.number, visible_line(attempt.model));
  }
  turn.frontend.on_notice(notice);
  StoppableMutex questions;
  std::vector<std::jthread> threads;
  threads.reserve(sessions_.size());
  for (size_t index = 0; index < sessions_.size(); ++index) {
    threads.emplace_back([&, index] {
      AttemptFrontend frontend(turn.frontend, questions, attempts_[index].number);
      run_attempt(*sessions_[index], prompt, frontend, turn.stop, attempts_[index]);
      // A guest and the background commands end here, before the front end that they may use.
      sessions_[index].reset();
    });
  }
  threads.clear();
  return std::move(attempts_);
}

agent::Stop ending_of(const std::vector<Attempt>& contest, const std::stop_token& stop) {
  if (stop.stop_requested()) return agent::Stop::cancelled;
  const auto count = [&](AttemptEnding ending) {
    return std::ranges::count(contest, ending, &Attempt::ending);
  };
  if (count(AttemptEnding::done) > 0) return agent::Stop::done;
  return count(AttemptEnding::failed) == std::ssize(contest) ? agent::Stop::command_failed
                                                             : agent::Stop::cut_off;
}

}  // namespace galley::session
