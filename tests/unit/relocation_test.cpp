#include "confinement/relocation.hpp"

#include "mirror/translation/elf_search_path.hpp"
#include "mirror/translation/rewrite.hpp"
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

TEST_CASE("a prefix that a shell would split is replaced by a link's path") {
  const Relocation relocation("/my state", {"/app"});
  const Command command =
      relocation.into_mirror(Command{.arguments = {"rm -r /app/x"}, .folder = "/app"});
  CHECK(command.arguments.front() == "rm -r " + relocation.plain_prefix() + "/app/x");
  CHECK_FALSE(mentions(relocation.plain_prefix(), " "));
  CHECK(relocation.to_real(command.arguments.front()) == "rm -r /app/x");
  CHECK(command.folder == "/my state/app");
}

TEST_CASE("output gets real paths however it is cut") {
  const std::string output = "/s/m/app/a.c:1 /s/ /s/s/m/app /s/m2/x /s/m";
  const Relocation relocation("/s/m", {"/app"});
  for (size_t size = 1; size <= output.size(); ++size) {
    std::string seen;
    const OutputSink sink = [&](std::string_view chunk) { seen += chunk; };
    RealPathFilter filter(relocation, sink);
    for (size_t at = 0; at < output.size(); at += size) {
      filter.write(output.substr(at, size));
    }
    filter.finish();
    CHECK(seen == "/app/a.c:1 /s/ /s/app /s/m2/x /s/m");
  }
}

TEST_CASE("a file's paths are translated in each spelling, and come back the same") {
  const Relocation relocation("/m", {"/w/my é", "/w/app"});
  for (const std::string path : {"/w/app", "/w/app/x", "/w/my é/x", R"(/w/my\ é/x)", "/w/my$ é",
                                 "/w/my%20%C3%A9", R"(/w/my \u00e9)"}) {
    for (const std::string before :
         {"", "#!", "-isystem", "-Wl,-rpath,", "sqlite:///", "$ENV{DESTDIR}", R"(a\n)", " @"}) {
      const std::string translated = relocation.file_into_mirror(before + path, FolderScope::all);
      CHECK(translated == std::string(before).append("/m").append(path));
      CHECK(relocation.to_real(translated) == before + path);
    }
  }
  for (const char* other : {"/w/apple", "/x/w/app", "../w/app", "~/w/app", "/x/-y/w/app"}) {
    CHECK(relocation.file_into_mirror(other, FolderScope::all) == other);
  }
}

TEST_CASE("the prefix is removed however a format has escaped it") {
  const Relocation relocation("/my é😀", {});
  for (const std::string prefix : {"/my é😀", R"(/my\ é😀)", "/my$ é😀", "/my%20%C3%A9%F0%9F%98%80",
                                   R"(/my \u00e9\ud83d\ude00)"}) {
    CHECK(relocation.to_real("=" + prefix + "/app") == "=/app");
  }
  CHECK(relocation.to_real(R"(\/my é😀\/app)") == R"(\/app)");
}

TEST_CASE("a root directly below / is translated only in files that store paths") {
  const Relocation relocation("/m", {"/app"});
  const TempFolder folder;
  folder.write("text", "get('/app/login')\n");
  const auto is_translated = [&](const std::string& name) {
    GeneratedFiles generated(relocation);
    return rewrite_into_mirror(relocation, generated, (folder / name).substr(1),
                               ReadOnlyTree(folder / "").open_file("text"))
        .changes_content();
  };
  CHECK(is_translated("site-packages/app.pth"));
  CHECK(is_translated("build/CMakeCache.txt"));
  CHECK_FALSE(is_translated("node_modules/router/index.js"));
}

TEST_CASE("pieces cover a file, and never cut a path") {
  const TempFolder folder;
  std::string text;
  for (size_t length = 0; length < 900; ++length) {
    text += std::string(length == 500 ? 300'000 : length, 'x') + "/w/app\n";
  }
  folder.write("f", text);
  std::string seen;
  for_each_piece(ReadOnlyTree(folder / "").open_file("f"),
                 [&](std::uint64_t offset, std::string_view piece) {
                   CHECK(offset == seen.size());
                   CHECK(piece.ends_with("/w/app\n"));
                   seen += piece;
                   return true;
                 });
  CHECK(seen == text);
}

TEST_CASE("a damaged ELF file has no search path") {
  const TempFolder folder;
  for (const char filler : {'\0', '\1', '\2', '\xff'}) {
    for (const size_t size : {0UL, 30UL, 58UL, 4096UL}) {
      folder.write("f", "\177ELF\2\1" + std::string(size, filler));
      CHECK_FALSE(ElfSearchPath::read(ReadOnlyTree(folder / "").open_file("f")).has_value());
    }
  }
}
