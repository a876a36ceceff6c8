#include "model/images/gif.hpp"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <utility>

namespace galley::model {
namespace {

/// `DGifSlurp` would decode every frame, which a small file can make take any amount of memory.
class GifReader {
 public:
  explicit GifReader(std::string_view file) : unread_(file), gif_(DGifOpen(this, read, nullptr)) {}
  ~GifReader() { DGifCloseFile(gif_, nullptr); }
  GifReader(const GifReader&) = delete;
  GifReader& operator=(const GifReader&) = delete;

  /// Reads up to the first frame's pixels, and returns the size of the whole picture.
  std::optional<PixelSize> begin() {
    if (gif_ == nullptr) return std::nullopt;
    GifRecordType type = EXTENSION_RECORD_TYPE;
    while (type == EXTENSION_RECORD_TYPE) {
      if (DGifGetRecordType(gif_, &type) == GIF_ERROR) return std::nullopt;
      if (type == EXTENSION_RECORD_TYPE && !read_extension()) return std::nullopt;
    }
    if (type != IMAGE_DESC_RECORD_TYPE || DGifGetImageDesc(gif_) == GIF_ERROR) return std::nullopt;
    const GifImageDesc& frame = gif_->Image;
    if (frame.Width <= 0 || frame.Height <= 0) return std::nullopt;
    return PixelSize{std::max(gif_->SWidth, frame.Left + frame.Width),
                     std::max(gif_->SHeight, frame.Top + frame.Height)};
  }

  bool draw_frame(Pixels& pixels) {
    const GifImageDesc& frame = gif_->Image;
    const ColorMapObject* colours = frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap;
    if (colours == nullptr) return false;
    std::vector<GifPixelType> line(static_cast<size_t>(frame.Width));
    for (const int row : rows_in_stored_order()) {
      if (DGifGetLine(gif_, line.data(), frame.Width) == GIF_ERROR) return false;
      const std::ptrdiff_t start = std::ptrdiff_t{frame.Top + row} * pixels.size.width + frame.Left;
      std::uint8_t* target = pixels.bytes.data() + start * 4;
      for (const int index : line) {
        std::array<std::uint8_t, 4> pixel{};
        if (index != transparent_ && index < colours->ColorCount) {
          const GifColorType& colour = colours->Colors[index];
          pixel = {colour.Red, colour.Green, colour.Blue, 255};
        }
        target = std::ranges::copy(pixel, target).out;
      }
    }
    return true;
  }

 private:
  static int read(GifFileType* gif, GifByteType* bytes, int size) {
    std::string_view& unread = static_cast<GifReader*>(gif->UserData)->unread_;
    const size_t count = unread.copy(reinterpret_cast<char*>(bytes), static_cast<size_t>(size));
    unread.remove_prefix(count);
    return static_cast<int>(count);
  }

  bool read_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    if (DGifGetExtension(gif_, &code, &block) == GIF_ERROR) return false;
    GraphicsControlBlock control{};
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK)
      transparent_ = control.TransparentColor;
    while (block != nullptr) {
      if (DGifGetExtensionNext(gif_, &block) == GIF_ERROR) return false;
    }
    return true;
  }

  std::vector<int> rows_in_stored_order() const {
    // Each pass has its first row, and the distance between its rows.
    using Passes = std::vector<std::pair<int, int>>;
    const Passes passes =
        gif_->Image.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}};
    std::vector<int> rows;
    for (const auto& [first, distance] : passes) {
      for (int row = first; row < gif_->Image.Height; row += distance) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  std::string_view unread_;
  GifFileType* gif_;
  int transparent_ = NO_TRANSPARENT_COLOR;
};

}  // namespace

std::optional<PixelSize> gif_size_of(std::string_view file) {
  return GifReader(file).begin();
}

std::optional<Pixels> decode_gif(std::string_view file) {
  GifReader reader(file);
  const auto size = reader.begin();
  if (!size) return std::nullopt;
  Pixels pixels = blank_pixels(*size);
  if (!reader.draw_frame(pixels)) return std::nullopt;
  return pixels;
}

}  // namespace galley::model
