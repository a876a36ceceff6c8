#include <csignal>

#include "base/text.hpp"
#include "fakes.hpp"
#include "session/session.hpp"

namespace editor_encoding_tests {
namespace {

using namespace fakes;

class EncodingEditor final : public tools::Editor {
 public:
  std::vector<changes::Buffer> unsaved() override { return {}; }
  bool edit(const changes::Buffer& /*buffer*/,
            const std::vector<changes::Hunk>& /*hunks*/) override {
    return false;
  }
  void on_landed(const std::vector<std::string>& /*paths*/) override {}
  std::vector<tools::Diagnostic> diagnostics() override { return {}; }
  std::string encoding(const std::string& path) override {
    NoBlockingScope::check();
    return path.ends_with("/project/known") ? "windows1252" : "utf8";
  }
};

void edit_in_session(const std::string& project) {
  Script script{.replies = {writes("known", "café €\n"), writes("other", "thé\n")}};
  EncodingEditor editor;
  FakeLauncher launcher;
  FakeFrontend user;
  session::Options options{.roots = {project},
                           .overrides = {"sandbox.mode=off", "sandbox.draft=mirror"},
                           .launcher = &launcher};
  options.agent.editor = &editor;
  options.agent.connect = [&](const auto&...) { return std::make_unique<FakeModel>(script); };
  session::Session session(options);
  session.prompt({"go"}, {user, {}});
  std::vector<changes::Decision> decisions;
  for (const changes::Change& change : session.review().changes()) {
    decisions.push_back({change, {changes::Verdict::accept}});
  }
  session.review().decide(decisions);
}

TEST_CASE("the editor's encoding outranks .editorconfig, unless it is only UTF-8") {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const TempFolder folder;
  folder.write("home/project/.editorconfig", "[*]\ncharset = latin1\n");
  folder.write("home/project/known", "caf\xE9\n");
  folder.write("home/project/other", "caf\xE9\n");
  const std::string home = environment_variable("HOME");
  ::setenv("HOME", (folder / "home").c_str(), 1);
  const std::string failure = failure_of([&] { edit_in_session(folder / "home/project"); });
  ::setenv("HOME", home.c_str(), 1);
  CHECK(failure.empty());
  CHECK(folder.read("home/project/known") == "caf\xE9 \x80\n");
  CHECK(folder.read("home/project/other") == "th\xE9\n");
}

}  // namespace
}  // namespace editor_encoding_tests
