#pragma once

#include "model/model.hpp"

/// Recovers the tool calls that a model writes into its text, where the server fails to parse them.
namespace galley::model {

inline constexpr std::string_view hermes_tag = "<tool_call>";
inline constexpr std::string_view function_tag = "<function=";
/// A model that writes this tag is making up its call's result.
inline constexpr std::string_view response_tag = "<tool_response>";

/// Whether what comes after this text is inside a code span or block, and so only quoted.
bool ends_in_code(std::string_view text);

/// Moves the calls to `tools` out of the text, and onto `calls` unless they are there already.
/// Returns the rest of the text, short of any result that the model has made up.
std::string recover_calls(std::string_view text, const std::vector<ToolSpec>& tools,
                          std::vector<ToolCall>& calls);

/// Writes the prompt that teaches a model to print its calls. The first tool is the example, and
/// should take a path.
std::string describe_tools(const std::vector<ToolSpec>& tools);
std::string print_call(const ToolCall& call);

}  // namespace galley::model
