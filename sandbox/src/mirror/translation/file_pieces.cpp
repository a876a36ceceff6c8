#include "mirror/translation/file_pieces.hpp"

#include <unistd.h>

#include <algorithm>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

/// Most files are small, and a buffer costs time to clear.
constexpr size_t first_piece_size = size_t{8} * 1024;
constexpr size_t piece_size = size_t{128} * 1024;

/// Returns the offset of the first data from `offset` on, or -1 if only a hole follows.
off_t next_data_in(const Fd& file, off_t offset) {
  const off_t found = ::lseek(file.get(), offset, SEEK_DATA);
  const bool is_at_end = found < 0 && errno == ENXIO;
  ::lseek(file.get(), 0, SEEK_SET);
  return is_at_end ? -1 : std::max(found, offset);
}

}  // namespace

std::string read_at(const Fd& file, std::uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t count =
        ::pread(file.get(), &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_errno("cannot read");
    if (count > 0) done += static_cast<size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

bool for_each_piece(const Fd& file, const PieceVisitor& visit) {
  constexpr std::string_view path_ends("\n\0\"", 3);
  std::uint64_t offset = 0;
  std::string pending;
  for (size_t wanted = first_piece_size;; wanted = piece_size) {
    const std::string chunk = read_at(file, offset + pending.size(), wanted);
    pending += chunk;
    if (chunk.size() < wanted) return pending.empty() || visit(offset, pending);
    const size_t last_end = chunk.find_last_of(path_ends);
    if (last_end == std::string::npos) continue;
    const size_t size = pending.size() - chunk.size() + last_end + 1;
    if (!visit(offset, std::string_view(pending).substr(0, size))) return false;
    pending.erase(0, size);
    offset += size;
    if (chunk.back() != '\0') continue;
    const off_t data = next_data_in(file, static_cast<off_t>(offset));
    if (data < 0) return true;
    offset = static_cast<std::uint64_t>(data);
  }
}

bool is_plain_text(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](char character) {
    const auto byte = static_cast<unsigned char>(character);
    return byte < ' ' && (byte < '\a' || byte > '\r') && byte != '\x1b';
  });
}

void copy_with_patches(const Fd& source, const Fd& target, const std::vector<BytePatch>& patches) {
  target.copy_from(source);
  ::lseek(source.get(), 0, SEEK_SET);
  for (const auto& [offset, bytes] : patches) {
    if (::lseek(target.get(), static_cast<off_t>(offset), SEEK_SET) < 0)
      throw_errno("cannot write");
    target.write(bytes);
  }
}

}  // namespace galley::sandbox
