#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// Reads `/proc` and `/sys`. A process can end at any moment, so no failure here is an error.
namespace galley::sandbox {

std::string read_kernel_file(const std::string& path);
std::vector<std::filesystem::path> list_kernel_folder(const std::filesystem::path& folder);
/// Returns the number after `label` at the start of a line. An empty label means the first line.
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label);
/// Returns the children of all of a process's threads.
std::vector<int> children_of(int pid, bool has_one_thread = false);

}  // namespace galley::sandbox
