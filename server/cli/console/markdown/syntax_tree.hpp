#pragma once

#include <cmark-gfm.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// Parses Markdown with cmark-gfm, and reads the nodes.
namespace galley::cli {

using Document = std::unique_ptr<cmark_node, decltype(&cmark_node_free)>;

Document parse_markdown(std::string_view source);
std::vector<cmark_node*> children_of(cmark_node* node);
bool is_node(cmark_node* node, std::string_view type);
std::string_view literal_of(cmark_node* node);
std::string plain_text_of(cmark_node* node);

}  // namespace galley::cli
