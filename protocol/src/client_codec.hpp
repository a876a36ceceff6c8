#pragma once

#include "galley/protocol/acp_client.hpp"

/// Reads what an agent sends. A field that is missing or of another type counts as empty.
namespace galley::acp::client {

Capabilities decode_capabilities(const Json& result);
/// Takes any message with `configOptions`, `modes` or `models`.
std::vector<Option> decode_options(const Json& message);
CallUpdate decode_call(const Json& call);
/// Returns nothing for a kind of update that is of no use.
std::optional<Update> decode_update(const Json& update);
PromptResult decode_prompt_result(const Json& result);
std::vector<FormField> decode_form_fields(const Json& schema);
Json encode_form_values(const std::vector<FormField>& fields, const FormRequest::Values& values);

}  // namespace galley::acp::client
