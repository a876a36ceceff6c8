#pragma once

#include "process/program.hpp"

namespace galley::process {

using Arguments = std::vector<std::string>;

/// Runs git for Galley itself, in one folder. It holds no state that changes, so any thread may
/// call it. Each call throws `Stopped` on `stop`.
class Git {
 public:
  static constexpr size_t read_limit = size_t{16} << 20;

  /// For reading a repository: git takes no locks, starts no file monitor and takes paths
  /// literally. Output beyond `read_limit` is dropped.
  Git(Launcher& launcher, std::string folder, std::stop_token stop);
  /// For other uses: `base` holds the program, its options, the folder and the variables. All
  /// output is kept.
  Git(Launcher& launcher, sandbox::Command base, std::stop_token stop);

  ProgramResult try_run(const Arguments& arguments, std::string_view input = "",
                        Streams streams = Streams::separate) const;
  /// Returns git's output, and throws if it fails.
  std::string run(const Arguments& arguments, std::string_view input = "") const;
  /// Like `run`, for one line of output, which is returned without its ending.
  std::string line(const Arguments& arguments, std::string_view input = "") const;
  /// Like `line`, but returns an empty string if git fails.
  std::string line_or_empty(const Arguments& arguments) const;
  /// Runs git once with each of `paths` as its last argument, all in one launch. Returns their
  /// output, whether or not they fail.
  std::string run_for_each(const Arguments& arguments, const Arguments& paths) const;

 private:
  sandbox::Command command_for(const Arguments& arguments) const;

  Launcher& launcher_;
  sandbox::Command base_;
  std::stop_token stop_;
  size_t output_limit_ = std::string::npos;
};

}  // namespace galley::process
