#pragma once

#include "tools/text/file_codec.hpp"
#include "tools/tool.hpp"

namespace galley::tools {

/// Asks the editor, and then each `.editorconfig` above the file, as the draft has them. Call it
/// with the workspace unlocked.
NamedEncoding named_encoding(const ToolContext& context, const sandbox::Place& place);

}  // namespace galley::tools
