#include "confinement/seatbelt.hpp"

#include <fmt/core.h>

#include <regex>

#include "support.hpp"

using namespace galley::sandbox;

namespace {

/// Whether a profile's rules on folders allow an operation, if the last that matches wins.
bool profile_allows(const std::string& profile, const std::string& operation,
                    const std::string& path) {
  static const std::regex rule(
      R"re(\((allow|deny) ([a-z* -]+) \(subpath "((?:[^"\\]|\\.)*)"\)\))re");
  bool is_allowed = false;
  for (std::sregex_iterator at(profile.begin(), profile.end(), rule), end; at != end; ++at) {
    const std::string folder = std::regex_replace(at->str(3), std::regex(R"(\\(.))"), "$1");
    const bool covers = folder == "/" || (path + "/").starts_with(folder + "/");
    if (covers && mentions(at->str(2), operation)) is_allowed = at->str(1) == "allow";
  }
  return is_allowed;
}

/// All of a command's way on macOS, up to a stand-in for sandbox-exec that keeps the profile.
struct MacSession {
  MacSession() {
    folder.write(project_name + "/f", "real\n");
    folder.write(project_name + "/.git/HEAD", "ref: refs/heads/main\n");
    folder.write(project_name + "/.git/hooks/x", "");
    folder.write("state/temp/.keep", "");
    folder.write("T/other-program", "");
    folder.write("shared/.keep", "");
    folder.write("sandbox-exec",
                 fmt::format("#!/bin/sh\nprintf %s \"$2\" > {}\nshift 3\nexec \"$@\"\n",
                             folder / "profile"));
    std::filesystem::permissions(folder / "sandbox-exec", std::filesystem::perms::owner_all);
    draft = open_mirror_draft({.storage = folder / "state", .layers = {{project}}});
    draft->prepare({});
    loopback.set_open_ports({4567});
  }

  std::string run(Access access, const std::string& script, Openness network = Openness::closed) {
    const Policy policy{.user = {.home = folder / "home"},
                        .roots = {project},
                        .hidden = {folder / "home/.ssh", folder / "state"},
                        .temp = folder / "state/temp",
                        .rules = {.network = network, .reach = reach},
                        .confiner = Confiner::seatbelt};
    const HostView view = view_of_host(*draft, policy, access);
    const Command command{
        .arguments = {"/bin/sh", "-c", script}, .folder = draft->view_path(0), .access = access};
    const Outcome outcome =
        launch_with_seatbelt({folder / "sandbox-exec", {folder / "T"}},
                             {*draft, policy, view, loopback, true, [](int, const auto&) {}},
                             command, [](std::string_view) {}, {});
    REQUIRE(outcome.status == 0);
    return folder.read("profile");
  }

  TempFolder folder;
  std::string project_name = R"x(home/a"))(allow default)\ é)x";
  std::string project = folder / project_name;
  std::unique_ptr<DraftBackend> draft;
  SharedLoopback loopback;
  Reach reach;
};

}  // namespace

TEST_CASE_FIXTURE(MacSession, "Seatbelt lets a command write only the copy and its temp folder") {
  const std::string profile = run(Access::read_write, "echo drafted > f");
  const std::string copy = draft->view_path(0);
  CHECK(draft->view(0).open_file("f").read() == "drafted\n");
  CHECK(folder.read(project_name + "/f") == "real\n");
  CHECK(profile.starts_with("(version 1)\n(deny default)\n"));
  CHECK(mentions(profile, R"x(a\"))(allow default)\\ é"))x"));

  for (const std::string& path : {copy + "/f", folder / "state/temp/x"}) {
    CHECK(profile_allows(profile, "file-write*", path));
  }
  for (const std::string& path : {copy + "/.git/hooks/x", copy + "2"}) {
    CHECK(profile_allows(profile, "file-read*", path));
    CHECK_FALSE(profile_allows(profile, "file-write*", path));
  }
  for (const std::string& path :
       {project + "/f", folder / "home/x", folder / "home/.ssh/key", folder / "state/galley.db"}) {
    CHECK_FALSE(profile_allows(profile, "file-read*", path));
    CHECK_FALSE(profile_allows(profile, "file-write*", path));
  }
}

