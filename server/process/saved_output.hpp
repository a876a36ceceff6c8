#pragma once

#include <optional>

#include "galley/sandbox/tree.hpp"
#include "process/bounded_output.hpp"

namespace galley::process {

/// Where output that is too long for the model is saved. The folder lies in the temp folder of
/// commands, so they can search it, and it goes when the session ends.
struct OutputFolder {
  static constexpr std::string_view name = "galley-output";
  /// `file_read` takes no larger file.
  static constexpr size_t file_limit = size_t{16} << 20;
  /// The oldest files make room for a new one.
  static constexpr size_t total_limit = size_t{64} << 20;

  /// The temp folder on this machine. If it is empty, nothing is saved.
  std::string temp;
  /// The same folder, as commands see it.
  std::string temp_in_sandbox;
};

/// Saves one output, which must be masked already. A failure to save is not thrown, but becomes
/// the remark.
class OutputFile {
 public:
  explicit OutputFile(OutputFolder folder) : folder_(std::move(folder)) {}

  void append(std::string_view bytes);
  /// Returns a remark in brackets that tells the model where the output is.
  std::string finish();

 private:
  OutputFolder folder_;
  std::string unfinished_name_;
  sandbox::Fd file_;
  std::uint64_t total_ = 0;
  /// The FNV-1a hash of the content names the file, so that a repeated call has the same result.
  std::uint64_t hash_ = 0xcbf29ce484222325;
  std::string failure_;
};

/// Saves `text`, and returns the remark of `OutputFile::finish`.
std::string save_output(const OutputFolder& folder, std::string_view text);

/// Keeps the ends of a command's output, and saves all of it once that is longer. It does no
/// locking.
class CommandOutput {
 public:
  explicit CommandOutput(OutputFolder folder = {}) : folder_(std::move(folder)) {}

  bool empty() const { return ends_.empty(); }
  void append(std::string_view bytes);
  /// Returns the output since the last call, with a remark in place of what is left out.
  std::string take();

 private:
  OutputFolder folder_;
  BoundedOutput ends_;
  /// The output until it is long enough to need a file.
  std::string unsaved_;
  std::optional<OutputFile> file_;
};

}  // namespace galley::process
