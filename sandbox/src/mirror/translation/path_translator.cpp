#include "mirror/translation/path_translator.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "mirror/translation/git_objects.hpp"
#include "mirror/translation/rewrite.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* translated_list_name = "translated";
constexpr const char* home_prefixes_name = "home-prefixes";
constexpr const char* home_folders_name = "home-folders";
/// This file exists while the list may be wrong for some files.
constexpr const char* converting_mark_name = "converting";

std::vector<std::string> load_paths(const Tree& storage, const char* name) {
  if (storage.stat(name).kind != Kind::file) return {};
  std::vector<std::string> paths;
  std::istringstream list(storage.open_file(name).read());
  for (std::string path; std::getline(list, path, '\0');) {
    paths.push_back(path);
  }
  return paths;
}

void store_paths(const Tree& storage, const char* name, const std::vector<std::string>& paths) {
  storage.write_file(name, [&](const Fd& file) {
    for (const std::string& path : paths) {
      file.write(path + '\0');
    }
  });
}

HomeRelocation with_current_home(HomeRelocation relocation, const PrivateHome* home) {
  relocation.folders.clear();
  if (home == nullptr) return relocation;
  std::erase(relocation.prefixes, home->files());
  relocation.prefixes.push_back(home->files());
  relocation.folders = home->tools().named_in_projects;
  return relocation;
}

Fd rewound(Fd file) {
  if (::lseek(file.get(), 0, SEEK_SET) != 0) throw_errno("cannot read");
  return file;
}

/// Reading removes the prefix even from an exact copy, which an earlier release may have run
/// commands in at the mirror's own path.
class RealPathsInView final : public ContentFilter {
 public:
  RealPathsInView(const PathTranslator& translator, std::string folder)
      : translator_(translator), folder_(std::move(folder)) {}

  Fd read_file(std::string_view path, Fd stored) const override {
    const auto relocation = translator_.relocation();
    const std::string whole_path = join(folder_, path);
    const Rewrite rewrite = rewrite_to_real(*relocation, whole_path, stored);
    const bool is_lfs_object = whole_path.find("/lfs/objects/") != std::string::npos;
    if ((is_lfs_object && rewrite.changes_content()) ||
        (is_loose_git_object(whole_path) && git_object_has_prefix(*relocation, stored))) {
      throw std::system_error(std::make_error_code(std::errc::permission_denied),
                              fmt::format("/{} holds the path of the draft's copy", whole_path));
    }
    if (!rewrite.changes_content()) return stored;
    Fd converted = translator_.scratch_file();
    rewrite.apply(stored, converted);
    return rewound(std::move(converted));
  }

  void write_file(std::string_view path, const std::function<void(const Fd&)>& fill,
                  const Fd& file) const override {
    const auto relocation = translator_.relocation();
    if (relocation->folders().empty()) {
      fill(file);
      return;
    }
    Fd content = translator_.scratch_file();
    fill(content);
    content = rewound(std::move(content));
    GeneratedFiles generated(*relocation);
    rewrite_into_mirror(*relocation, generated, join(folder_, path), content).apply(content, file);
  }

  std::string read_link(const std::string& stored) const override {
    return translator_.relocation()->to_real(stored);
  }

  std::string write_link(std::string_view path, const std::string& target) const override {
    const auto relocation = translator_.relocation();
    GeneratedFiles generated(*relocation);
    return link_into_mirror(*relocation, generated, join(folder_, path), target);
  }

 private:
  const PathTranslator& translator_;
  std::string folder_;
};

}  // namespace

PathTranslator::PathTranslator(const std::string& storage, const std::string& prefix)
    : storage_(storage),
      relocation_(
          std::make_shared<Relocation>(prefix, load_paths(storage_, translated_list_name),
                                       HomeRelocation{load_paths(storage_, home_prefixes_name),
                                                      load_paths(storage_, home_folders_name)})) {}

std::shared_ptr<const Relocation> PathTranslator::relocation() const {
  const std::lock_guard lock(mutex_);
  return relocation_;
}

void PathTranslator::set_folders(const std::vector<std::string>& folders, const PrivateHome* home,
                                 const std::function<void()>& convert) {
  const auto old = relocation();
  const HomeRelocation homes = with_current_home(old->home(), home);
  if (folders == old->folders() && homes == old->home() &&
      storage_.stat(converting_mark_name).kind == Kind::absent)
    return;
  storage_.create_exclusive(converting_mark_name, "");
  store_paths(storage_, translated_list_name, folders);
  store_paths(storage_, home_prefixes_name, homes.prefixes);
  store_paths(storage_, home_folders_name, homes.folders);
  {
    const std::lock_guard lock(mutex_);
    relocation_ = std::make_shared<Relocation>(old->prefix(), folders, homes);
  }
  convert();
  storage_.remove(converting_mark_name);
}

Tree PathTranslator::open_view(const Tree& copy, const std::string& folder) const {
  return {copy.open_folder(folder), "/" + folder, std::make_shared<RealPathsInView>(*this, folder)};
}

Fd PathTranslator::scratch_file() const {
  std::string path = join(storage_.path(), "scratch-XXXXXX");
  Fd file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw_errno("cannot create a file in {}", storage_.path());
  ::unlink(path.c_str());
  return file;
}

}  // namespace galley::sandbox
