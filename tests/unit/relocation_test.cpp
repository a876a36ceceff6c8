#include "confinement/relocation.hpp"

#include "support.hpp"

using namespace galley::sandbox;

TEST_CASE("a folder's path is translated wherever it starts a path") {
  const Relocation relocation("/m", {"/app", "/w/my lib"});
  const auto translated = [&](std::string_view text) { return relocation.into_mirror(text); };
  CHECK(translated("/app") == "/m/app");
  CHECK(translated("cd /app&&cc -I/app/x >'/app/o' --p=/app") ==
        "cd /m/app&&cc -I/m/app/x >'/m/app/o' --p=/m/app");
  CHECK(translated("ls \"/w/my lib\" file:///app") == "ls \"/m/w/my lib\" file:///m/app");
  for (const char* other : {"/apple", "/app.old", "src/app", "./app", "~/app", "/x/app",
                            "localhost:3000/app", "\"$URL\"/app", "${X}/app", "$(pwd)/app"}) {
    CHECK(translated(other) == other);
  }
}

TEST_CASE("a prefix that a shell would split is kept out of scripts") {
  const Command command =
      Relocation("/my state", {"/app"})
          .into_mirror(Command{.arguments = {"rm -r /app/x"}, .folder = "/app"});
  CHECK(command.arguments.front() == "rm -r /app/x");
  CHECK(command.folder == "/my state/app");
}

TEST_CASE("output gets real paths however it is cut") {
  const std::string output = "/s/m/app/a.c:1 /s/ /s/s/m/app /s/m2/x /s/m";
  for (size_t size = 1; size <= output.size(); ++size) {
    std::string seen;
    const OutputSink sink = [&](std::string_view chunk) { seen += chunk; };
    RealPathFilter filter(Relocation("/s/m", {"/app"}), sink);
    for (size_t at = 0; at < output.size(); at += size) {
      filter.write(output.substr(at, size));
    }
    filter.finish();
    CHECK(seen == "/app/a.c:1 /s/ /s/app /s/m2/x /s/m");
  }
}
