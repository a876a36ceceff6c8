#include "model/images/exif.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace galley::model {
namespace {

using namespace std::string_view_literals;
using std::endian;

constexpr std::string_view exif_header = "Exif\0\0"sv;
constexpr size_t orientation_tag = 0x112;
constexpr size_t tiff_entry_size = 12;

/// Unlike `substr`, this gives nothing for a start beyond the end.
std::string_view slice(std::string_view bytes, size_t start, size_t size) {
  return bytes.substr(std::min(start, bytes.size()), size);
}

size_t number_at(std::string_view bytes, size_t start, size_t size, endian order) {
  const std::string_view digits = slice(bytes, start, size);
  size_t number = 0;
  for (size_t at = 0; at < digits.size(); ++at) {
    const char digit = digits[order == endian::big ? at : digits.size() - 1 - at];
    number = number * 256 + static_cast<std::uint8_t>(digit);
  }
  return number;
}

std::string_view exif_of_jpeg(std::string_view file) {
  for (size_t at = 2; slice(file, at, 1) == "\xFF";) {
    const size_t size = number_at(file, at + 2, 2, endian::big);
    const std::string_view data = slice(file, at + 4, size);
    if (slice(file, at + 1, 1) == "\xE1" && data.starts_with(exif_header)) return data;
    at += 2 + size;
  }
  return {};
}

std::string_view exif_of_png(std::string_view file) {
  for (size_t at = 8; at < file.size();) {
    const size_t size = number_at(file, at, 4, endian::big);
    if (slice(file, at + 4, 4) == "eXIf") return slice(file, at + 8, size);
    at += 12 + size;
  }
  return {};
}

std::string_view exif_of_webp(std::string_view file) {
  for (size_t at = 12; at < file.size();) {
    const size_t size = number_at(file, at + 4, 4, endian::little);
    if (slice(file, at, 4) == "EXIF") return slice(file, at + 8, size);
    at += 8 + size + size % 2;
  }
  return {};
}

}  // namespace

int orientation_of(std::string_view file) {
  std::string_view tiff;
  if (file.starts_with("\xFF\xD8")) tiff = exif_of_jpeg(file);
  if (file.starts_with("\x89PNG")) tiff = exif_of_png(file);
  if (file.starts_with("RIFF")) tiff = exif_of_webp(file);
  if (tiff.starts_with(exif_header)) tiff.remove_prefix(exif_header.size());
  const endian order = tiff.starts_with("MM") ? endian::big : endian::little;
  const size_t directory = number_at(tiff, 4, 4, order);
  const size_t entries = number_at(tiff, directory, 2, order);
  for (size_t index = 0; index < entries; ++index) {
    const size_t entry = directory + 2 + index * tiff_entry_size;
    if (number_at(tiff, entry, 2, order) != orientation_tag) continue;
    const size_t orientation = number_at(tiff, entry + 8, 2, order);
    if (orientation >= 1 && orientation <= 8) return static_cast<int>(orientation);
  }
  return 1;
}

}  // namespace galley::model