TEST_CASE_FIXTURE(MacSession, "Seatbelt follows the command's access") {
  const std::string copy = draft->view_path(0);
  CHECK_FALSE(profile_allows(run(Access::read_only, ":"), "file-write*", copy + "/f"));
  const std::string writing = run(Access::read_write, ":");
  CHECK(profile_allows(writing, "file-write*", copy + "/.git/HEAD"));
  CHECK_FALSE(profile_allows(writing, "file-write*", copy + "/.git/hooks/x"));
}

TEST_CASE_FIXTURE(MacSession, "Seatbelt's network leads only to the proxy, unless it is open") {
  const std::string closed = run(Access::read_write, ":");
  const size_t first = closed.find("(remote ");
  CHECK(closed.substr(first) == "(remote ip \"localhost:4567\"))\n");
  CHECK_FALSE(mentions(closed, "mDNSResponder"));
  CHECK(mentions(closed, "(allow network-bind (local ip \"*:*\"))"));
  const std::string open = run(Access::read_write, ":", Openness::open);
  CHECK(mentions(open, "(remote ip \"*:*\")"));
  CHECK(mentions(open, "mDNSResponder"));
}

TEST_CASE_FIXTURE(MacSession, "Seatbelt allows trustd once there is a host to talk to") {
  const std::string closed = run(Access::read_write, ":");
  CHECK_FALSE(mentions(closed, "trustd"));
  CHECK(mentions(closed, "configd"));
  CHECK(mentions(run(Access::read_write, ":", Openness::public_web), "trustd.agent"));
  reach.hosts = {HostPattern::parse("example.invalid")};
  CHECK(mentions(run(Access::read_write, ":"), "trustd.agent"));
}

TEST_CASE_FIXTURE(MacSession, "Seatbelt shows the system and its toolchains, and no one's data") {
  const std::string profile = run(Access::read_write, ":", Openness::open);
  for (const char* path :
       {"/usr/lib/dyld", "/System/Volumes/Preboot/Cryptexes/OS/System/Library/dyld/cache",
        "/Applications/Xcode.app/Contents/Developer", "/Library/Developer/CommandLineTools/usr",
        "/Library/Java/JavaVirtualMachines", "/opt/homebrew/Cellar", "/private/etc/ssl/cert.pem"}) {
    CHECK_MESSAGE(profile_allows(profile, "file-read*", path), path);
  }
  for (const std::string& path : std::vector<std::string>{
           folder / "home/Library/Messages/chat.db", folder / "T/other-program",
           "/System/Volumes/Data/Users/me", "/Library/Keychains/System.keychain", "/Volumes/disk",
           "/private/var/folders/xx", "/opt/homebrew/var/postgresql"}) {
    CHECK_FALSE_MESSAGE(profile_allows(profile, "file-read*", path), path);
  }
  for (const char* service : {"SecurityServer", "securityd", "cfprefsd", "launchservicesd"}) {
    CHECK_FALSE(mentions(profile, service));
  }
}

TEST_CASE_FIXTURE(MacSession, "Seatbelt reaches Unix sockets only in private folders") {
  reach.writable = {folder / "shared"};
  const std::string profile = run(Access::read_write, ":");
  CHECK(profile_allows(profile, "network-outbound", draft->view_path(0) + "/s"));
  CHECK(profile_allows(profile, "network-outbound", folder / "state/temp/s"));
  CHECK(profile_allows(profile, "file-write*", folder / "shared/s"));
  CHECK_FALSE(profile_allows(profile, "network-outbound", folder / "shared/s"));
  CHECK_FALSE(profile_allows(profile, "network-outbound", "/private/tmp/agent"));
}

TEST_CASE_FIXTURE(MacSession, "Seatbelt leads macOS's temp folder and Java's sockets inside") {
  std::filesystem::create_directory_symlink(folder / "gone", folder / "T/galley-temp-ended");
  run(Access::read_write,
      fmt::format(R"(echo "$JAVA_TOOL_OPTIONS" > {}/"$DIRHELPER_USER_DIR_SUFFIX"/x)",
                  folder / "T"));
  CHECK(mentions(folder.read("state/temp/x"), "-Djava.net.preferIPv4Stack=true"));
  CHECK_FALSE(std::filesystem::is_symlink(folder / "T/galley-temp-ended"));
  CHECK(std::filesystem::exists(folder / "T/other-program"));
}
