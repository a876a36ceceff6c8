#include "cli/console/markdown/rendering.hpp"

#include <cmark-gfm-core-extensions.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "cli/console/markdown/literal_marks.hpp"
#include "cli/console/markdown/syntax_tree.hpp"

namespace galley::cli {
namespace {

/// Deeper markup is shown as plain text, so that no reply can exhaust the stack.
constexpr int nesting_limit = 24;
constexpr size_t narrowest_column = 6;
constexpr std::string_view column_gap = " │ ";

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

}  // namespace

Rows render_markdown(std::string_view source, size_t width) {
  const Document document = parse_markdown(source);
  restore_literal_marks(document.get(), source);
  Rows rows = render_blocks(document.get(), width, 0);
  append_rows(rows, link_definitions(document.get(), source));
  return rows;
}

}  // namespace galley::cli
