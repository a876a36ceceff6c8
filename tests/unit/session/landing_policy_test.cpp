#include "policy/policy.hpp"
#include "support.hpp"

namespace landing_policy_tests {
namespace {

using namespace galley::policy;
using galley::sandbox::Time;

constexpr Time earlier(std::chrono::seconds(1));
constexpr Time start(std::chrono::seconds(2));
constexpr Time later(std::chrono::seconds(3));

LandingSituation in_bypass() {
  return {.mode = Mode::bypass, .automatic_since = start};
}

TEST_CASE("a change lands unasked only where the user chose that and it has taken effect") {
  const Categories automatic{.filesystem = Permission::automatic};
  CHECK(may_land_unasked({}, in_bypass()));
  CHECK(may_land_unasked({}, {Mode::ask, automatic, start}));
  CHECK_FALSE(may_land_unasked({}, {.mode = Mode::bypass}));
  CHECK_FALSE(may_land_unasked({}, {.mode = Mode::ask, .automatic_since = start}));
  CHECK_FALSE(may_land_unasked({}, {Mode::plan, automatic, start}));
  CHECK_FALSE(may_land_unasked({}, {Mode::review, automatic, start}));
}

TEST_CASE("what is protected, conflicting or incomplete never lands unasked") {
  for (const auto fact : {&LandingCandidate::is_protected, &LandingCandidate::has_conflict,
                          &LandingCandidate::is_incomplete}) {
    LandingCandidate change;
    change.*fact = true;
    CHECK_FALSE(may_land_unasked(change, in_bypass()));
  }
}

TEST_CASE("nothing lands unasked after a stop, or while a command runs") {
  for (const auto fact : {&LandingSituation::was_stopped, &LandingSituation::is_command_running}) {
    LandingSituation situation = in_bypass();
    situation.*fact = true;
    CHECK_FALSE(may_land_unasked({}, situation));
  }
}

TEST_CASE("ignored output lands only if it was made since landing became automatic") {
  CHECK(may_land_unasked({.created = later}, in_bypass()));
  CHECK_FALSE(may_land_unasked({.created = earlier}, in_bypass()));
}

TEST_CASE("only edits, git and unsandboxed commands need the draft alone") {
  CHECK(needs_draft_alone({Act::write, "/project/f"}, Mode::ask));
  const auto is_alone = [](const char* command, Mode mode) {
    return needs_draft_alone({Act::execute, command}, mode);
  };
  CHECK(is_alone("git commit -am fix", Mode::ask));
  CHECK(is_alone("make && git commit -am fix", Mode::bypass));
  CHECK_FALSE(is_alone("git log | head", Mode::plan));
  CHECK_FALSE(is_alone("make", Mode::bypass));
  CHECK(needs_draft_alone({Act::execute, "ls", {{ExtraAccess::Kind::no_sandbox}}}, Mode::ask));
}

}  // namespace
}  // namespace landing_policy_tests
