#include "session/session.hpp"

#include <csignal>
#include <future>

#include "fakes.hpp"
#include "session/stored/stored_review.hpp"
#include "session/turn.hpp"

namespace session_tests {
namespace {

using namespace fakes;
using frontend::Choice;
using policy::Mode;

/// A session on a mirror of a temporary project, with a home folder of its own.
class SessionTest {
 public:
  SessionTest() {
    // As in `main`. The review server may answer a client that has gone.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    folder.write("home/project/old", "old\n");
    ::setenv("HOME", (folder / "home").c_str(), 1);
    options.agent.connect = [this](const auto&...) { return std::make_unique<FakeModel>(script); };
    open.emplace(options);
  }
  ~SessionTest() {
    open.reset();
    ::setenv("HOME", home_.c_str(), 1);
  }
  SessionTest(const SessionTest&) = delete;
  SessionTest& operator=(const SessionTest&) = delete;

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it is empty only while a test reopens it.
  session::Session& session() { return *open; }

  agent::Stop prompt(std::deque<model::Reply> replies, const char* text = "go") {
    script.replies = std::move(replies);
    return session().prompt({text}, {user, stop.get_token()});
  }

  void reopen() {
    options.origin = session::Origin::resume;
    options.source = session().id();
    open.reset();
    open.emplace(options);
  }

  /// Makes each command write this file.
  void commands_write(const std::string& name, const std::function<void()>& then = [] {}) {
    launcher.on_run = [=, this] {
      const std::string draft = "home/.local/state/galley/drafts/" + session().draft_id();
      folder.write(draft + "/mirror/files" + project + "/" + name, "by a command\n");
      then();
    };
  }

  bool has_landed(const std::string& name) const {
    return std::filesystem::exists(project + "/" + name);
  }

  std::string waiting() {
    std::string names;
    for (const changes::Change& change : session().review().changes()) {
      names += (names.empty() ? "" : " ") + change.place.path;
    }
    return names;
  }

  static void decide_all(review::Review& review, const changes::Answer& answer) {
    std::vector<changes::Decision> decisions;
    for (const changes::Change& change : review.changes()) {
      decisions.push_back({change, answer});
    }
    review.decide(decisions);
  }

  TempFolder folder;
  std::string project = folder / "home/project";
  Script script;
  FakeFrontend user;
  FakeLauncher launcher;
  std::stop_source stop;
  session::Options options{.roots = {project},
                           .overrides = {"sandbox.mode=off", "sandbox.draft=mirror"},
                           .launcher = &launcher};
  std::optional<session::Session> open;

