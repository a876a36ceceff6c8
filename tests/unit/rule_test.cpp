#include "policy/rule.hpp"

#include "support.hpp"

using namespace galley::policy;

namespace {

Anchors anchors() {
  return {
      {"/w/app", "/w/lib"}, "/home/me", [](const std::string& folder) { return folder != "out"; }};
}

Match denies(const std::string& rule, const Request& request) {
  return match(Rule::parse(Verdict::refuse, rule, ""), request, anchors());
}

bool allows(const std::vector<std::string>& texts, const Request& request) {
  std::vector<Rule> rules;
  rules.reserve(texts.size());
  for (const std::string& text : texts) {
    rules.push_back(Rule::parse(Verdict::allow, text, ""));
  }
  return is_allowed(rules, request, anchors());
}

}  // namespace

TEST_CASE("a rule that could never match says what is wrong with it") {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "names no tool"},
      {"Bash(ls)", "names no tool"},
      {"bash (ls)", "names no tool"},
      {"bash(ls", "does not end in )"},
      {"bash()", "nothing in"},
      {"bash(:*)", "exactly one"},
      {"bash(a && b)", "exactly one"},
      {"bash(git *)", "end it in :*"},
      {"bash(ls > f)", "a redirection"},
      {"bash(ls 2>&1)", "a redirection"},
      {"bash(X=1 make:*)", "assignment"},
      {"bash(ls 'a)", "unclosed"},
      {"file_read(src:*)", "for commands"},
      {"file_read(../x)", "has .."},
      {"web_fetch(https://a.test/x)", ""}};
  for (const auto& fault : faults) {
    CAPTURE(fault.first);
    const std::string message = failure_of([&] { Rule::parse(Verdict::refuse, fault.first, ""); });
    CHECK((!message.empty() && mentions(message, fault.second)));
  }
}

TEST_CASE("a command rule sees a command plainly, possibly or not at all") {
  const std::vector<std::tuple<std::string, std::string, Match>> cases = {
      {"bash(git push:*)", "git push", Match::yes},
      {"bash(git push:*)", "cd a; /bin/git 'push' -f", Match::yes},
      {"bash(git push:*)", "echo $(git push)", Match::yes},
      {"bash(git push:*)", "if true; then git push; fi", Match::yes},
      {"bash(git push:*)", "git -c a=b push", Match::maybe},
      {"bash(git push:*)", "echo \"$(git push)\"", Match::maybe},
      {"bash(git push:*)", "timeout 5 bash -c \"sh -c 'git push'\"", Match::maybe},
      {"bash(git push:*)", "git $verb", Match::maybe},
      {"bash(git push:*)", "git pu{sh,}", Match::maybe},
      {"bash(git push:*)", "git 2>&1 push", Match::yes},
      {"bash(git push:*)", "git &>/dev/null push", Match::yes},
      {"bash(grep:*)", "make | grep x", Match::yes},
      {"bash(cd:*)", "cd src && make", Match::yes},
      {"bash(git push:*)", "git pushy", Match::no},
      {"bash(git push:*)", "echo git push", Match::no},
      {"bash(git push:*)", "git commit -m 'no push'", Match::no},
      {"bash(git push)", "git push origin", Match::no},
      {"bash(rm -rf:*)", "rm -fr a", Match::maybe},
      {"bash(rm -rf:*)", "rm a --recursive -f", Match::maybe},
      {"bash(rm -rf:*)", "rm -f a", Match::no},
      {"bash", "anything", Match::yes}};
  for (const auto& row : cases) {
    CAPTURE(std::get<1>(row));
    CHECK(denies(std::get<0>(row), {Act::execute, std::get<1>(row)}) == std::get<2>(row));
  }
}

TEST_CASE("a rule covers its command behind a cd, and in front of filters") {
  for (const std::string command :
       {"make 2>&1", "make >/dev/null 2>&1", "cd src && make", "cd 'a b'; make", "cd src\nmake",
        "make |& tail", "make | tail -n 20", "make | tail -n +2 | head -5", "make | head -c100",
        "make | wc -l", "make | grep -iE 'error|a.*b' -A3", "make | grep -e a -e -f",
        "make | grep -v -- -f", "make | grep --color=never --max-count=2 a 2>/dev/null"}) {
    CAPTURE(command);
    CHECK(allows({"bash(make:*)"}, {Act::execute, command}));
  }
}

TEST_CASE("a filter that may open a file, and a cd that may leave the roots, need a rule") {
  for (const std::string filter : {"tail file",
                                   "tail -f",
                                   "tail -n 1 file",
                                   "tail -5c 3",
                                   "tail -- -n",
                                   "head -",
                                   "head -n",
                                   "wc --files0-from=-",
                                   "grep",
                                   "grep a file",
                                   "grep -f file",
                                   "grep -if file",
                                   "grep -r a",
                                   "grep -d recurse a",
                                   "grep --file=a",
                                   "grep --rec a",
                                   "grep -e a file",
                                   "grep a -e b",
                                   "grep -- a b",
                                   "grep *",
                                   "grep -e ?",
                                   "grep [ab]",
                                   "grep -A file a",
                                   "./grep a",
                                   "sort"}) {
    CAPTURE(filter);
    CHECK_FALSE(allows({"bash(make:*)"}, {Act::execute, "make | " + filter}));
  }
  for (const std::string command :
       {"grep a", "| grep a", "make || tail", "make; tail", "make |\\\n| tail", "cd src",
        "cd src | wc", "cd && make", "cd - && make", "cd ~ && make", "cd out && make",
        "cd a/.. && make", "cd s* && make", "cd -P a && make", "cd a && cd b && make",
        "make && cd a && make"}) {
    CAPTURE(command);
    CHECK_FALSE(allows({"bash(make:*)"}, {Act::execute, command}));
  }
}

