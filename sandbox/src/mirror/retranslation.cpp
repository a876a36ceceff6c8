// The part of `Mirror` that changes which paths its files hold.
#include "galley/sandbox/paths.hpp"
#include "mirror/mirror.hpp"
#include "mirror/translation/git_objects.hpp"
#include "mirror/translation/rewrite.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {
namespace {

/// Reads each modified file through a view and writes it back, if it holds a path.
class Retranslator {
 public:
  explicit Retranslator(const Mirror& mirror)
      : copy_(mirror.copy()),
        view_(mirror.translator().open_view(copy_, "")),
        relocation_(mirror.translator().relocation()),
        generated_(*relocation_) {}

  void convert(const std::string& path) {
    const UnlockedParents parents(copy_, path);
    const Stat stat = copy_.stat(path);
    if (stat.kind == Kind::file) convert_file(path, stat);
    if (stat.kind == Kind::symlink) convert_link(path, stat);
    if (stat.kind != Kind::folder) return;
    const UnlockedFolder unlocked(copy_, path);
    for (const std::string& name : copy_.list(path)) {
      convert(join(path, name));
    }
  }

 private:
  void convert_file(const std::string& path, const Stat& stat) {
    if ((stat.mode & S_IRUSR) == 0 || is_loose_git_object(path)) return;
    const Fd stored = copy_.open_file(path);
    if (!rewrite_to_real(*relocation_, path, stored).changes_content() &&
        !rewrite_into_mirror(*relocation_, generated_, path, stored).changes_content())
      return;
    const Fd content = view_.open_file(path);
    const Rewrite rewrite = rewrite_into_mirror(*relocation_, generated_, path, content);
    copy_.write_file(path, [&](const Fd& file) { rewrite.apply(content, file); },
                     {.modified = rewrite.is_outdated ? outdated_time : stat.modified});
  }

  void convert_link(const std::string& path, const Stat& stat) {
    const std::string target =
        link_into_mirror(*relocation_, generated_, path, view_.read_link(path));
    if (target != copy_.read_link(path))
      copy_.write_link(path, target, {.modified = stat.modified});
  }

  const Tree& copy_;
  Tree view_;
  std::shared_ptr<const Relocation> relocation_;
  GeneratedFiles generated_;
};

bool is_makefile(std::string_view name) {
  return same_name(name, "makefile") || name == "GNUmakefile" || name.ends_with(".mk");
}

}  // namespace

void Mirror::translate_for(const std::vector<std::string>& folders, const PrivateHome* home) {
  translator_.set_folders(folders, home, [this] {
    discard_unfinished();
    Retranslator retranslator(*this);
    for (const std::string& top : tops()) {
      for (const std::string& path : modified_below(top)) {
        // Only the mode of a followed folder can be modified.
        if (!is_followed(path) || copy_.stat(path).kind != Kind::folder) retranslator.convert(path);
      }
      for (const std::string& path : unmodified_files(top, false)) {
        StampPair stamps = manifest_.at(path);
        stamps.real |= recopy_bit;
        manifest_.set(path, stamps);
      }
    }
    manifest_.save();
  });
}

void Mirror::discard_files_with_paths(const std::string& top) {
  discard_unfinished();
  for (const std::string& path : unmodified_files(top, true)) {
    discard(path);
  }
}

bool Mirror::has_untranslated_makefile(const std::string& top) const {
  const auto relocation = translator_.relocation();
  for (const std::string& path : strictly_below(manifest_.files_with_paths(), top)) {
    if (!is_makefile(name_of(path))) continue;
    try {
      if (has_real_path(*relocation, copy_.open_file(path), FolderScope::unambiguous)) return true;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): Make cannot read it.
    }
  }
  return false;
}

std::vector<std::string> Mirror::unmodified_files(const std::string& top,
                                                  bool only_with_paths) const {
  std::vector<std::string> paths;
  for (const auto* listing : manifest_.listings_from(top)) {
    for (const auto& [name, stamps] : listing->second) {
      if (only_with_paths && !stamps.holds_path) continue;
      std::string path = join(listing->first, name);
      if (!is_followed(path) && !is_modified(path)) paths.push_back(std::move(path));
    }
  }
  return paths;
}

}  // namespace galley::sandbox
