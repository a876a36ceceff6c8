#include "machine/lent_files.hpp"

#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {
namespace {

/// Apt cannot become its own user, nor write the folders that an image's build has given to it.
constexpr std::string_view apt_settings = R"(APT::Sandbox::User "root";
APT::Keep-Downloaded-Packages "false";
Dir::Cache::archives "galley-archives/";
Dir::State::lists "galley-lists/";
)";

/// The files that a dynamically linked program needs. A static one has neither.
struct LinkedFiles {
  std::string loader;
  std::vector<std::string> libraries;
};

LinkedFiles files_linked_by(const std::string& program) {
  std::string listing;
  const auto keep = [&](std::string_view chunk) { listing += chunk; };
  run_outside({.arguments = {"ldd", program}, .folder = "/"}, {{"PATH", "/usr/bin:/bin"}}, keep,
              {});
  LinkedFiles files;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    const size_t arrow = line.find(" => /");
    const size_t start = arrow == std::string::npos ? line.find_first_not_of(" \t") : arrow + 4;
    const size_t end = line.rfind(" (0x");
    if (end == std::string::npos || start >= end || line[start] != '/') continue;
    std::string path = line.substr(start, end - start);
    if (name_of(path).starts_with("ld-")) files.loader = name_of(path);
    files.libraries.push_back(std::move(path));
  }
  return files;
}

}  // namespace

void LentFiles::copy_file(const std::string& path, const std::string& copy) const {
  const std::string real = resolve_links(path);
  const ReadOnlyTree source{std::string(parent_of(real))};
  const Stat wanted = source.stat(name_of(real));
  const Stat found = tree_.stat(copy);
  if (found.kind == Kind::file && found.size == wanted.size && found.modified == wanted.modified)
    return;
  tree_.make_folders(parent_of(copy));
  tree_.write_file(copy, [&](const Fd& file) { file.copy_from(source.open_file(name_of(real))); },
                   {.mode = (wanted.mode & 0755) | 0600, .modified = wanted.modified});
}

std::string LentFiles::lend(const std::string& path) {
  const std::lock_guard lock(mutex_);
  copy_file(path, "files" + path);
  return join(folder(), "files" + path);
}

void LentFiles::lend_program(const std::string& name, const Environment& environment) const {
  const std::optional<std::string> program = find_program(name, environment);
  if (!program) return;
  const LinkedFiles linked = files_linked_by(*program);
  if (linked.loader.empty()) return copy_file(*program, "tools/bin/" + name);
  copy_file(*program, "tools/lib/" + name);
  for (const std::string& library : linked.libraries) {
    copy_file(library, join("tools/lib", name_of(library)));
  }
  const std::string script =
      fmt::format("#!/bin/sh\nexec {0}/lib/{1} --library-path {0}/lib {0}/lib/{2} \"$@\"\n",
                  lent_tools_mount_point, linked.loader, name);
  tree_.write_file("tools/bin/" + name, [&](const Fd& file) { file.write(script); },
                   {.mode = 0755});
}

std::string LentFiles::lend_tools(const Environment& environment) {
  const std::lock_guard lock(mutex_);
  if (!has_lent_tools_) {
    tree_.make_folders("tools/bin");
    lend_program("bash", environment);
    lend_program("rg", environment);
    tree_.write_file(join("tools", apt_settings_name),
                     [](const Fd& file) { file.write(apt_settings); }, {.mode = 0644});
    has_lent_tools_ = true;
  }
  return join(folder(), "tools");
}

}  // namespace galley::sandbox
