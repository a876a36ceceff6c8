#include "cli/console/markdown/literal_marks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace galley::cli {
namespace {

bool is_emphasis(cmark_node* node) {
  return is_node(node, "emph") || is_node(node, "strong");
}

/// Only ASCII counts, since Chinese and Japanese have no spaces around real emphasis either.
bool is_name_character(char byte) {
  return byte == '_' || (static_cast<unsigned char>(byte) < 0x80 && std::isalnum(byte) != 0);
}

/// `outwards` is the text on one side of some emphasis, with the nearest character first.
bool continues_word(std::string_view outwards) {
  if (outwards.starts_with('.') || outwards.starts_with('/')) outwards.remove_prefix(1);
  return !outwards.empty() && is_name_character(outwards.front());
}

bool touches_word(cmark_node* node) {
  cmark_node* parent = cmark_node_parent(node);
  // In `a***b***c`, the words are beside the outer emphasis.
  if (is_emphasis(parent) && cmark_node_first_child(parent) == cmark_node_last_child(parent))
    node = parent;
  const auto text_of = [](cmark_node* side) {
    return is_node(side, "text") ? literal_of(side) : "";
  };
  const std::string_view before = text_of(cmark_node_previous(node));
  return continues_word(std::string(before.rbegin(), before.rend())) ||
         continues_word(text_of(cmark_node_next(node)));
}

/// The marks around the node, if they are part of a name or a formula. Otherwise it is empty.
std::string literal_marks_of(cmark_node* node, std::string_view source) {
  const size_t count = is_node(node, "strong") ? 2 : 1;
  cmark_node* child = cmark_node_first_child(node);
  const std::string_view text = is_node(child, "text") ? literal_of(child) : "";
  const bool is_in_word = touches_word(node);
  const bool may_be_name = count == 2 && std::ranges::all_of(text, is_name_character);
  if (!is_in_word && !may_be_name) return "";
  // The parser does not keep which mark it was.
  std::string underscores(count, '_');
  if (!text.empty() &&
      source.find(fmt::format("{0}{1}{0}", underscores, text)) != std::string_view::npos)
    return underscores;
  return std::string(is_in_word ? count : 0, '*');
}

}  // namespace

void restore_literal_marks(cmark_node* document, std::string_view source) {
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(document),
                                                                     cmark_iter_free);
  std::vector<std::pair<cmark_node*, std::string>> found;
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    cmark_node* node = cmark_iter_get_node(walk.get());
    if (cmark_iter_get_event_type(walk.get()) != CMARK_EVENT_EXIT || !is_emphasis(node)) continue;
    if (std::string marks = literal_marks_of(node, source); !marks.empty())
      found.emplace_back(node, std::move(marks));
  }
  for (const auto& [node, marks] : found) {
    std::vector<cmark_node*> parts = children_of(node);
    parts.insert(parts.begin(), cmark_node_new(CMARK_NODE_TEXT));
    parts.push_back(cmark_node_new(CMARK_NODE_TEXT));
    cmark_node_set_literal(parts.front(), marks.c_str());
    cmark_node_set_literal(parts.back(), marks.c_str());
    for (cmark_node* part : parts) {
      cmark_node_insert_before(node, part);
    }
    cmark_node_free(node);
  }
}

}  // namespace galley::cli
