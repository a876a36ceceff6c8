#pragma once

#include <vector>

#include "cli/piped_input.hpp"
#include "remote/address.hpp"

namespace galley::cli {

struct RemoteOptions {
  remote::Address address;
  /// The whole command line, without the program's name.
  std::vector<std::string> words;
  std::optional<PipedInput> input;
  /// The options that open the command's conversation again. Empty if it has none.
  std::string resume_options;
  /// A new conversation is stored only with its first message, and only the other side sees that.
  bool may_be_unstored = false;
  /// The output is `galley run --json`'s, which has to end in an `end` or an `error`.
  bool prints_events = false;
};

/// Runs the command on the other machine, and returns its exit status.
int run_remotely(const RemoteOptions& options);

}  // namespace galley::cli
