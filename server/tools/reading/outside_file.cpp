#include "tools/reading/outside_file.hpp"

#include <climits>
#include <filesystem>

#include "base/text.hpp"
#include "changes/diff/blobs.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/vm.hpp"
#include "process/program.hpp"
#include "secrets/files.hpp"
#include "tools/reading/long_output.hpp"

namespace galley::tools {
namespace {

/// The arguments are the path, the user's home folder and a limit. Without mounts the private home
/// is the user's below a prefix, which the output of commands may have left out. In a container or
/// a VM it has another path altogether. The resolved path goes between two NULs, since warnings can
/// share its stream.
constexpr const char* reading_script = R"(
file=$1 prefix=${HOME%"$2"}
[ "$prefix" != "$HOME" ] || prefix=
[ ! -e "$prefix$file" ] || file=$prefix$file
[ -e "$file" ] || [ "${file#"$2"/}" = "$file" ] || file=$HOME/${file#"$2"/}
[ ! -d "$file" ] || exit 64
[ -e "$file" ] || exit 1
[ -f "$file" ] || exit 65
target=$(readlink -f "$file") || exit
printf '\000%s\000' "${target#"$prefix"}" >&2
exec head -c "$3" "$file")";
constexpr int status_of_folder = 64;
constexpr int status_of_special_file = 65;

/// Returns the path of a file of saved output within the temp folder, or nothing for any other.
std::optional<std::string> saved_output_at(const std::string& path, const ToolContext& context) {
  const std::string temp = output_folder(context).temp_in_sandbox;
  if (sandbox::parent_of(path) != sandbox::join(temp, process::OutputFolder::name))
    return std::nullopt;
  return std::string(sandbox::relative_to(path, temp));
}

/// This needs no sandbox, since `Tree` follows no link out of the temp folder.
std::string read_saved_output(const std::string& name, const ToolContext& context) {
  const sandbox::ReadOnlyTree temp(output_folder(context).temp);
  if (temp.stat(name).kind != sandbox::Kind::file)
    throw Error("That output is no longer saved. Make the call again if you need it.");
  return temp.open_file(name).read(changes::text_limit + 1);
}

OutsideFile read_in_sandbox(const OutsidePath& path, const ToolContext& context,
                            const std::stop_token& stop) {
  const sandbox::Command command{
      .arguments = {"/bin/sh", "-c", reading_script, "sh", path.spelled,
                    context.runtime.user().home, std::to_string(changes::text_limit + 1)},
      .folder = context.jail.roots().front(),
      .literal_arguments = 4};
  process::ProgramResult result =
      process::run_program(context.runtime.launcher(), command, "", stop, changes::text_limit + 1);
  // Commands see an empty placeholder for a hidden path, unless it has a stand-in.
  const bool is_hidden = sandbox::is_within_any(path.normal, context.jail.hidden()) &&
                         !sandbox::is_within(path.normal, output_folder(context).temp);
  if (is_hidden && result.output.empty()) throw Error("{}", path.refusal);
  if (result.status == status_of_folder)
    throw Error("{} is a folder outside the workspace. List it with a command.", path.normal);
  if (result.status == status_of_special_file)
    throw Error("{} is a pipe, socket or device.", path.normal);
  const std::vector<std::string> parts = split(result.errors, '\0');
  if (result.status != 0 || parts.size() < 2) {
    throw Error(
        "{} does not exist, or commands cannot read it. A command can ask for it with "
        "allow_read.\n{}",
        path.normal, path.refusal);
  }
  return {parts[1], std::move(result.output)};
}

}  // namespace

std::string expand_folder(const std::string& path, const ToolContext& context) {
  const std::string first = path.substr(0, path.find('/'));
  const std::string rest = path.substr(first.size());
  if (first == "~" || first == "$HOME") return context.runtime.user().home + rest;
  if (first != "$TMPDIR") return path;
  const bool is_in_vm = context.runtime.sandbox().confiner() == sandbox::Confiner::vm;
  return (is_in_vm ? sandbox::vm_temp_folder : output_folder(context).temp_in_sandbox) + rest;
}

OutsidePath outside_path(const std::string& path, std::string refusal, const ToolContext& context) {
  const sandbox::Jail& jail = context.jail;
  if (path.find('\0') != std::string::npos || path.size() >= PATH_MAX) throw Error("{}", refusal);
  const std::filesystem::path spelled = std::filesystem::path(jail.roots().front()) / path;
  std::string normal = spelled.lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();

  const auto place = sandbox::locate(jail.layers(), normal);
  const bool is_final = place && (sandbox::protected_prefix(place->path) ||
                                  sandbox::is_within_any(normal, jail.hidden()));
  const bool has_reader =
      context.runtime.sandbox().is_confined() || saved_output_at(normal, context);
  if (is_final || !has_reader) throw Error("{}", refusal);
  return {spelled, std::move(normal), std::move(refusal)};
}

OutsideFile read_outside(const OutsidePath& path, const ToolContext& context,
                         const std::stop_token& stop) {
  const std::optional<std::string> saved = saved_output_at(path.normal, context);
  OutsideFile file = saved ? OutsideFile{path.normal, read_saved_output(*saved, context)}
                           : read_in_sandbox(path, context, stop);
  workspace::ProjectSecrets& project = context.workspace.secrets();
  const sandbox::Reach reach = context.runtime.sandbox().rules().reach;
  project.add_readable(reach.readable);
  project.add_readable(reach.writable);
  project.refresh_for_command();
  context.secrets.add(secrets::secrets_in_file(path.normal, file.bytes));
  context.secrets.add(secrets::secrets_in_file(file.path, file.bytes));
  context.secrets.add(secrets::secrets_in_diff(file.bytes));
  return file;
}

}  // namespace galley::tools
