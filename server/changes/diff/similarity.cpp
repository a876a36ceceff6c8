#include "changes/diff/similarity.hpp"

#include <algorithm>
#include <iterator>

#include "base/text.hpp"

namespace galley::changes {
namespace {

constexpr std::uint64_t compared_size_limit = std::uint64_t{1} << 20;
constexpr size_t remembered_lines_limit = 500'000;

size_t total_size_of(const std::vector<std::pair<size_t, size_t>>& lines) {
  size_t total = 0;
  for (const auto& [hash, size] : lines) {
    total += size;
  }
  return total;
}

}  // namespace

const Similarity::Lines& Similarity::lines_of(const Version& version) {
  if (const auto known = lines_by_blob_.find(version.blob); known != lines_by_blob_.end())
    return known->second;
  const bool is_text = blobs_.encoding_of(version) != Encoding::binary;
  const std::string text = is_text ? blobs_.read_text(version) : "";
  Lines lines;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view content = without_ending(line);
    if (!content.empty()) lines.emplace_back(std::hash<std::string_view>()(content), line.size());
  }
  std::ranges::sort(lines);
  line_count_ += lines.size();
  return lines_by_blob_[version.blob] = std::move(lines);
}

size_t Similarity::between(const Version& left, const Version& right) {
  const auto [smaller, larger] = std::minmax(left.size, right.size);
  if (!left.is_file() || !right.is_file() || larger > compared_size_limit || 2 * smaller < larger)
    return 0;
  const Lines& left_lines = lines_of(left);
  const Lines& right_lines = lines_of(right);
  Lines shared;
  std::ranges::set_intersection(left_lines, right_lines, std::back_inserter(shared));
  if (shared.empty()) return 0;
  const size_t percentage =
      100 * total_size_of(shared) / std::max(total_size_of(left_lines), total_size_of(right_lines));
  return percentage < 50 ? 0 : percentage;
}

void Similarity::forget_if_large() {
  if (line_count_ <= remembered_lines_limit) return;
  lines_by_blob_.clear();
  line_count_ = 0;
}

}  // namespace galley::changes
