#include "changes/diff/merge.hpp"

#include "changes/diff/hunks.hpp"

namespace galley::changes {
namespace {

/// The side that changed, unless both did and differ.
template <typename T>
std::optional<T> pick(const T& base, const T& proposed, const T& current) {
  if (current == base || current == proposed) return proposed;
  if (proposed == base) return current;
  return std::nullopt;
}

std::optional<Version> merge_content(const Blobs& blobs, const Version& base,
                                     const Version& proposed, const Version& current) {
  if (const auto blob = pick(base.blob, proposed.blob, current.blob)) {
    return blob == proposed.blob ? proposed : current;
  }
  const Encoding encoding = blobs.encoding_of(base);
  if (encoding == Encoding::binary || encoding != blobs.encoding_of(proposed) ||
      encoding != blobs.encoding_of(current)) {
    return std::nullopt;
  }
  TextMerge merged =
      merge_text(blobs.read_text(base), blobs.read_text(proposed), blobs.read_text(current));
  if (!merged.is_clean) return std::nullopt;
  return blobs.keep(encode_text(std::move(merged.text), encoding), current.mode);
}

}  // namespace

std::optional<Version> merge(const Blobs& blobs, const Version& base, const Version& proposed,
                             const Version& current) {
  if (!proposed.is_known() || !current.is_known()) return std::nullopt;
  if (auto whole = pick(base, proposed, current)) return whole;
  // A folder's mode is not worth a conflict.
  if (current.is_folder() && proposed.is_folder()) return current;
  if (current.is_folder() && base.is_folder()) return proposed;
  if (base.is_folder() && proposed.is_folder() && !current.exists()) return current;
  if (!base.is_file() || !proposed.is_file() || !current.is_file()) return std::nullopt;

  const auto mode = pick(base.mode, proposed.mode, current.mode);
  auto merged = merge_content(blobs, base, proposed, current);
  if (!mode || !merged) return std::nullopt;
  merged->mode = *mode;
  return merged;
}

std::string describe_conflict(const Version& base, const Version& proposed,
                              const Version& current) {
  if (!proposed.is_known())
    return "the draft's version cannot be read, or there is no room to keep it";
  if (!current.is_known()) return "your version cannot be read, so it could not be restored";
  if (!current.exists()) return "you have deleted it since";
  if (!base.exists()) return "you have created it too, with other content";
  if (!proposed.exists()) return "you have changed it since";
  return "you have changed the same part since";
}

}  // namespace galley::changes
