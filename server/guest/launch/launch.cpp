#include "guest/launch/launch.hpp"

namespace galley::guest {
namespace {

const std::vector<std::string>& words_for(const config::Guest& guest, Interface interface) {
  return interface == Interface::acp ? guest.command : guest.terminal_command;
}

}  // namespace

bool is_installed(const config::Guest& guest, Interface interface) {
  return !words_for(guest, interface).empty();
}

Launch::Launch(workspace::Runtime& /*runtime*/, const config::Guest& guest, Interface interface,
               const std::string& folder, sandbox::Access access)
    : command_{.arguments = words_for(guest, interface),
               .folder = folder,
               .access = access,
               .timeout = {},
               .reach = {.hosts = guest.hosts},
               .variables = guest.env} {
  command_.acts_unasked = true;
  for (const std::string& word : command_.arguments) {
    if (word.starts_with('/')) command_.reach.readable.push_back(word);
  }
}

}  // namespace galley::guest
