#include "guest/launch/home.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "config/mcp_server.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tool_settings.hpp"
#include "galley/sandbox/tree.hpp"
#include "guest/launch/settings_file.hpp"
#include "guest/launch/user_paths.hpp"
#include "secrets/files.hpp"
#include "secrets/shapes.hpp"

namespace galley::guest {
namespace {

constexpr const char* import_record_name = "imported.json";
constexpr size_t imported_path_limit = 5000;
constexpr size_t imported_file_limit = size_t{16} << 20U;

/// What the last import put into the home. It is kept where the guest cannot change it.
struct ImportRecord {
  /// Both maps are keyed by the path in the home. For a document, the value is its digest.
  std::map<std::string, Json> settings;
  std::map<std::string, std::string> documents;
  std::set<std::string> notices;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImportRecord, settings, documents, notices)

ImportRecord read_import_record(const sandbox::Tree& folder) {
  if (folder.stat(import_record_name).kind != sandbox::Kind::file) return {};
  try {
    return parse_json(folder.open_file(import_record_name).read()).get<ImportRecord>();
  } catch (const std::exception&) {
    // Without a record, all that the home has counts as the guest's own.
    return {};
  }
}

void write_if_changed(const sandbox::Tree& tree, const std::string& path, const std::string& bytes,
                      mode_t mode = 0600) {
  const sandbox::Stat stat = tree.stat(path);
  if (stat.kind == sandbox::Kind::file && (stat.mode & 0777U) == mode &&
      tree.open_file(path).read(bytes.size() + 1) == bytes)
    return;
  tree.make_folders(sandbox::parent_of(path));
  tree.write_file(path, [&](const sandbox::Fd& file) { file.write(bytes); }, {.mode = mode});
}

class HomeImporter {
 public:
  HomeImporter(const config::Guest& guest, const HomeImport& import, const std::string& home,
               ImportRecord before)
      : guest_(guest),
        files_(guest.files),
        import_(import),
        home_(home),
        before_(std::move(before)) {}

  ImportRecord run() && {
    for (const std::string& name : files_.settings) {
      attempt(name, [&] { import_settings(name); });
    }
    for (const std::string& name : files_.documents) {
      if (guest_.imports_files) import_documents(name, {});
    }
    if (guest_.imports_files && !files_.shared_folder.empty()) {
      source_ = expand_user_path(files_.shared_folder);
      import_documents("skills", {});
    }
    for (const auto& entry : before_.documents) {
      if (!after_.documents.contains(entry.first))
        attempt(entry.first, [&] { remove_document(entry.first, entry.second); });
    }
    return std::move(after_);
  }

 private:
  void attempt(const std::string& name, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::runtime_error& failure) {
      after_.notices.insert(
          visible_line(fmt::format("{} does not get your {}, since {}.", guest_.title,
                                   sandbox::join(source_, name), failure.what())));
    }
  }

  /// Returns the real path of one of the user's documents, which may be a link.
  std::string source_of(const std::string& name) const {
    std::string real = sandbox::resolve_links(sandbox::join(source_, name));
    const std::string folder = sandbox::resolve_links(source_);
    const auto holds_it = [&](const std::string& part) {
      return sandbox::is_within(real, sandbox::join(folder, part));
    };
    const bool is_other_part =
        sandbox::is_within(real, folder) && std::ranges::none_of(files_.documents, holds_it);
    if (is_other_part || sandbox::is_within(folder, real) ||
        sandbox::is_within_any(real, import_.hidden))
      throw Error("it leads to a path that stays closed");
    return real;
  }

  /// Settings name such things as a hook's script, in a folder that the guest cannot read.
  Json with_paths_of_copies(const Json& settings) const {
    const auto escaped = [](const std::string& path) {
      const std::string quoted = dump_json(path);
      return quoted.substr(1, quoted.size() - 2);
    };
    std::vector<std::string> spellings = {source_};
    if (const std::string home = expand_user_path("~"); sandbox::is_within(source_, home)) {
      for (const char* mark : {"~", "$HOME", "${HOME}"}) {
        spellings.push_back(sandbox::join(mark, sandbox::relative_to(source_, home)));
      }
    }
    std::string text = dump_json(settings);
    for (const std::string& name : files_.documents) {
      const std::string copy =
          sandbox::join(import_.home_in_sandbox, sandbox::join(files_.target, name));
      for (const std::string& folder : spellings) {
        boost::replace_all(text, escaped(sandbox::join(folder, name)), escaped(copy));
      }
    }
    return parse_json(text);
  }

