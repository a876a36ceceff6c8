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
