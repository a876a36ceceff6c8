#include "checks/suggestions.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "config/editing/section_edit.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/paths.hpp"
#include "workspace/trust.hpp"

namespace galley::checks {
namespace {

constexpr size_t manifest_size_limit = size_t{1} << 20;

/// Each command is made of fixed words, so no text of the project's gets into one.
class Suggester {
 public:
  explicit Suggester(const std::string& root) : root_(root) {}

  std::vector<Suggestion> suggest() && {
    add_for_make();
    add_for_node();
    add_for_python();
    if (has("Cargo.toml")) add("test", "cargo test");
    if (has("go.mod")) {
      add("vet", "go vet ./...");
      add("test", "go test ./...");
    }
    if (has("pom.xml")) add("test", has("mvnw") ? "./mvnw -q test" : "mvn -q test");
    if (has("build.gradle") || has("build.gradle.kts"))
      add("test", has("gradlew") ? "./gradlew test" : "gradle test");
    if (has("CMakeLists.txt"))
      add("test", "cmake -B build && cmake --build build && ctest --test-dir build");
    return std::move(found_);
  }

 private:
  bool has(std::string_view name) const { return root_.stat(name).kind != sandbox::Kind::absent; }

  std::string read(std::string_view name) const {
    if (root_.stat(name).kind != sandbox::Kind::file) return "";
    try {
      return std::string(without_bom(root_.open_file(name).read(manifest_size_limit)));
    } catch (const std::system_error&) {
      return "";
    }
  }

  /// A project of several languages gets `test`, `test-2` and so on.
  void add(const std::string& name, const std::string& command) {
    if (names_in_makefile_.contains(name)) return;
    std::string unique = name;
    for (int number = 2; std::ranges::count(found_, unique, &Suggestion::name) > 0; ++number) {
      unique = fmt::format("{}-{}", name, number);
    }
    found_.push_back({unique, command});
  }

  /// A target usually wraps the language's own command, so it takes that one's place.
  void add_for_make() {
    const std::string text = "\n" + read("GNUmakefile") + "\n" + read("Makefile");
    for (const char* target : {"lint", "check", "test"}) {
      if (text.find(fmt::format("\n{}:", target)) == std::string::npos) continue;
      add(target, fmt::format("make {}", target));
      names_in_makefile_.insert(target);
    }
  }

  std::string node_runner() const {
    if (has("pnpm-lock.yaml")) return "pnpm";
    if (has("yarn.lock")) return "yarn";
    return has("bun.lock") || has("bun.lockb") ? "bun" : "npm";
  }

  void add_for_node() {
    const Json manifest = parse_or_null(read("package.json"));
    for (const char* script : {"typecheck", "lint", "build", "test"}) {
      const std::string text = text_in(manifest, "scripts", script);
      // `npm init` writes a test script that only fails.
      if (text.empty() || text.find("no test specified") != std::string::npos) continue;
      add(script, fmt::format("{} run {}", node_runner(), script));
    }
  }

  std::string python_prefix() const {
    if (has("uv.lock")) return "uv run ";
    if (has("poetry.lock")) return "poetry run ";
    return has(".venv") ? ".venv/bin/" : "";
  }

  void add_for_python() {
    const std::string project = read("pyproject.toml");
    const auto names = [&](const char* text) { return project.find(text) != std::string::npos; };
    if (names("[tool.ruff") || has("ruff.toml")) add("lint", python_prefix() + "ruff check");
    if (names("[tool.mypy") || has("mypy.ini")) add("typecheck", python_prefix() + "mypy .");
    const bool has_tests = has("pyproject.toml") && has("tests");
    if (names("pytest") || has("pytest.ini") || has("conftest.py") || has_tests)
      add("test", python_prefix() + "pytest -q");
  }

  sandbox::ReadOnlyTree root_;
  std::vector<Suggestion> found_;
  std::set<std::string> names_in_makefile_;
};

std::string settings_path_in(const Environment& environment) {
  return config::project_file_of(environment.session.roots.front());
}

bool has_untrusted_settings(const Environment& environment) {
  const std::string path = settings_path_in(environment);
  const std::optional<std::string> text = config::read_file(path);
  return text && !workspace::is_trusted(path, *text);
}

}  // namespace

std::vector<Suggestion> suggest_checks(const Environment& environment) {
  if (has_untrusted_settings(environment)) return {};
  return Suggester(environment.session.roots.front()).suggest();
}

std::string text_of(const std::vector<Suggestion>& suggestions) {
  std::string text = "  [checks]";
  for (const auto& [name, command] : suggestions) {
    text += fmt::format("\n  {} = \"{}\"", name, command);
  }
  return text;
}

std::string no_checks_advice(const Environment& environment) {
  if (has_untrusted_settings(environment)) {
    return fmt::format(
        "No checks are configured. Any in {} count only once you trust it, with galley trust or "
        "/trust.",
        settings_path_in(environment));
  }
  const std::vector<Suggestion> suggestions = suggest_checks(environment);
  if (suggestions.empty()) {
    return "No checks are configured. Name some in .galley/config.toml, and trust that:\n" +
           text_of({Suggestion{"test", "make test"}});
  }
  return fmt::format(
      "No checks are configured. The project's files suggest these, which galley check --save or "
      "/check --save saves:\n{}",
      text_of(suggestions));
}

std::string save_suggestions(review::Review& review, const std::vector<Suggestion>& suggestions) {
  const Environment environment = environment_of(review);
  if (!environment.config.checks.empty()) throw Error("Checks are configured already.");
  const std::string path = settings_path_in(environment);
  const std::optional<std::string> before = config::read_file(path);
  if (suggestions.empty() || (before && !workspace::is_trusted(path, *before)))
    throw Error("{}", no_checks_advice(environment));
  config::TextSection section{.name = "checks"};
  for (const auto& [name, command] : suggestions) {
    section.values.emplace_back(name, command);
  }
  const std::string after = config::with_section(before.value_or(""), section);
  review.write_for_user(path, before, after);
  workspace::trust(path, after);
  return fmt::format("Saved {} in .galley/config.toml.", count_of(suggestions.size(), "check"));
}

}  // namespace galley::checks