  /// Returns nothing if the home has no such file. Throws for a link or the like.
  std::optional<std::string> read_from_home(const std::string& path) const {
    const sandbox::Kind kind = home_.stat(path).kind;
    if (kind == sandbox::Kind::absent) return std::nullopt;
    if (kind != sandbox::Kind::file)
      throw Error("{} is not a plain file", sandbox::join(home_.path(), path));
    return home_.open_file(path).read(imported_file_limit + 1);
  }

  Json filtered_settings(const std::string& name) {
    const auto bytes = guest_.imports_files
                           ? sandbox::read_settings_file(sandbox::join(source_, name))
                           : std::nullopt;
    if (!bytes) return Json::object();
    if (sandbox::is_within_any(sandbox::resolve_links(sandbox::join(source_, name)),
                               import_.hidden))
      throw Error("it leads to a path that stays closed");
    Json settings = parse_settings(name, *bytes);
    const std::set<std::string> reduced = remove_credentials(settings, files_);
    if (!reduced.empty()) {
      after_.notices.insert(
          fmt::format("{} gets your {} without credentials, variables or its own sandbox. That "
                      "leaves out all or part of: {}.",
                      guest_.title, sandbox::join(source_, name), fmt::join(reduced, ", ")));
    }
    return with_paths_of_copies(settings);
  }

  Json forced_settings(const std::string& name) const {
    Json forced = Json::object();
    if (name != files_.settings.front()) return forced;
    if (!files_.forced_settings.empty()) forced = parse_json(files_.forced_settings);
    for (const std::string& more : import_.forced_settings) {
      forced.merge_patch(parse_json(more));
    }
    return forced;
  }

  void import_settings(const std::string& name) {
    const std::string path = sandbox::join(files_.target, name);
    const auto recorded = before_.settings.find(path);
    const Json earlier = recorded == before_.settings.end() ? Json::object() : recorded->second;
    // A file that the user is in the middle of editing leaves the last good settings in place.
    Json wanted = after_.settings[path] = earlier;
    attempt(name, [&] { wanted = filtered_settings(name); });
    const Json forced = forced_settings(name);
    wanted.merge_patch(forced);

    const auto bytes = read_from_home(path);
    const Json current = parse_copy(path, bytes.value_or(""));
    Json merged = current;
    apply_changes(merged, bytes ? earlier : Json::object(), wanted);
    merged.merge_patch(forced);
    if (merged != current) write_if_changed(home_, path, format_settings(name, merged));
    after_.settings[path] = std::move(wanted);
  }

  Json parse_copy(const std::string& path, const std::string& bytes) const {
    try {
      return parse_settings(path, bytes);
    } catch (const Error& failure) {
      throw Error("its own {} cannot be updated: {}", sandbox::join(home_.path(), path),
                  failure.what());
    }
  }

  /// `above` has the real folders on the way, so that a loop of links ends.
  void import_documents(const std::string& name, std::set<std::string> above) {
    std::error_code missing;
    if (paths_seen_ > imported_path_limit ||
        !std::filesystem::exists(sandbox::join(source_, name), missing))
      return;
    attempt(name, [&] {
      if (++paths_seen_ > imported_path_limit)
        throw Error("it comes after the first {} files and folders", imported_path_limit);
      const std::string real = source_of(name);
      if (std::filesystem::is_regular_file(real)) import_document(name, real);
      if (!std::filesystem::is_directory(real) || !above.insert(real).second) return;
      for (const std::string& child : sandbox::ReadOnlyTree(real).list("")) {
        if (!child.starts_with('.') && child != "node_modules")
          import_documents(sandbox::join(name, child), above);
      }
    });
  }

