#include "mirror/translation/elf_search_path.hpp"

#include <algorithm>
#include <map>

namespace galley::sandbox {
namespace {

// These follow the System V ABI. macOS has no <elf.h>.
constexpr std::string_view elf64_little_endian = "\177ELF\2\1";
constexpr size_t elf_header_size = 64;
constexpr size_t elf_segment_size = 56;
constexpr size_t elf_dynamic_entry_size = 16;
constexpr std::uint64_t elf_load_segment = 1;
constexpr std::uint64_t elf_dynamic_segment = 2;
constexpr std::uint64_t elf_string_table_tag = 5;
constexpr std::uint64_t elf_rpath_tag = 15;
constexpr std::uint64_t elf_runpath_tag = 29;

constexpr size_t elf_part_limit = size_t{64} * 1024;
constexpr std::uint64_t elf_offset_limit = std::uint64_t{1} << 48U;

struct ElfSegment {
  std::uint64_t type = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

struct ElfDynamicValue {
  std::uint64_t value = 0;
  std::uint64_t offset = 0;
};

std::uint64_t little_endian_at(std::string_view bytes, size_t offset, size_t size = 8) {
  std::uint64_t number = 0;
  for (size_t index = size; index-- > 0;) {
    number = number << 8U | static_cast<unsigned char>(bytes.at(offset + index));
  }
  return number;
}

/// A damaged file can give any offset and size.
std::string elf_part_at(const Fd& file, std::uint64_t offset, std::uint64_t size) {
  if (offset > elf_offset_limit) return "";
  return read_at(file, offset, std::min<std::uint64_t>(size, elf_part_limit));
}

std::vector<ElfSegment> elf_segments_of(const Fd& file) {
  const std::string header = read_at(file, 0, elf_header_size);
  if (header.size() < elf_header_size || !header.starts_with(elf64_little_endian)) return {};
  const std::string table = elf_part_at(file, little_endian_at(header, 32),
                                        little_endian_at(header, 56, 2) * elf_segment_size);
  std::vector<ElfSegment> segments;
  for (size_t at = 0; at + elf_segment_size <= table.size(); at += elf_segment_size) {
    segments.push_back({.type = little_endian_at(table, at, 4),
                        .offset = little_endian_at(table, at + 8),
                        .address = little_endian_at(table, at + 16),
                        .size = little_endian_at(table, at + 32)});
  }
  return segments;
}

std::map<std::uint64_t, ElfDynamicValue> elf_values_by_tag(const Fd& file,
                                                           const ElfSegment& dynamic) {
  const std::string table = elf_part_at(file, dynamic.offset, dynamic.size);
  std::map<std::uint64_t, ElfDynamicValue> values;
  for (size_t at = 0; at + elf_dynamic_entry_size <= table.size(); at += elf_dynamic_entry_size) {
    const std::uint64_t tag = little_endian_at(table, at);
    if (tag == 0) break;
    values[tag] = {little_endian_at(table, at + 8), dynamic.offset + at + 8};
  }
  return values;
}

}  // namespace

std::optional<ElfSearchPath> ElfSearchPath::read(const Fd& file) {
  const std::vector<ElfSegment> segments = elf_segments_of(file);
  const auto dynamic = std::ranges::find(segments, elf_dynamic_segment, &ElfSegment::type);
  if (dynamic == segments.end()) return std::nullopt;
  const auto values = elf_values_by_tag(file, *dynamic);
  const auto entry =
      values.find(values.contains(elf_runpath_tag) ? elf_runpath_tag : elf_rpath_tag);
  if (entry == values.end() || !values.contains(elf_string_table_tag)) return std::nullopt;

  const std::uint64_t address = values.at(elf_string_table_tag).value + entry->second.value;
  const auto segment = std::ranges::find_if(segments, [&](const ElfSegment& each) {
    return each.type == elf_load_segment && address - each.address < each.size;
  });
  if (segment == segments.end()) return std::nullopt;
  ElfSearchPath found{.text_offset = segment->offset + address - segment->address,
                      .index = entry->second.value,
                      .index_offset = entry->second.offset};
  const std::string rest = elf_part_at(file, found.text_offset, elf_part_limit);
  if (rest.find('\0') == std::string::npos || found.index > found.text_offset) return std::nullopt;
  found.text = rest.substr(0, rest.find('\0'));
  const std::uint64_t before_size = std::min<std::uint64_t>(found.index, elf_part_limit);
  const std::string before = read_at(file, found.text_offset - before_size, before_size);
  found.room = found.text.size() + before.size() - (before.find_last_not_of('/') + 1);
  return found;
}

std::vector<BytePatch> ElfSearchPath::replace(const std::string& new_text) const {
  std::string new_index;
  for (std::uint64_t rest = index + text.size() - new_text.size(); new_index.size() < 8;
       rest >>= 8U) {
    new_index += static_cast<char>(rest & 0xFFU);
  }
  return {{text_offset + text.size() - room, std::string(room - new_text.size(), '/') + new_text},
          {index_offset, new_index}};
}

}  // namespace galley::sandbox
