#pragma once

#include "process/saved_output.hpp"
#include "tools/tool.hpp"

namespace galley::tools {

process::OutputFolder output_folder(const ToolContext& context);

/// Masks a text and returns its first `limit` bytes. A longer one is saved, and a last line then
/// says where.
std::string cut_and_save(const ToolContext& context, std::string_view text, size_t limit);

}  // namespace galley::tools
