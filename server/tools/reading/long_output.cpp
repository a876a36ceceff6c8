#include "tools/reading/long_output.hpp"

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "secrets/files.hpp"

namespace galley::tools {

process::OutputFolder output_folder(const ToolContext& context) {
  const std::string temp = sandbox::join(context.workspace.draft_folder(), "temp");
  const bool is_mounted = context.runtime.sandbox().has_mounts();
  return {temp, is_mounted ? "/tmp" : temp};
}

std::string cut_and_save(const ToolContext& context, std::string_view text, size_t limit) {
  context.secrets.add(secrets::secrets_in_diff(text));
  std::string masked = context.secrets.mask(text);
  if (masked.size() <= limit) return masked;
  return fmt::format("{}\n[{} left out]\n{}", shorten(masked, limit),
                     size_text(masked.size() - limit),
                     process::save_output(output_folder(context), masked));
}

}  // namespace galley::tools