TEST_CASE("paths, hosts and MCP tools match by their own patterns") {
  const std::vector<std::tuple<std::string, Request, bool>> cases = {
      {"file_read(.env)", {Act::read, "/w/lib/a/.env"}, true},
      {"file_read(.env)", {Act::read, "/w/app/.envrc"}, false},
      {"file_read(./.env)", {Act::read, "/w/app/a/.env"}, false},
      {"file_read(*.pem)", {Act::search, "/w/app/a/b.pem"}, true},
      {"file_read(keys/)", {Act::list, "/w/app/a/keys/b"}, true},
      {"file_read(src/*.c)", {Act::read, "/w/app/src/a/b.c"}, false},
      {"file_read(src/**/*.c)", {Act::read, "/w/app/src/a/b.c"}, true},
      {"file_read(/w/lib)", {Act::read, "/w/lib/a"}, true},
      {"file_read(/w/lib)", {Act::read, "/w/library/a"}, false},
      {"file_read(~/a)", {Act::read, "/home/me/a/b"}, true},
      {"file_read(~/a)", {Act::read, "/home/me/b/a"}, false},
      {"file_read(a)", {Act::write, "/w/app/a"}, true},
      {"file_edit(a)", {Act::read, "/w/app/a"}, false},
      {"web_fetch(*.a.test)", {Act::fetch, "b.a.test:443"}, true},
      {"web_fetch(a.test)", {Act::fetch, "b.a.test:443"}, false},
      {"mcp(db)", {Act::call_mcp, "db:query"}, true},
      {"mcp(db:drop_*)", {Act::call_mcp, "db:query"}, false}};
  for (const auto& row : cases) {
    CAPTURE(std::get<0>(row));
    CAPTURE(std::get<1>(row).subject);
    CHECK((denies(std::get<0>(row), std::get<1>(row)) == Match::yes) == std::get<2>(row));
  }
  CHECK_FALSE(allows({"file_read(a)"}, {Act::write, "/w/app/a"}));
}

TEST_CASE("a suggested rule allows the request that it was made from") {
  const std::vector<std::pair<Request, std::vector<std::string>>> cases = {
      {{Act::execute, "make -j2 && make test"}, {"bash(make:*)"}},
      {{Act::execute, "git commit -m x | wc"}, {"bash(git commit:*)"}},
      {{Act::execute, "cd src && make 2>&1 | tail -5 | sort"}, {"bash(make:*)", "bash(sort:*)"}},
      {{Act::execute, "make | tail log"}, {"bash(make:*)", "bash(tail:*)"}},
      {{Act::execute, "git -C a status"}, {"bash(git -C a status)"}},
      {{Act::execute, "npm run lint -- a"}, {"bash(npm run lint:*)"}},
      {{Act::execute, "python3 -m unittest -v"}, {"bash(python3 -m unittest:*)"}},
      {{Act::execute, "python3 -c 'print(1)'"}, {"bash(python3 -c 'print(1)')"}},
      {{Act::execute, "rm -r *.o"}, {"bash(rm -r '*.o')"}},
      {{Act::execute, "rm -m a b"}, {"bash(rm -m a b)"}},
      {{Act::execute, "env make"}, {"bash(env make)"}},
      {{Act::execute, "make > log"}, {}},
      {{Act::write, "/w/app/[id].js"}, {"file_edit(./\\[id].js)"}},
      {{Act::write, "/w/lib/a"}, {"file_edit(/w/lib/a)"}},
      {{Act::fetch, "a.test:443"}, {"web_fetch(a.test)"}},
      {{Act::call_mcp, "db:query"}, {"mcp(db:query)"}}};
  for (const auto& row : cases) {
    CAPTURE(row.first.subject);
    CHECK(suggest_rules({}, row.first, anchors()) == row.second);
    CHECK(allows(row.second, row.first) == !row.second.empty());
  }
}

TEST_CASE("the rule for a name that ends in white space allows that file, and no other") {
  for (const std::string path : {"/w/app/a ", "/w/app/a\t", "/w/app/a\n"}) {
    const std::vector<std::string> suggested = suggest_rules({}, {Act::write, path}, anchors());
    CHECK(allows(suggested, {Act::write, path}));
    CHECK_FALSE(allows(suggested, {Act::write, "/w/app/a"}));
  }
}

TEST_CASE("a path's rule may have any number of **") {
  std::string pattern;
  std::string path = "/w/app";
  for (int count = 0; count < 30; ++count) {
    pattern += "**/a/";
    path += "/a/a";
  }
  CHECK(denies("file_read(" + pattern + "b)", {Act::read, path}) == Match::no);
  CHECK(denies("file_read(" + pattern + "b)", {Act::read, path + "/b"}) == Match::yes);
}
