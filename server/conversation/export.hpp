#pragma once

#include <string>

namespace galley::conversation {

/// A stored session as the user saw it, in Markdown.
std::string export_markdown(const std::string& session_id, const std::string& title);

}  // namespace galley::conversation
