#include "changes/landing/buffers.hpp"

#include <utility>

#include "base/charset.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// What a save would write in an encoding such as Latin-1. Unset for a buffer in any other.
std::optional<std::string> legacy_bytes_of(const Buffer& buffer) {
  const std::string charset = legacy_charset(buffer.encoding);
  return charset.empty() ? std::nullopt : to_charset(buffer.text, charset);
}

}  // namespace

void Buffers::update() {
  if (editor_ != nullptr) set(editor_->unsaved());
}

void Buffers::set(std::vector<Buffer> listed) {
  ++generation_;
  std::map<Place, Buffer> found;
  for (Buffer& buffer : listed) {
    if (!buffer.path.starts_with('/') || buffer.text.size() > text_limit) continue;
    // Text that its encoding cannot hold stays UTF-8, so that no character of the user's is lost.
    if (!legacy_bytes_of(buffer)) buffer.encoding.clear();
    if (const auto place = sandbox::locate(layers_, sandbox::resolve_links(buffer.path)))
      found[*place] = std::move(buffer);
  }
  if (found != buffers_) ++revision_;
  buffers_ = std::move(found);
}

std::optional<Version> Buffers::version_at(const Place& place, const Version& saved) const {
  const auto found = buffers_.find(place);
  if (found == buffers_.end()) return std::nullopt;
  if (saved.exists() && (!saved.is_file() || saved.size > text_limit)) return std::nullopt;
  const mode_t mode = saved.exists() ? saved.mode : sandbox::with_umask(0666);
  if (const auto bytes = legacy_bytes_of(found->second)) return blobs_.keep(*bytes, mode);
  return blobs_.keep(saved_like(blobs_.read(saved), found->second.text), mode);
}

std::optional<std::string> Buffers::text_of(const Version& version,
                                            const std::string& charset) const {
  if (charset.empty()) {
    if (!is_unicode_file(blobs_, version)) return std::nullopt;
    return std::string(without_bom(blobs_.read_text(version)));
  }
  if (!version.is_file() || !blobs_.is_text(version)) return std::nullopt;
  return from_charset(blobs_.read(version), charset);
}

bool Buffers::can_hold(const Place& place, const Version& before, const Version& after) const {
  if (after.mode != before.mode || blobs_.encoding_of(after) != blobs_.encoding_of(before))
    return false;
  const std::string charset = legacy_charset(buffers_.at(place).encoding);
  if (!text_of(after, charset)) return false;
  // UTF-8 is valid Latin-1 too, but the buffer would show it garbled.
  return charset.empty() || is_plainly_utf8(blobs_.read(before)) ||
         !is_plainly_utf8(blobs_.read(after));
}

bool Buffers::write(const Place& place, const Version& after) {
  Buffer& buffer = buffers_.at(place);
  std::optional<std::string> text = text_of(after, legacy_charset(buffer.encoding));
  if (!text || !editor_->edit(buffer, diff_lines(buffer.text, *text, 0))) return false;
  buffer.text = *std::move(text);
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
