#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/vm.hpp"
#include "store/database.hpp"

namespace galley::cli {

int build_vm_system(const std::vector<std::string>& packages) {
  // Opening the store makes Galley's state folder, with its private mode.
  std::ignore = store::open();
  std::vector<std::string> words = {
      "sh", "-c", std::string(sandbox::vm_build_script()), "galley build-vm",
      sandbox::vm_system_folder(sandbox::UserFolders::from_environment())};
  words.insert(words.end(), packages.begin(), packages.end());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  // The script takes this process's place, so that Ctrl-C reaches it and it can clean up.
  ::execv("/bin/sh", arguments.data());
  throw_errno("cannot start /bin/sh");
}

}  // namespace galley::cli
