#include "model/image.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"

namespace galley::model {
namespace {

/// Anthropic's limit, which is on the encoded form.
constexpr size_t base64_limit = size_t{5} << 20;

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

}  // namespace

void check_image(const Image& image) {
  if (image.base64.size() > base64_limit)
    throw Error("An image may have {}. Scale it down.", size_text(base64_limit / 4 * 3));
  const std::string type = type_of(image.base64);
  const bool is_base64 =
      image.base64.find_first_not_of(
          "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=") == std::string::npos;
  if (type.empty() || !is_base64) throw Error("An image must be a PNG, JPEG, GIF or WebP.");
  if (type != image.type)
    throw Error("An image is sent as {}, but is {}.", shorten(image.type, 40), type);
}

bool is_image(std::string_view start) {
  // Text can start with "GIF", and other formats than WebP with "RIFF".
  if (!is_binary(start) || (start.starts_with("RIFF") && start.find("WEBP") != 8)) return false;
  return !type_of(sandbox::to_base64(start.substr(0, 3))).empty();
}

Image image_of(std::string_view bytes) {
  Image image{.base64 = sandbox::to_base64(bytes.substr(0, base64_limit))};
  image.type = type_of(image.base64);
  check_image(image);
  return image;
}

Image read_image(const std::string& path) {
  // A shell's <(...) is read to its end, but a FIFO that nobody writes is not waited for.
  const sandbox::Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || ::fcntl(file.get(), F_SETFL, 0) != 0) throw_errno("cannot open {}", path);
  try {
    return image_of(file.read(base64_limit));
  } catch (const std::runtime_error& failure) {
    throw Error("{}: {}", path, failure.what());
  }
}

}  // namespace galley::model
