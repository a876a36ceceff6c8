#include "model/image.hpp"

#include <algorithm>
#include <array>

#include "model/images/exif.hpp"
#include "model/images/pixels.hpp"
#include "support.hpp"

namespace {

namespace model = galley::model;

/// Black, but for a white quarter at the top left.
model::Pixels marked_pixels(int width, int height) {
  model::Pixels pixels{{width, height}, {}};
  for (int at = 0; at < width * height; ++at) {
    const std::uint8_t shade = at % width < width / 2 && at / width < height / 2 ? 255 : 0;
    pixels.bytes.insert(pixels.bytes.end(), {shade, shade, shade, 255});
  }
  return pixels;
}

std::string with_orientation(const std::string& jpeg, char orientation) {
  using namespace std::string_literals;
  const std::string tiff = "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation;
  return jpeg.substr(0, 2) + "\xFF\xE1\0\x22"s + "Exif\0\0"s + tiff + std::string(6, '\0') +
         jpeg.substr(2);
}

/// An interlaced GIF of `marked_pixels` that is eight rows high. Its black is transparent.
std::string marked_gif(int width) {
  using namespace std::string_literals;
  const std::string size = {static_cast<char>(width % 256), static_cast<char>(width / 256), 8, 0};
  std::string file =
      "GIF89a" + size + "\x80\0\0\0\0\0\xFF\xFF\xFF!\xF9\4\1\0\0\0\0,\0\0\0\0"s + size + "\x40\7";
  for (const int row : {0, 4, 2, 6, 1, 3, 5, 7}) {
    for (int column = 0; column < width; ++column) {
      // Each block clears the table of codes, so that a code stays one byte.
      file += {2, '\x80', column < width / 2 && row < 4 ? '\1' : '\0'};
    }
  }
  return file + "\1\x81\0;"s;
}

/// Counts in reading order, from 0 to 3.
size_t white_corner(const model::Pixels& pixels) {
  const size_t row = static_cast<size_t>(pixels.size.width) * 4;
  const size_t all = pixels.bytes.size();
  const std::array<size_t, 4> corners = {0, row - 4, all - row, all - 4};
  const auto is_white = [&](size_t at) { return pixels.bytes[at] > 200; };
  return static_cast<size_t>(std::ranges::find_if(corners, is_white) - corners.begin());
}

}  // namespace

TEST_CASE("each EXIF orientation is read, and sets the image upright") {
  const std::string jpeg = model::encode_jpeg(marked_pixels(32, 16), 90);
  const std::array<size_t, 8> corners = {0, 1, 3, 2, 0, 1, 3, 2};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    const std::string file = with_orientation(jpeg, orientation);
    REQUIRE(model::orientation_of(file) == orientation);
    const model::Pixels turned =
        model::upright(model::decode_scaled(file, 100).value_or(model::Pixels()), orientation);
    CHECK(turned.size.width == (orientation >= 5 ? 16 : 32));
    CHECK(white_corner(turned) == corners.at(static_cast<size_t>(orientation) - 1));
  }
  CHECK(model::image_of(with_orientation(jpeg, 6)).base64 != model::image_of(jpeg).base64);
}

TEST_CASE("a JPEG that ends anywhere is read without harm") {
  const std::string file = with_orientation(model::encode_jpeg(marked_pixels(8, 8), 90), 6);
  for (size_t size = 3; size < file.size(); ++size) {
    CHECK(model::image_of(std::string(file, 0, size)).type == "image/jpeg");
  }
}

TEST_CASE("scaling keeps the shape and the picture") {
  for (const std::string& file : {model::encode_png(marked_pixels(401, 99)),
                                  model::encode_jpeg(marked_pixels(401, 99), 90)}) {
    const model::Pixels scaled = model::decode_scaled(file, 40).value_or(model::Pixels());
    REQUIRE(scaled.size.width == 40);
    CHECK(scaled.size.height >= 9);
    CHECK(scaled.size.height <= 10);
    CHECK(white_corner(scaled) == 0);
    CHECK(scaled.bytes.at(scaled.bytes.size() - 4) < 50);
  }
}

TEST_CASE("a large GIF is scaled down, and a cut one is read without harm") {
  const model::Pixels pixels = model::decode_scaled(marked_gif(4), 100).value_or(model::Pixels());
  std::vector<std::uint8_t> expected = marked_pixels(4, 8).bytes;
  for (size_t at = 0; at < expected.size(); at += 4) {
    expected[at + 3] = expected[at];
  }
  CHECK(pixels.bytes == expected);
  CHECK(model::image_of(marked_gif(2001)).type == "image/png");
  const std::string small = marked_gif(4);
  for (size_t size = 3; size < small.size() - 5; ++size) {
    CHECK(model::image_of(small.substr(0, size)).type == "image/gif");
    CHECK_FALSE(model::decode_scaled(small.substr(0, size), 100));
  }
}
