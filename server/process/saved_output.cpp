#include "process/saved_output.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::process {
namespace {

constexpr std::uint64_t fnv_prime = 0x100000001b3;

/// A command may have put a link in the folder's place, which `Tree` does not follow.
sandbox::Tree open_output_folder(const OutputFolder& folder) {
  const sandbox::Tree temp(folder.temp);
  temp.make_folders(OutputFolder::name);
  return {temp.open_folder(OutputFolder::name),
          sandbox::join(folder.temp_in_sandbox, OutputFolder::name)};
}

/// Removes the oldest finished files, until `size` more bytes fit.
void make_room(const sandbox::Tree& folder, std::uint64_t size) {
  std::vector<sandbox::Child> files = folder.children("");
  std::ranges::sort(files, std::greater(),
                    [](const sandbox::Child& file) { return file.stat.modified; });
  for (const auto& [name, stat] : files) {
    if (stat.kind != sandbox::Kind::file || !name.ends_with(".txt")) continue;
    size += stat.size;
    if (size > OutputFolder::total_limit) folder.remove(name);
  }
}

}  // namespace

void OutputFile::append(std::string_view bytes) {
  const std::uint64_t before = std::exchange(total_, total_ + bytes.size());
  if (before >= OutputFolder::file_limit || !failure_.empty()) return;
  std::string kept(bytes.substr(0, OutputFolder::file_limit - before));
  // A NUL, as between the names that `find -print0` lists, would make the file count as binary.
  std::ranges::replace(kept, '\0', '\n');
  for (const char byte : kept) {
    hash_ = (hash_ ^ static_cast<unsigned char>(byte)) * fnv_prime;
  }
  try {
    if (!file_) {
      unfinished_name_ = random_id() + ".part";
      file_ = open_output_folder(folder_).create_file(unfinished_name_);
    }
    file_.write(kept);
  } catch (const std::runtime_error& failure) {
    failure_ = failure.what();
  }
}

std::string OutputFile::finish() {
  try {
    const sandbox::Tree folder = open_output_folder(folder_);
    if (!failure_.empty()) {
      folder.remove(unfinished_name_);
      throw Error("{}", failure_);
    }
    const std::string name = fmt::format("{:012x}.txt", hash_ >> 16U);
    make_room(folder, std::min<std::uint64_t>(total_, OutputFolder::file_limit));
    folder.move(unfinished_name_, folder, name);
    const std::string part = total_ > OutputFolder::file_limit
                                 ? "The first " + size_text(OutputFolder::file_limit)
                                 : "All";
    return fmt::format("[{} of the output is in {}]", part, sandbox::join(folder.path(), name));
  } catch (const std::runtime_error& failure) {
    return fmt::format("[The rest could not be saved: {}]", failure.what());
  }
}

std::string save_output(const OutputFolder& folder, std::string_view text) {
  OutputFile file(folder);
  file.append(text);
  return file.finish();
}

void CommandOutput::append(std::string_view bytes) {
  ends_.append(bytes);
  if (folder_.temp.empty()) return;
  if (!ends_.is_cut()) {
    unsaved_ += bytes;
    return;
  }
  if (!file_) file_.emplace(folder_).append(std::exchange(unsaved_, ""));
  file_->append(bytes);
}

std::string CommandOutput::take() {
  const std::string remark = file_ ? file_->finish() : "";
  file_.reset();
  unsaved_.clear();
  return std::exchange(ends_, BoundedOutput()).text(remark);
}

}  // namespace galley::process
