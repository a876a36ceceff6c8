#include "process/program_package.hpp"

#include <filesystem>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::process {

void add_with_package(std::vector<std::string>& readable, const std::string& path) {
  readable.push_back(path);
  const std::string real = sandbox::resolve_links(path);
  constexpr std::string_view packages = "/node_modules/";
  if (const size_t start = real.find(packages); start != std::string::npos) {
    readable.push_back(real.substr(0, start + packages.size() - 1));
    return;
  }
  const std::string_view folder = sandbox::parent_of(real);
  std::error_code missing;
  // A script's packages may lie beside it.
  const std::string beside = sandbox::join(folder, "node_modules");
  if (std::filesystem::is_directory(beside, missing)) readable.push_back(beside);
  for (const std::string_view top : {folder, sandbox::parent_of(folder)}) {
    for (const char* mark : {"codex-package.json", "pyvenv.cfg"}) {
      if (std::filesystem::exists(sandbox::join(top, mark), missing)) readable.emplace_back(top);
    }
  }
}

}  // namespace galley::process
