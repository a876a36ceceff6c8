#pragma once

#include <string>

#include "model/api/quirks.hpp"

namespace galley::model {

/// Rewrites a tool's JSON Schema, which an MCP server may have written, into one that the model's
/// server takes. What it cannot say as a keyword it says in a description. Returns an empty string
/// for a plain schema without properties, which Gemini wants left out.
std::string adapt_schema(const std::string& schema, const Quirks& quirks);

}  // namespace galley::model
