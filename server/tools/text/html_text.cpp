#include "tools/text/html_text.hpp"

// libxml2 2.14 deprecates the parser's fields, and has nothing in place of `maxatts`.
#define XML_DEPRECATED_MEMBER

#include <fmt/core.h>
#include <libxml/HTMLparser.h>
#include <libxml/uri.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.hpp"

namespace galley::tools {
namespace {

std::string_view text_of(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

using OwnedText = std::unique_ptr<xmlChar, void (*)(void*)>;

OwnedText attribute(const xmlNode* node, const char* name) {
  return {xmlGetProp(node, reinterpret_cast<const xmlChar*>(name)), xmlFree};
}

/// Null if it is no URL. Pages write spaces and other alphabets unescaped.
OwnedText resolve(const OwnedText& written, const xmlChar* base) {
  const auto* kept = reinterpret_cast<const xmlChar*>(":/?#[]@$&+,;=%");
  const OwnedText escaped(written ? xmlURIEscapeStr(written.get(), kept) : nullptr, xmlFree);
  return {escaped ? xmlBuildURI(escaped.get(), base) : nullptr, xmlFree};
}

class Renderer {
 public:
  /// Links grow as they are made absolute, so a bounded page is not enough.
  explicit Renderer(size_t limit) : limit_(limit) {}

  PageText render(const xmlDoc* page) && {
    children_of(page->children);
    return {std::string(trim(text_)), text_.size() <= limit_};
  }

 private:
  void children_of(const xmlNode* first) {
    for (const xmlNode* node = first; node != nullptr && text_.size() <= limit_;
         node = node->next) {
      if (node->type == XML_TEXT_NODE) words(text_of(node->content));
      if (node->type == XML_ELEMENT_NODE) element(node);
    }
  }

  void words(std::string_view text) {
    for (const char character : text) {
      const bool is_blank = std::string_view(" \t\r\n").find(character) != std::string_view::npos;
      if (!is_blank) text_ += character;
      if (is_blank && !text_.empty() && text_.back() != ' ' && text_.back() != '\n') text_ += ' ';
    }
  }

  void end_lines(size_t count) {
    // A list item's first paragraph stays on its line.
    if (text_.ends_with("\n- ")) return;
    text_.erase(text_.find_last_not_of(' ') + 1);
    const size_t present = text_.size() - (text_.find_last_not_of('\n') + 1);
    text_.append(count - std::min(count, present), '\n');
  }

  void element(const xmlNode* node) {
    static const std::set<std::string_view> unseen = {"script", "style", "noscript", "template",
                                                      "svg",    "nav",   "select",   "iframe"};
    static const std::set<std::string_view> lines = {"br", "div",     "dd",         "dt",     "li",
                                                     "tr", "caption", "figcaption", "summary"};
    static const std::set<std::string_view> blocks = {
        "article", "blockquote", "dl",    "footer", "header", "hr",      "ol",     "p",
        "section", "table",      "title", "ul",     "aside",  "details", "figure", "main"};
    const std::string_view tag = text_of(node->name);
    if (unseen.contains(tag) || attribute(node, "hidden")) return;
    if (tag == "base" && !base_) base_ = resolve(attribute(node, "href"), node->doc->URL);
    if (tag == "pre") return preformatted(node);
    if (tag == "a") return link(node);
    const bool is_heading = tag.size() == 2 && tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6';
    const size_t breaks = is_heading || blocks.contains(tag) ? 2 : lines.count(tag);
    if (breaks > 0) end_lines(breaks);
    if (is_heading) text_ += std::string(static_cast<size_t>(tag[1] - '0'), '#') + " ";
    if (tag == "li") text_ += "- ";
    if ((tag == "td" || tag == "th") && !text_.ends_with('\n')) words(" | ");
    if (tag == "img") words(text_of(attribute(node, "alt").get()));
    if (tag == "code") text_ += '`';
    children_of(node->children);
    if (tag == "code") text_ += '`';
    if (breaks > 0) end_lines(breaks);
  }

  /// Highlighters often end a line with markup alone.
  void verbatim(const xmlNode* node) {
    for (; node != nullptr; node = node->next) {
      if (node->type == XML_TEXT_NODE) text_ += text_of(node->content);
      if (node->type != XML_ELEMENT_NODE) continue;
      verbatim(node->children);
      const std::string_view tag = text_of(node->name);
      if (tag == "br" || (tag == "div" && !text_.ends_with('\n'))) text_ += '\n';
    }
  }

  void preformatted(const xmlNode* node) {
    end_lines(2);
    text_ += "```\n";
    verbatim(node->children);
    end_lines(1);
    text_ += "```\n\n";
  }

  void link(const xmlNode* node) {
    const OwnedText written = attribute(node, "href");
    const OwnedText target = resolve(written, base_ ? base_.get() : node->doc->URL);
    const bool leads_away =
        !text_of(written.get()).starts_with('#') && text_of(target.get()).starts_with("http");
    if (leads_away) text_ += '[';
    children_of(node->children);
    if (leads_away) text_ += fmt::format("]({})", text_of(target.get()));
  }

  size_t limit_;
  OwnedText base_{nullptr, xmlFree};
  std::string text_;
};

/// Feeds the parser until a tag has hundreds of attributes, whose cost is quadratic.
struct Feed {
  const htmlParserCtxt* parser;
  std::string_view unread;

  static int read(void* context, char* buffer, int room) {
    auto& [parser, unread] = *static_cast<Feed*>(context);
    const size_t size = parser->maxatts > 1024 ? 0 : unread.copy(buffer, static_cast<size_t>(room));
    unread.remove_prefix(size);
    return static_cast<int>(size);
  }
};

}  // namespace

PageText html_to_text(const std::string& html, const std::string& url, size_t limit) {
  [[maybe_unused]] static const bool started = (xmlInitParser(), true);
  // Without recovery, a script ends at any closing tag in one of its strings.
  constexpr int options = HTML_PARSE_RECOVER | HTML_PARSE_IGNORE_ENC | HTML_PARSE_NOERROR |
                          HTML_PARSE_NOWARNING | HTML_PARSE_NONET;
  const std::unique_ptr<htmlParserCtxt, void (*)(htmlParserCtxt*)> parser(htmlNewParserCtxt(),
                                                                          htmlFreeParserCtxt);
  Feed feed{parser.get(), html};
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> page(
      htmlCtxtReadIO(parser.get(), Feed::read, nullptr, &feed, url.c_str(), "utf-8", options),
      xmlFreeDoc);
  if (!page) return {};
  PageText text = Renderer(limit).render(page.get());
  // The parser gives up at a depth of 256.
  text.is_whole = text.is_whole && parser->disableSAX == 0 && feed.unread.empty();
  return text;
}

}  // namespace galley::tools
