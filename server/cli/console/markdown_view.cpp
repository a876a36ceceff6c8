#include "cli/console/markdown_view.hpp"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <mutex>
#include <numeric>

#include "base/text.hpp"

namespace galley::cli {
namespace {

/// A long block settles but for this many rows, so that it scrolls as it comes.
constexpr size_t unsettled_row_limit = 8;
/// Deeper markup is shown as plain text, so that no reply can exhaust the stack.
constexpr int nesting_limit = 24;
constexpr size_t narrowest_column = 6;
constexpr std::string_view column_gap = " │ ";

using Document = std::unique_ptr<cmark_node, decltype(&cmark_node_free)>;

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

/// Turns the emphasis in `__init__.py` and `a*b*c` back into the characters that were written.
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

std::string render_inlines(cmark_node* parent, const std::string& codes, int depth);

/// Text is made visible only here, after parsing, since an entity such as `&#27;` is an escape too.
std::string render_inline(cmark_node* node, const std::string& codes, int depth) {
  const auto with = [&](std::string_view code) {
    return fmt::format("{}{}{}", codes, codes.empty() ? "" : ";", code);
  };
  if (is_node(node, "softbreak") || is_node(node, "linebreak")) return "\n";
  if (is_node(node, "emph")) return render_inlines(node, with(sgr::italic), depth);
  if (is_node(node, "strong")) return render_inlines(node, with(sgr::bold), depth);
  if (is_node(node, "strikethrough")) {
    const std::string text = render_inlines(node, with(sgr::struck), depth);
    return wants_colour() ? text : fmt::format("~~{}~~", text);
  }
  if (is_node(node, "code")) {
    const std::string text = styled(literal_of(node), with(sgr::cyan));
    return wants_colour() ? text : fmt::format("`{}`", text);
  }
  if (!is_node(node, "link") && !is_node(node, "image")) return styled(literal_of(node), codes);
  const std::string_view address = cmark_node_get_url(node);
  std::string label = render_inlines(node, with(sgr::underlined), depth);
  if (plain_text_of(node) == address) return label;
  return label + styled(fmt::format(" ({})", address), sgr::dim);
}

std::string render_inlines(cmark_node* parent, const std::string& codes, int depth) {
  if (depth > nesting_limit) return styled(plain_text_of(parent), codes);
  std::string text;
  for (cmark_node* child : children_of(parent)) {
    text += render_inline(child, codes, depth + 1);
  }
  return text;
}

/// The space that `wrap` leaves at a break would wrap again on the screen.
Rows wrap_prose(std::string_view text, size_t width) {
  return wrap(text, std::max<size_t>(width, 2) - 1);
}

void append_rows(Rows& rows, const Rows& more) {
  rows.insert(rows.end(), more.begin(), more.end());
}

Rows with_margin(Rows rows, const std::string& first, const std::string& others) {
  if (rows.empty()) rows.emplace_back();
  for (size_t index = 0; index < rows.size(); ++index) {
    rows[index].insert(0, index == 0 ? first : others);
  }
  return rows;
}

size_t narrowed(size_t width, size_t margin) {
  return std::max(width, margin + narrowest_column) - margin;
}

std::string rule_of(size_t columns) {
  return fmt::format("{:─<{}}", "", columns);
}

/// Takes room from the widest columns until the table fits.
std::vector<size_t> column_widths(const std::vector<Rows>& table, size_t width) {
  std::vector<size_t> widths(table.front().size(), 1);
  for (const Rows& cells : table) {
    for (size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::clamp(columns_of(cells[column]), widths[column], width);
    }
  }
  size_t total = std::reduce(widths.begin(), widths.end()) + widths.size() * columns_of(column_gap);
  for (; total > width; --total) {
    size_t& widest = *std::ranges::max_element(widths);
    if (widest <= narrowest_column) break;
    --widest;
  }
  return widths;
}

Rows render_table_row(const Rows& cells, const std::vector<size_t>& widths,
                      const std::uint8_t* alignments) {
  std::vector<Rows> wrapped;
  size_t height = 0;
  for (size_t column = 0; column < widths.size(); ++column) {
    wrapped.push_back(wrap(cells[column], widths[column]));
    height = std::max(height, wrapped.back().size());
  }
  Rows rows(height);
  for (size_t column = 0; column < widths.size(); ++column) {
    wrapped[column].resize(height);
    for (size_t index = 0; index < height; ++index) {
      const std::string& text = wrapped[column][index];
      // One more column has room for the space that `wrap` leaves at a break.
      const size_t room = widths[column] + 1 - std::min(columns_of(text), widths[column] + 1);
      const size_t before = alignments[column] == 'r' && room > 0 ? room - 1 : 0;
      if (column > 0) rows[index] += styled("│ ", sgr::dim);
      rows[index].append(before, ' ').append(text).append(room - before, ' ');
    }
  }
  return rows;
}

Rows render_table(cmark_node* node, size_t width) {
  std::vector<Rows> table;
  for (cmark_node* row : children_of(node)) {
    const std::string codes(table.empty() ? sgr::bold : "");
    Rows& cells = table.emplace_back();
    for (cmark_node* cell : children_of(row)) {
      cells.push_back(render_inlines(cell, codes, 0));
    }
    cells.resize(cmark_gfm_extensions_get_table_columns(node));
  }
  const std::vector<size_t> widths = column_widths(table, width);
  Rows rules(widths.size());
  std::ranges::transform(widths, rules.begin(), rule_of);
  Rows rows;
  for (const Rows& cells : table) {
    const bool is_header = rows.empty();
    append_rows(rows,
                render_table_row(cells, widths, cmark_gfm_extensions_get_table_alignments(node)));
    if (is_header) rows.push_back(styled(fmt::to_string(fmt::join(rules, "─┼─")), sgr::dim));
  }
  return rows;
}

Rows render_code(cmark_node* node) {
  Rows rows = {styled(fmt::format("```{}", cmark_node_get_fence_info(node)), sgr::dim)};
  for (const std::string_view line : split_lines(literal_of(node))) {
    rows.push_back(styled(without_ending(line)));
  }
  rows.push_back(styled("```", sgr::dim));
  return rows;
}

Rows render_blocks(cmark_node* parent, size_t width, int depth);

/// Every list is shown as a tight one, since a later item can make it loose.
Rows render_list(cmark_node* node, size_t width, int depth) {
  const bool is_ordered = cmark_node_get_list_type(node) == CMARK_ORDERED_LIST;
  int number = cmark_node_get_list_start(node);
  Rows rows;
  for (cmark_node* item : children_of(node)) {
    const std::string marker = is_ordered ? fmt::format("{}. ", number++) : "• ";
    const size_t margin = columns_of(marker);
    append_rows(rows, with_margin(render_blocks(item, narrowed(width, margin), depth), marker,
                                  std::string(margin, ' ')));
  }
  return rows;
}

Rows render_block(cmark_node* node, size_t width, int depth) {
  if (depth > nesting_limit) return wrap_prose(styled(plain_text_of(node)), width);
  if (is_node(node, "list")) return render_list(node, width, depth);
  if (is_node(node, "table")) return render_table(node, width);
  if (is_node(node, "code_block")) return render_code(node);
  if (is_node(node, "html_block")) return wrap_prose(styled(trim(literal_of(node))), width);
  if (is_node(node, "thematic_break"))
    return {styled(rule_of(std::min<size_t>(width, 40)), sgr::dim)};
  if (is_node(node, "block_quote")) {
    const std::string bar = styled("│ ", sgr::dim);
    return with_margin(render_blocks(node, narrowed(width, 2), depth), bar, bar);
  }
  if (!is_node(node, "heading")) return wrap_prose(render_inlines(node, "", 0), width);
  const int level = cmark_node_get_heading_level(node);
  const std::string marker = wants_colour() ? "" : fmt::format("{:#<{}} ", "", level);
  const std::string codes =
      level <= 2 ? fmt::format("{};{}", sgr::bold, sgr::underlined) : std::string(sgr::bold);
  return wrap_prose(marker + render_inlines(node, codes, 0), width);
}

Rows render_blocks(cmark_node* parent, size_t width, int depth) {
  Rows rows;
  for (cmark_node* child : children_of(parent)) {
    if (!rows.empty() && !is_node(parent, "item")) rows.emplace_back();
    append_rows(rows, render_block(child, width, depth + 1));
  }
  return rows;
}

/// The parser drops the definitions of links, whose uses may have been shown long before.
Rows link_definitions(cmark_node* document, std::string_view source) {
  std::vector<std::string_view> lines = split_lines(source);
  for (cmark_node* block : children_of(document)) {
    const auto end = std::min(static_cast<size_t>(cmark_node_get_end_line(block)), lines.size());
    const auto start = static_cast<size_t>(std::max(cmark_node_get_start_line(block), 1));
    for (size_t line = start; line <= end; ++line) {
      lines[line - 1] = {};
    }
  }
  Rows rows;
  for (const std::string_view line : lines) {
    if (line.starts_with('[') && line.find("]:") != std::string_view::npos)
      rows.push_back(styled(without_ending(line), sgr::dim));
  }
  return rows;
}

struct LastBlock {
  size_t offset = 0;
  bool is_table = false;
};

/// Looks at whole lines only, since the start of one does not yet say what it belongs to.
LastBlock last_block_of(std::string_view source) {
  source = source.substr(0, source.rfind('\n') + 1);
  const Document document = parse_markdown(source);
  cmark_node* last = cmark_node_last_child(document.get());
  if (last == nullptr) return {};
  size_t offset = 0;
  for (int line = 1; line < cmark_node_get_start_line(last); ++line) {
    offset = source.find_first_of("\r\n", offset);
    offset += source.substr(offset).starts_with("\r\n") ? 2 : 1;
  }
  return {offset, is_node(last, "table")};
}

}  // namespace

Rows render_markdown(std::string_view source, size_t width) {
  const Document document = parse_markdown(source);
  restore_literal_marks(document.get(), source);
  Rows rows = render_blocks(document.get(), width, 0);
  append_rows(rows, link_definitions(document.get(), source));
  return rows;
}

void MarkdownStream::append(std::string_view text) {
  source_ += text;
  has_news_ = true;
}

/// Renders the first `size` bytes, and leaves out the rows that have settled.
Rows MarkdownStream::render_start(size_t size, size_t width) {
  if (settled_rows_ == 0) width_ = width;
  Rows rows = render_markdown(std::string_view(source_).substr(0, size), width_);
  if (follows_block_ && !rows.empty()) rows.insert(rows.begin(), "");
  rows.erase(rows.begin(),
             rows.begin() + static_cast<std::ptrdiff_t>(std::min(settled_rows_, rows.size())));
  return rows;
}

MarkdownStream::Update MarkdownStream::update(size_t width) {
  has_news_ = false;
  Update update;
  const LastBlock last = last_block_of(source_);
  if (last.offset > 0) {
    update.settled = render_start(last.offset, width);
    source_.erase(0, last.offset);
    follows_block_ = follows_block_ || settled_rows_ > 0 || !update.settled.empty();
    settled_rows_ = 0;
  }
  update.unsettled = render_start(source_.size(), width);
  // Any later row of a table can widen a column.
  if (last.is_table || update.unsettled.size() <= unsettled_row_limit) return update;
  const auto kept = update.unsettled.end() - unsettled_row_limit;
  settled_rows_ += update.unsettled.size() - unsettled_row_limit;
  update.settled.insert(update.settled.end(), update.unsettled.begin(), kept);
  update.unsettled.erase(update.unsettled.begin(), kept);
  return update;
}

Rows MarkdownStream::finish(size_t width) {
  Rows rows = source_.empty() ? Rows() : render_start(source_.size(), width);
  *this = {};
  return rows;
}

}  // namespace galley::cli