 private:
  std::string home_ = sandbox::current_environment()["HOME"];
};

TEST_CASE_FIXTURE(SessionTest,
                  "in ask, an edit waits for the review and lands when it is accepted") {
  CHECK(prompt({writes("new", "text\n")}) == agent::Stop::done);
  CHECK(user.reviews == 1);
  CHECK(waiting() == "new");
  CHECK_FALSE(has_landed("new"));

  review::LocalReview review = session().review();
  decide_all(review, {changes::Verdict::accept});
  CHECK(folder.read("home/project/new") == "text\n");
  prompt({});
  CHECK(mentions(script.last_request, "Create new: accepted"));
}

TEST_CASE_FIXTURE(SessionTest, "a note in the review sends the model back to work") {
  user.on_question = [](const frontend::Question& question) {
    decide_all(std::get<frontend::ReviewQuestion>(question).review,
               {changes::Verdict::reject, "too long"});
    return frontend::Answer{};
  };
  prompt({writes("new", "text\n")});
  CHECK(script.requests == 3);
  CHECK(mentions(script.last_request, "The user's note: too long"));
  CHECK(waiting().empty());
}

TEST_CASE_FIXTURE(SessionTest, "a refused command is not launched, and the model is told why") {
  user.on_question = [](const auto&) { return frontend::Answer{Choice::refuse, "not today"}; };
  prompt({runs("make deploy")});
  CHECK(launcher.commands.empty());
  CHECK(mentions(script.last_request, "and says: not today"));
}

TEST_CASE_FIXTURE(SessionTest, "an approval for the session covers similar commands only") {
  user.on_question = [](const auto&) { return frontend::Answer{Choice::session}; };
  prompt({runs("make test"), runs("make test -j2"), runs("rm -r src")});
  CHECK(launcher.commands.size() == 3);
  CHECK(user.call_questions == 2);
}

TEST_CASE_FIXTURE(SessionTest, "a command approved after a switch to plan does not run") {
  user.on_question = [this](const auto&) {
    session().settings().set_mode(Mode::review);
    return frontend::Answer{Choice::once};
  };
  prompt({runs("make")});
  CHECK(launcher.commands.empty());
  CHECK(mentions(script.last_request, "stricter mode"));
}

TEST_CASE_FIXTURE(SessionTest, "in bypass, a command's changes land unasked") {
  session().settings().set_mode(Mode::bypass);
  commands_write("made");
  prompt({runs("make")});
  CHECK(has_landed("made"));
  CHECK(user.call_questions + user.reviews == 0);
}

TEST_CASE_FIXTURE(SessionTest, "in bypass, a stopped command's changes wait") {
  session().settings().set_mode(Mode::bypass);
  commands_write("half", [this] { stop.request_stop(); });
  CHECK(prompt({runs("make")}) == agent::Stop::cancelled);
  CHECK(waiting() == "half");
  CHECK_FALSE(has_landed("half"));
}

TEST_CASE_FIXTURE(SessionTest, "leaving bypass and coming back during a command lands nothing") {
  session().settings().set_mode(Mode::bypass);
  commands_write("made", [this] {
    session().settings().set_mode(Mode::ask);
    session().settings().set_mode(Mode::bypass);
  });
  prompt({runs("make"), writes("next", "x")});
  CHECK(waiting() == "made next");
  CHECK(mentions(user.notices, "Staying in ask mode"));
}

TEST_CASE_FIXTURE(SessionTest, "another thread reviews during a question and during a command") {
  const auto accept_elsewhere = [this] {
    std::async(std::launch::async, [this] {
      review::LocalReview review = session().review();
      review.sync();
      decide_all(review, {changes::Verdict::accept});
    }).get();
  };
  bool landed_while_asking = false;
  user.on_question = [&](const auto&) {
    accept_elsewhere();
    landed_while_asking = has_landed("first");
    return frontend::Answer{Choice::once};
  };
  bool landed_while_running = true;
  commands_write("second", [&] {
    accept_elsewhere();
    landed_while_running = has_landed("second");
  });
  prompt({writes("first", "x"), runs("make")});
  CHECK(landed_while_asking);
  // The command may not have finished that file, so it waits for the review at the turn's end.
  CHECK_FALSE(landed_while_running);
  CHECK(user.reviews == 1);
}

TEST_CASE_FIXTURE(SessionTest, "an approved plan switches the mode and is carried out") {
  session().settings().set_mode(Mode::plan);
  user.on_question = [](const auto&) { return frontend::Answer{Choice::all}; };
  prompt({writes("early", "x"), says("The plan."), writes("planned", "x")});
  CHECK(session().settings().mode() == Mode::bypass);
  CHECK_FALSE(has_landed("early"));
  CHECK(has_landed("planned"));
}

TEST_CASE_FIXTURE(SessionTest, "a reopened session has its history and draft, but not bypass") {
  prompt({writes("new", "x")}, "the first task");
  session().settings().set_mode(Mode::bypass);
  prompt({}, "/rename Kept");
  reopen();
  CHECK(session().title() == "Kept");
  CHECK(session().settings().mode() == Mode::ask);
  CHECK(waiting() == "new");
  prompt({});
  CHECK(mentions(script.last_request, "the first task"));
}

TEST_CASE_FIXTURE(SessionTest, "a rewind takes back a turn's words and its landed files") {
  session().settings().set_mode(Mode::bypass);
  prompt({writes("one", "x")}, "first task");
  prompt({writes("two", "x")}, "second task");
  CHECK(session().rewind(2, {user}));
  CHECK(has_landed("one"));
  CHECK_FALSE(has_landed("two"));
  prompt({});
  CHECK(mentions(script.last_request, "first task"));
  CHECK_FALSE(mentions(script.last_request, "second task"));
}

TEST_CASE_FIXTURE(SessionTest, "a stored session's review is the same whether or not it is open") {
  prompt({writes("new", "x")});
  store::Database database = store::open();
  const session::SessionRecord record = session::find_session(database, session().id());
  SUBCASE("open") {}
  SUBCASE("closed") {
    open.reset();
  }
  const auto review = session::open_review(record);
  decide_all(*review, {changes::Verdict::accept});
  CHECK(has_landed("new"));
  CHECK(review->undo(false).files == std::vector<sandbox::Place>{{0, "new"}});
  CHECK_FALSE(has_landed("new"));
}

TEST_CASE_FIXTURE(SessionTest, "waiting with the workspace locked throws") {
  workspace::Workspace& workspace =
      session::OpenWorkspace::open(options, session().draft_id())->workspace();
  process::HostLauncher host({});
  const workspace::LockedWorkspace locked = workspace.lock();
  CHECK_THROWS_AS(workspace.lock(), std::logic_error);
  CHECK_THROWS_AS(user.ask(frontend::TrustQuestion{"config.toml"}, {}), std::logic_error);
  CHECK_THROWS_AS(user.on_notice("text"), std::logic_error);
  CHECK_THROWS_AS(host.run({{"true"}, "/"}, {}, {}), std::logic_error);
}

/// Edits the draft itself, with no model and no tools.
class FakeDriver final : public agent::TurnDriver {
 public:
  explicit FakeDriver(workspace::Workspace& workspace) : workspace_(workspace) {}

  void prepare(const agent::Task& /*task*/, const agent::Turn& /*turn*/) override {
    workspace_.prepare();
  }
  agent::TurnResult run(agent::Task task, const agent::Turn& /*turn*/) override {
    workspace_.lock().draft().write_file({0, "driven"}, task.text);
    return {};
  }

 private:
  workspace::Workspace& workspace_;
};

TEST_CASE_FIXTURE(SessionTest,
                  "any driver's turn is stored, gets a checkpoint and ends in a review") {
  const auto shared = session::OpenWorkspace::open(options, session().draft_id());
  conversation::Conversation conversation(shared->workspace().secrets().known());
  const agent::AgentContext context{shared->workspace(), shared->runtime(), session().settings(),
                                    conversation, "other"};
  session::SavedSession saved({.id = "other"}, {}, context);
  FakeDriver driver(shared->workspace());
  CHECK(session::run_turn(driver, context, saved, agent::Task::of({"a task"}), {user}) ==
        agent::Stop::done);
  CHECK(saved.title() == "a task");
  CHECK(conversation.read(&conversation::History::turns).at(0).prompt.checkpoint != 0);
  CHECK(user.reviews == 1);
  CHECK(waiting() == "driven");
}

}  // namespace
}  // namespace session_tests
