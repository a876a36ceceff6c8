#pragma once

#include <string>

namespace galley::http {

bool is_html(const std::string& content_type);

/// Converts a body to UTF-8. As in a browser, its byte order mark counts first, then the
/// Content-Type, and then the HTML's own declaration.
std::string decode(std::string_view body, const std::string& content_type);

}  // namespace galley::http
