#include "lsp/problem_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/tree.hpp"
#include "lsp/wire.hpp"

namespace galley::lsp {
namespace {

constexpr const char* problem_file_name = "problems.json";

}  // namespace

void save_problems(const std::string& draft_folder, const Problems& problems) {
  Json files = Json::array();
  for (const auto& [path, file] : problems) {
    Json list = Json::array();
    for (const Problem& problem : file.problems) {
      list.push_back({{"range", encode_range(problem.range)}, {"message", problem.message}});
    }
    // A path need not be UTF-8, which JSON must be.
    files.push_back({{"path", url_encoded(path, "/")},
                     {"server", file.server},
                     {"blob", file.blob},
                     {"problems", list}});
  }
  try {
    sandbox::Tree(draft_folder)
        .write_file(problem_file_name, [&](const sandbox::Fd& fd) { fd.write(dump_json(files)); },
                    {.mode = 0600, .temporary = "problems.new"});
  } catch (const std::exception& failure) {
    spdlog::warn("cannot store the language servers' errors: {}", failure.what());
  }
}

Problems load_problems(const std::string& draft_folder) {
  const sandbox::ReadOnlyTree folder(draft_folder);
  Problems problems;
  if (folder.stat(problem_file_name).kind != sandbox::Kind::file) return problems;
  for (const Json& file : parse_or_null(folder.open_file(problem_file_name).read())) {
    problems[url_decoded(text_in(file, "path"))] =
        FileProblems{text_in(file, "server"), text_in(file, "blob"),
                     decode_diagnostics(list_in(file, "problems"))};
  }
  return problems;
}

}  // namespace galley::lsp
