#include "model/image.hpp"

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "base/text.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"
#include "model/images/exif.hpp"
#include "model/images/pixels.hpp"

namespace galley::model {
namespace {

/// Anthropic takes 5 MiB of base64.
constexpr size_t sent_size_limit = (size_t{5} << 20) / 4 * 3;
/// Anthropic takes no more once a request has over twenty images.
constexpr int longest_side = 2000;
constexpr size_t file_size_limit = size_t{16} << 20;
/// A tiny file can claim any size, and decoding takes four bytes for each pixel.
constexpr std::int64_t megapixel_limit = 64;

struct Format {
  std::string_view type;
  /// How its first three bytes are encoded.
  std::string_view start;
};

constexpr std::array<Format, 4> formats = {
    {{"image/png", "iVBO"}, {"image/jpeg", "/9j/"}, {"image/gif", "R0lG"}, {"image/webp", "UklG"}}};

std::string type_of(std::string_view base64) {
  const auto* format = std::ranges::find(formats, base64.substr(0, 4), &Format::start);
  return format != formats.end() ? std::string(format->type) : "";
}

Image encoded_image(std::string_view bytes) {
  std::string base64 = sandbox::to_base64(bytes);
  std::string type = type_of(base64);
  return {std::move(type), std::move(base64)};
}

/// Returns an empty string if the text is no base64.
std::string bytes_of_base64(std::string_view text) {
  namespace iterators = boost::archive::iterators;
  using Sextets = iterators::binary_from_base64<std::string_view::const_iterator>;
  using Decoder = iterators::transform_width<Sextets, 8, 6>;
  const size_t size = (text.find_last_not_of('=') + 1) * 3 / 4;
  // Boost reads whole groups of four.
  const std::string padded = std::string(text) + "===";
  std::string bytes;
  try {
    std::copy_n(Decoder(std::string_view(padded).begin()), size, std::back_inserter(bytes));
  } catch (const iterators::dataflow_exception&) {
    bytes.clear();
  }
  return bytes;
}

/// A screenshot stays free of loss if it can.
std::string smallest_needed(const Pixels& pixels, bool is_photograph) {
  std::string file = is_photograph ? encode_jpeg(pixels, 85) : encode_png(pixels);
  for (int quality = 80; file.size() > sent_size_limit && quality > 0; quality -= 25) {
    file = encode_jpeg(pixels, quality);
  }
  return file;
}

}  // namespace

bool is_image(std::string_view start) {
  // Text can start with "GIF", and other formats than WebP with "RIFF".
  if (!is_binary(start) || (start.starts_with("RIFF") && start.find("WEBP") != 8)) return false;
  return !type_of(sandbox::to_base64(start.substr(0, 3))).empty();
}

Image image_of(std::string_view bytes) {
  const std::string type = type_of(sandbox::to_base64(bytes.substr(0, 3)));
  if (type.empty()) throw Error("An image must be a PNG, JPEG, GIF or WebP.");
  if (bytes.size() > file_size_limit)
    throw Error("An image may have {}. Scale it down.", size_text(file_size_limit));
  const auto [width, height] = pixel_size_of(bytes).value_or(PixelSize());
  if (std::int64_t{width} * height > megapixel_limit * 1'000'000) {
    throw Error("An image may have {} megapixels, and this one is {} by {}. Scale it down.",
                megapixel_limit, width, height);
  }
  const int orientation = orientation_of(bytes);
  const bool is_small = bytes.size() <= sent_size_limit;
  if (is_small && std::max(width, height) <= longest_side && orientation == 1)
    return encoded_image(bytes);
  if (const auto pixels = decode_scaled(bytes, longest_side))
    return encoded_image(smallest_needed(upright(*pixels, orientation), type == "image/jpeg"));
  // The server may still be able to read it.
  if (is_small) return encoded_image(bytes);
  throw Error("An animated WebP, or an image that is damaged, may have {}. Scale it down.",
              size_text(sent_size_limit));
}

Image fit_image(const Image& image) {
  const std::string type = type_of(image.base64);
  if (!type.empty() && type != image.type)
    throw Error("An image is sent as {}, but is {}.", shorten(image.type, 40), type);
  return image_of(bytes_of_base64(image.base64));
}

Image read_image(const std::string& path) {
  // A shell's <(...) is read to its end, but a FIFO that nobody writes is not waited for.
  const sandbox::Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || ::fcntl(file.get(), F_SETFL, 0) != 0) throw_errno("cannot open {}", path);
  try {
    return image_of(file.read(file_size_limit + 1));
  } catch (const std::runtime_error& failure) {
    throw Error("{}: {}", path, failure.what());
  }
}

}  // namespace galley::model
