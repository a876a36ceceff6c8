#include "linux/limits/proc_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

std::string read_kernel_file(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; file && (size = ::read(file.get(), chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), static_cast<size_t>(size));
  }
  return text;
}

std::vector<std::filesystem::path> list_kernel_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code gone;
  for (std::filesystem::directory_iterator at(folder, gone);
       !gone && at != std::filesystem::directory_iterator(); at.increment(gone)) {
    entries.push_back(at->path());
  }
  return entries;
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label) {
  size_t start = text.find(label);
  while (start != std::string_view::npos && start > 0 && text[start - 1] != '\n') {
    start = text.find(label, start + 1);
  }
  if (start != std::string_view::npos) start = text.find_first_not_of(" \t", start + label.size());
  if (start == std::string_view::npos) return std::nullopt;
  std::uint64_t number = 0;
  const auto parsed = std::from_chars(&text[start], text.data() + text.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace galley::sandbox