  void check_for_secrets(const std::string& real, const std::string& bytes) const {
    if (secrets::holds_secrets(real)) throw Error("it is a file of credentials");
    if (is_binary(bytes)) return;
    for (const std::string_view line : split_lines(bytes)) {
      if (const auto kind = secrets::secret_in(line, real, import_.keys))
        throw Error("it seems to hold {}", *kind);
    }
  }

  void import_document(const std::string& name, const std::string& real) {
    const sandbox::ReadOnlyTree host("/");
    const std::string bytes = host.open_file(real.substr(1)).read(imported_file_limit + 1);
    if (bytes.size() > imported_file_limit) throw Error("it is larger than 16 MiB");
    const std::string path = sandbox::join(files_.target, name);
    if (after_.documents.contains(path)) return;
    const std::string digest = sandbox::stable_digest(bytes);
    const auto recorded = before_.documents.find(path);
    const std::string earlier = recorded == before_.documents.end() ? "" : recorded->second;
    if (digest != earlier) check_for_secrets(real, bytes);

    after_.documents[path] = earlier;
    const auto current = read_from_home(path);
    if (current && *current != bytes && sandbox::stable_digest(*current) != earlier) {
      if (digest == earlier) return;
      throw Error("it has saved its own version. To replace that, delete {}",
                  sandbox::join(home_.path(), path));
    }
    const bool is_program = (host.stat(real.substr(1)).mode & 0100U) != 0;
    write_if_changed(home_, path, bytes, is_program ? 0700 : 0600);
    after_.documents[path] = digest;
  }

  void remove_document(const std::string& path, const std::string& digest) const {
    if (home_.stat(path).kind != sandbox::Kind::file ||
        sandbox::stable_digest(read_from_home(path).value_or("")) != digest)
      return;
    home_.remove(path);
    for (auto folder = sandbox::parent_of(path); !folder.empty() && home_.list(folder).empty();
         folder = sandbox::parent_of(folder)) {
      home_.remove(folder);
    }
  }

  const config::Guest& guest_;
  const config::GuestFiles& files_;
  const HomeImport& import_;
  /// The user's folder that is being read.
  std::string source_ = user_folder_of(files_);
  const sandbox::Tree home_;
  const ImportRecord before_;
  ImportRecord after_;
  size_t paths_seen_ = 0;
};

}  // namespace

std::string home_of(const config::Guest& guest, const sandbox::UserFolders& user) {
  // `galley guest -- CMD` names a guest after any program.
  const std::string name = guest.name.empty() ? "command" : config::plain_name(guest.name);
  return sandbox::resolve_links(fmt::format("{}/agents/{}", user.galley_state, name)) + "/home";
}

bool has_login(const config::Guest& guest, const sandbox::UserFolders& user) {
  const std::string home = home_of(guest, user);
  std::error_code missing;
  return !guest.files.login.empty() && std::filesystem::is_directory(home, missing) &&
         sandbox::ReadOnlyTree(home).stat(guest.files.login).kind == sandbox::Kind::file;
}

std::vector<std::string> prepare_home(const config::Guest& guest, const sandbox::UserFolders& user,
                                      const HomeImport& import) {
  const std::string home = home_of(guest, user);
  const sandbox::Tree folder = sandbox::Tree::create(std::string(sandbox::parent_of(home)));
  std::filesystem::permissions(folder.path(), std::filesystem::perms::owner_all);
  // Sessions of other projects start the same guest.
  const sandbox::Fd lock(::open(folder.path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (::flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock {}", folder.path());
  folder.make_folders("home");
  folder.set_mode("home", 0700);

  const ImportRecord before = read_import_record(folder);
  const ImportRecord after = HomeImporter(guest, import, home, before).run();
  write_if_changed(folder, import_record_name, dump_json(after));
  std::vector<std::string> notices;
  std::ranges::set_difference(after.notices, before.notices, std::back_inserter(notices));
  return notices;
}

}  // namespace galley::guest
