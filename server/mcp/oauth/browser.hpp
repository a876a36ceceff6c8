#pragma once

#include <string>

namespace galley::mcp::oauth {

/// Starts `$BROWSER`, or the desktop's browser, on an http or https URL, and does not wait for it.
/// Returns false if there is none that the user would see, as over SSH.
bool open_browser(const std::string& url);

}  // namespace galley::mcp::oauth
