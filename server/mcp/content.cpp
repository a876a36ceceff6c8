#include "mcp/content.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/base64.hpp"
#include "mcp/credentials.hpp"

namespace galley::mcp {
namespace {

constexpr size_t image_count_limit = 8;
constexpr size_t resource_summary_limit = 300;

/// Collects the parts of one result.
class ContentReader {
 public:
  explicit ContentReader(const config::McpServer& server) : server_(server) {}

  void add_text(std::string text) { parts_.push_back(std::move(text)); }

  void add_block(const Json& block) {
    const std::string type = text_in(block, "type");
    if (type == "text") {
      add_text(text_in(block, "text"));
    } else if (type == "image" || type == "audio") {
      add_bytes(text_in(block, "mimeType"), text_in(block, "data"));
    } else if (type == "resource") {
      add_resource(member(block, "resource"));
    } else if (type == "resource_link") {
      add_text(fmt::format("[resource link: {}]", describe_resource(block, server_)));
      outcome_.has_resource_links = true;
    } else {
      add_text(fmt::format("[content of type \"{}\": not shown]", type));
    }
  }

  void add_resource(const Json& resource) {
    add_text(text_in(resource, "uri"));
    if (member(resource, "blob").is_string()) {
      add_bytes(text_in(resource, "mimeType"), text_in(resource, "blob"));
    } else {
      add_text(text_in(resource, "text"));
    }
  }

  Outcome finish(std::string_view if_empty) && {
    const std::string text = fmt::to_string(fmt::join(parts_, "\n"));
    outcome_.text = text.empty() ? std::string(if_empty) : without_credentials(text, server_);
    return std::move(outcome_);
  }

 private:
  void add_bytes(const std::string& mime_type, const std::string& base64) {
    const std::string type = mime_type.empty() ? "binary" : mime_type;
    std::optional<std::string> bytes = sandbox::from_base64(base64);
    if (!bytes) return add_text(fmt::format("[{}: not shown, since it is not base64]", type));
    // Servers send text as a blob when they do not know a file's type.
    if (!is_binary(*bytes) && to_utf8(*bytes) == *bytes) return add_text(*std::move(bytes));
    const std::string size = size_text(bytes->size());
    if (!type.starts_with("image/") || outcome_.images.size() == image_count_limit)
      return add_text(fmt::format("[{}, {}: not shown]", type, size));
    outcome_.images.push_back(*std::move(bytes));
    add_text(fmt::format("[image {}: {}, {}]", outcome_.images.size(), type, size));
  }

  const config::McpServer& server_;
  std::vector<std::string> parts_;
  Outcome outcome_;
};

bool is_written_in(const Json& value, const Json& block) {
  if (text_in(block, "type") != "text") return false;
  const Json& text = member(block, "text");
  return value == text || value == parse_or_null(text_in(block, "text"));
}

/// A server should repeat its structured content as text, but many send only a summary there.
bool is_repeated_in(const Json& structured, const Json& blocks) {
  const auto has_it = [&](const Json& block) { return is_written_in(structured, block); };
  if (std::any_of(blocks.begin(), blocks.end(), has_it)) return true;
  // Older versions allow only an object, so servers wrap any other value, as in {"result": 42}.
  if (!structured.is_object() || structured.size() != 1) return false;
  const Json& wrapped = structured.front();
  if (blocks.size() == 1 && is_written_in(wrapped, blocks.front())) return true;
  return wrapped.is_array() && !wrapped.empty() &&
         std::equal(wrapped.begin(), wrapped.end(), blocks.begin(), blocks.end(), is_written_in);
}

}  // namespace

Outcome read_tool_result(const Json& result, const config::McpServer& server) {
  ContentReader reader(server);
  const Json& blocks = list_in(result, "content");
  for (const Json& block : blocks) {
    reader.add_block(block);
  }
  const Json& structured = member(result, "structuredContent");
  if (!structured.is_null() && !is_repeated_in(structured, blocks))
    reader.add_text(dump_json(structured));
  Outcome outcome = std::move(reader).finish("The tool returned nothing.");
  outcome.failed = member(result, "isError") == true;
  return outcome;
}

Outcome read_resource_contents(const Json& result, const config::McpServer& server) {
  ContentReader reader(server);
  for (const Json& resource : list_in(result, "contents")) {
    reader.add_resource(resource);
  }
  return std::move(reader).finish("The resource is empty.");
}

Outcome read_prompt_messages(const Json& result, const config::McpServer& server) {
  const Json& messages = list_in(result, "messages");
  const auto is_reply = [](const Json& message) { return text_in(message, "role") == "assistant"; };
  const bool is_dialogue = std::any_of(messages.begin(), messages.end(), is_reply);
  ContentReader reader(server);
  for (const Json& message : messages) {
    // A prompt's messages stay plain text, since a server must not put words into the model's own
    // messages.
    if (is_dialogue) reader.add_text(is_reply(message) ? "[assistant]" : "[user]");
    reader.add_block(member(message, "content"));
  }
  return std::move(reader).finish("");
}

std::string describe_resource(const Json& resource, const config::McpServer& server) {
  std::vector<std::string> facts = {text_in(resource, "name"), text_in(resource, "mimeType")};
  if (const std::int64_t size = count_in(resource, "size"); size > 0)
    facts.push_back(size_text(static_cast<std::uint64_t>(size)));
  std::erase(facts, "");
  std::string summary = facts.empty() ? "" : fmt::format(" ({})", fmt::join(facts, ", "));
  if (const std::string description = text_in(resource, "description"); !description.empty())
    summary += ": " + description;
  const std::string uri = text_in(resource, resource.contains("uri") ? "uri" : "uriTemplate");
  return visible_line(without_credentials(uri, server) +
                      shorten(without_credentials(summary, server), resource_summary_limit));
}

}  // namespace galley::mcp
