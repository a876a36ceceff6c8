#include "changes/landing/buffers.hpp"

#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

void Buffers::update() {
  if (editor_ != nullptr) set(editor_->unsaved());
}

void Buffers::set(std::vector<Buffer> listed) {
  ++generation_;
  std::map<Place, Buffer> found;
  for (Buffer& buffer : listed) {
    if (!buffer.path.starts_with('/') || buffer.text.size() > text_limit) continue;
    if (const auto place = sandbox::locate(layers_, sandbox::resolve_links(buffer.path)))
      found[*place] = std::move(buffer);
  }
  buffers_ = std::move(found);
}

std::optional<Version> Buffers::version_at(const Place& place, const Version& saved) const {
  const auto found = buffers_.find(place);
  if (found == buffers_.end()) return std::nullopt;
  if (!saved.exists()) return blobs_.keep(found->second.text, sandbox::with_umask(0666));
  if (!saved.is_file() || saved.size > text_limit) return std::nullopt;
  return blobs_.keep(saved_like(blobs_.read(saved), found->second.text), saved.mode);
}

bool Buffers::can_hold(const Version& before, const Version& after) const {
  return is_unicode_file(blobs_, after) && after.mode == before.mode &&
         blobs_.encoding_of(after) == blobs_.encoding_of(before);
}

bool Buffers::write(const Place& place, const Version& after) {
  Buffer& buffer = buffers_.at(place);
  std::string text(without_bom(blobs_.read_text(after)));
  if (!editor_->edit(buffer, diff_lines(buffer.text, text, 0))) return false;
  buffer.text = std::move(text);
  return true;
}

void Buffers::announce(const std::vector<Place>& landed) const {
  if (editor_ == nullptr || landed.empty()) return;
  std::vector<std::string> paths;
  paths.reserve(landed.size());
  for (const Place& place : landed) {
    paths.push_back(sandbox::join(layers_.at(place.layer).path, place.path));
  }
  editor_->on_landed(paths);
}

bool is_unicode_file(const Blobs& blobs, const Version& version) {
  if (!version.is_file() || blobs.encoding_of(version) == Encoding::binary) return false;
  const std::string text = blobs.read_text(version);
  return to_utf8(text) == text;
}

std::string saved_like(const std::string& file, std::string_view text) {
  const Encoding encoding = encoding_of(file);
  std::string result(decode_text(file).starts_with(byte_order_mark) ? byte_order_mark : "");
  return encode_text(result.append(without_bom(text)), encoding);
}

}  // namespace galley::changes
