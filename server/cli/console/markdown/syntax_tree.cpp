#include "cli/console/markdown/syntax_tree.hpp"

#include <cmark-gfm-core-extensions.h>

#include <mutex>

namespace galley::cli {

Document parse_markdown(std::string_view source) {
  static std::once_flag registered;
  std::call_once(registered, cmark_gfm_core_extensions_ensure_registered);
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(CMARK_OPT_VALIDATE_UTF8 | CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE),
      cmark_parser_free);
  for (const char* name : {"table", "strikethrough"}) {
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
  }
  cmark_parser_feed(parser.get(), source.data(), source.size());
  return {cmark_parser_finish(parser.get()), cmark_node_free};
}

std::vector<cmark_node*> children_of(cmark_node* node) {
  std::vector<cmark_node*> children;
  for (cmark_node* child = cmark_node_first_child(node); child != nullptr;
       child = cmark_node_next(child)) {
    children.push_back(child);
  }
  return children;
}

bool is_node(cmark_node* node, std::string_view type) {
  return node != nullptr && cmark_node_get_type_string(node) == type;
}

std::string_view literal_of(cmark_node* node) {
  const char* literal = cmark_node_get_literal(node);
  return literal != nullptr ? literal : "";
}

std::string plain_text_of(cmark_node* node) {
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(node),
                                                                     cmark_iter_free);
  std::string text;
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    text += literal_of(cmark_iter_get_node(walk.get()));
  }
  return text;
}

}  // namespace galley::cli
