#include "cli/console/markdown/stream.hpp"

#include <algorithm>

#include "cli/console/markdown/rendering.hpp"
#include "cli/console/markdown/syntax_tree.hpp"

namespace galley::cli {
namespace {

/// A long block settles but for this many rows, so that it scrolls as it comes.
constexpr size_t unsettled_row_limit = 8;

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

void MarkdownStream::append(std::string_view text) {
  source_ += text;
  has_new_text_ = true;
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
  has_new_text_ = false;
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
