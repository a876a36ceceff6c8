#pragma once

#include "config/guest.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "http/key_proxy.hpp"

namespace galley::guest {

/// What the user has set up for one of a guest's providers.
struct Provider {
  /// This points into the guest.
  const config::GuestKey* rule = nullptr;
  /// The server's key is empty if the user has none, or has turned its use off.
  http::KeyedServer server;
  /// Names the variable or the setting that holds the key.
  std::string key_source;
  /// The address is the user's own choice.
  bool is_gateway = false;
  /// Says why a key that the user has is not used. It may be empty.
  std::string remark;
};

/// Reads the environment, the saved keys and the user's own settings for the guest. Throws for an
/// address that is no URL.
std::vector<Provider> find_providers(const config::Guest& guest, const sandbox::UserFolders& user);

}  // namespace galley::guest
