#include "tools/patch/patched_files.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "tools/patch/patch_text.hpp"
#include "tools/text/text_edit.hpp"

namespace galley::tools {
namespace {

/// A file as the sections so far have left it.
struct StagedFile {
  File file;
  Content before;
  /// With its BOM, and its secrets masked. Unset if there is no such file.
  std::optional<std::string> text;
  /// Whether the model has given all of the text.
  bool is_whole = false;
  /// The file that has been moved here.
  const StagedFile* origin = nullptr;
};

/// The checks that are shared with the tools for one file do not say which file they mean.
void naming_file(const File& file, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& failure) {
    constexpr std::string_view usual_start = "Nothing changed: ";
    std::string_view cause = failure.what();
    if (cause.starts_with(usual_start)) cause.remove_prefix(usual_start.size());
    throw Error("Nothing changed in any file. {}: {}", file.name, cause);
  }
}

class PatchStage {
 public:
  PatchStage(const ToolContext& context, const changes::Draft& draft)
      : context_(context), draft_(draft) {}

  void add(const FilePatch& patch) {
    StagedFile& staged = stage(patch.file);
    if (patch.section.operation == PatchSection::Operation::add)
      return replace(staged, patch.section.content);
    if (!staged.text) throw Error("It does not exist. Use file_list to find it, or *** Add File.");
    if (patch.section.operation == PatchSection::Operation::remove) {
      require_fresh(context_, staged.file, staged.before);
      take_text(staged);
      return;
    }
    require_read_for_redo(context_, staged.file, staged.before);
    if (!patch.section.hunks.empty())
      staged.text = patch_text(*staged.text, with_masks(patch.section.hunks, *staged.text));
    if (patch.destination) move(staged, stage(*patch.destination));
  }

  std::vector<PatchedFile> finish() const {
    std::vector<PatchedFile> files;
    for (const StagedFile* staged : order_) {
      if (staged->text) naming_file(staged->file, [&] { files.push_back(written(*staged)); });
      if (!staged->text && staged->before.text) files.push_back(removed(*staged));
    }
    return files;
  }

 private:
  StagedFile& stage(const File& file) {
    if (const auto found = files_.find(file.absolute_path); found != files_.end())
      return found->second;
    StagedFile staged{.file = file, .before = read_content(context_, draft_, file)};
    if (staged.before.text) staged.text = staged.before.shown_with_bom();
    StagedFile& added = files_.emplace(file.absolute_path, std::move(staged)).first->second;
    order_.push_back(&added);
    return added;
  }

  /// The model may know a real value, as when it has written that itself.
  std::vector<PatchHunk> with_masks(std::vector<PatchHunk> hunks, std::string_view shown) const {
    for (PatchHunk& hunk : hunks) {
      for (PatchLine& line : hunk.lines) {
        if (line.origin != '+' && shown.find(line.text) == std::string_view::npos)
          line.text = context_.secrets.mask(line.text);
      }
    }
    return hunks;
  }

  void replace(StagedFile& staged, const std::string& content) const {
    require_fresh(context_, staged.file, staged.before);
    staged.text =
        staged.before.text ? rewrite_text(staged.before.shown_with_bom(), content) : content;
    staged.is_whole = true;
  }

  std::optional<std::string> take_text(StagedFile& staged) const {
    if (draft_.read_unsaved(staged.file.place))
      throw Error(
          "The user has unsaved edits in it. Ask them to save it before it is deleted or moved.");
    return std::exchange(staged.text, std::nullopt);
  }

  void move(StagedFile& from, StagedFile& to) const {
    if (&from == &to) return;
    if (to.text || to.before.text)
      throw Error("It cannot move to {}, which exists. Delete that in an earlier call.",
                  to.file.name);
    // A file's name can be all that marks its values as secret.
    if (from.before.shown.text() != from.before.body())
      throw Error("It holds secrets, which a patch cannot put in another file. Use mv.");
    to.text = take_text(from);
    to.origin = from.before.text ? &from : from.origin;
    from.origin = nullptr;
  }

  PatchedFile written(const StagedFile& staged) const {
    const StagedFile& source = staged.origin != nullptr ? *staged.origin : staged;
    const std::string after = source.before.shown.unmask(staged.text.value_or(""));
    if (staged.is_whole)
      seen_of(context_, staged.file, staged.before)
          .require_unseen_kept(staged.before.body(), without_bom(after));
    Proposal proposal = propose_text(source.before, after, "");
    proposal.before = staged.before;
    proposal.is_whole = staged.is_whole;
    Edit edit{source.before.text, after, staged.file.absolute_path};
    edit.heading = (staged.before.text ? "Edit " : "Add ") + staged.file.name;
    std::optional<mode_t> mode;
    if (staged.origin != nullptr) {
      edit.heading = fmt::format("Move {} to {}", source.file.name, staged.file.name);
      const sandbox::Stat stat =
          draft_.backend().view(source.file.place.layer).stat(source.file.place.path);
      if (stat.kind == sandbox::Kind::file) mode = stat.mode;
    }
    return {staged.file, std::move(proposal), mode, std::move(edit)};
  }

  PatchedFile removed(const StagedFile& staged) const {
    const auto has_moved_from = [&](const StagedFile* other) {
      return other->text && other->origin == &staged;
    };
    if (std::ranges::any_of(order_, has_moved_from)) return {.file = staged.file};
    return {.file = staged.file,
            .edit = Edit{.before = staged.before.text,
                         .path = staged.file.absolute_path,
                         .heading = "Delete " + staged.file.name,
                         .is_removal = true}};
  }

  const ToolContext& context_;
  const changes::Draft& draft_;
  /// By absolute path.
  std::map<std::string, StagedFile> files_;
  /// In the order in which the patch names them.
  std::vector<const StagedFile*> order_;
};

}  // namespace

std::vector<PatchedFile> patch_files(const ToolContext& context, const changes::Draft& draft,
                                     const std::vector<FilePatch>& patches) {
  PatchStage stage(context, draft);
  for (const FilePatch& patch : patches) {
    naming_file(patch.file, [&] { stage.add(patch); });
  }
  return stage.finish();
}

void write_patched_files(changes::Draft& draft, const std::vector<PatchedFile>& files) {
  const auto changes_text = [](const PatchedFile& file) {
    return !file.proposal || file.proposal->before.is_for_redo ||
           file.proposal->before.text != file.proposal->after;
  };
  if (std::ranges::none_of(files, changes_text))
    throw Error("Nothing changed: the files already are as the patch would leave them.");
  std::vector<sandbox::Place> places;
  places.reserve(files.size());
  for (const PatchedFile& file : files) {
    places.push_back(file.file.place);
  }
  // A write that takes in unsaved text or ends a conflict cannot be fully put back. These come
  // last, after those that a wrong path can make fail.
  std::vector<std::reference_wrapper<const PatchedFile>> in_order(files.begin(), files.end());
  std::ranges::stable_partition(in_order, [&](const PatchedFile& each) {
    return !each.proposal ||
           (!each.proposal->before.is_for_redo && !draft.read_unsaved(each.file.place));
  });
  try {
    draft.change_together(places, [&] {
      for (const PatchedFile& each : in_order) {
        if (each.proposal) draft.write_file(each.file.place, each.proposal->bytes, each.mode);
        if (!each.proposal) draft.remove_file(each.file.place);
      }
    });
  } catch (const std::runtime_error& failure) {
    throw Error("The patch was not applied: {}", failure.what());
  }
}

}  // namespace galley::tools
