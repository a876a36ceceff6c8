#pragma once

#include <map>
#include <optional>

#include "changes/diff/blobs.hpp"
#include "changes/diff/hunks.hpp"

namespace galley::changes {

inline constexpr const char* unsaved_edits_obstacle =
    "your unsaved edits are in the way. Save the file first";

/// A file with unsaved edits.
struct Buffer {
  /// Absolute, as the editor has it, so possibly through links.
  std::string path;
  std::int64_t version = 0;
  /// UTF-8, with no BOM.
  std::string text;
  /// The encoding that a save would write, in the editor's own spelling. Empty if it is not known.
  std::string encoding;

  bool operator==(const Buffer&) const = default;
};

/// The user's editor, whose unsaved buffers count as their files. It answers without asking them.
class Editor {
 public:
  virtual ~Editor() = default;

  virtual std::vector<Buffer> unsaved() = 0;
  /// Returns false if the buffer has changed since. The hunks have no context.
  virtual bool edit(const Buffer& buffer, const std::vector<Hunk>& hunks) = 0;
  /// Tells the editor that these absolute paths have changed on disk.
  virtual void on_landed(const std::vector<std::string>& paths) = 0;
};

/// The unsaved buffers of a draft's files, as the editor last listed them. Without an editor there
/// are none.
class Buffers {
 public:
  Buffers(const std::vector<sandbox::Layer>& layers, const Blobs& blobs)
      : layers_(layers), blobs_(blobs) {}

  void attach(Editor* editor) { editor_ = editor; }
  /// Asks the editor for its buffers.
  void update();
  void set(std::vector<Buffer> listed);
  /// Grows with each `update` or `set`.
  size_t generation() const { return generation_; }
  /// Grows only with those that find other buffers than before.
  size_t revision() const { return revision_; }

  bool has(const Place& place) const { return buffers_.contains(place); }
  /// What the file would hold once saved, given its version on disk. Unset if it has no buffer.
  std::optional<Version> version_at(const Place& place, const Version& saved) const;

  /// Whether an edit can take a buffer from one version to the other.
  bool can_hold(const Place& place, const Version& before, const Version& after) const;
  /// Returns false if the editor has not made the edit.
  bool write(const Place& place, const Version& after);
  void announce(const std::vector<Place>& landed) const;

 private:
  /// A version as a buffer's text. Unset if a save in that charset would not give the version.
  std::optional<std::string> text_of(const Version& version, const std::string& charset) const;

  const std::vector<sandbox::Layer>& layers_;
  const Blobs& blobs_;
  Editor* editor_ = nullptr;
  std::map<Place, Buffer> buffers_;
  size_t generation_ = 0;
  size_t revision_ = 0;
};

/// Whether a file's text can go to an editor and back with no loss.
bool is_unicode_file(const Blobs& blobs, const Version& version);
/// An editor's text, with the encoding and the BOM that `file` has.
std::string saved_like(const std::string& file, std::string_view text);

}  // namespace galley::changes
