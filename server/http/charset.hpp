#pragma once

#include <string>

namespace galley::http {

/// Whether a Content-Type is that of HTML or XHTML.
bool is_html(const std::string& content_type);

/// A body as UTF-8. As in a browser, its byte order mark counts first, then the Content-Type, and
/// then what HTML says of itself.
std::string decode(std::string_view body, const std::string& content_type);

}  // namespace galley::http
