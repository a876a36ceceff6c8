#include <libxml/parser.h>
#include <libxml/tree.h>

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "workspace/tool_settings/formats.hpp"

namespace galley::workspace {
namespace {

using XmlDocument = std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)>;

const char* chars_of(const xmlChar* text) {
  return reinterpret_cast<const char*>(text);
}

const xmlChar* xml_chars_of(const std::string& text) {
  return reinterpret_cast<const xmlChar*>(text.c_str());
}

std::string xml_content_of(const xmlNode* node) {
  const std::unique_ptr<xmlChar, xmlFreeFunc> content(xmlNodeGetContent(node), xmlFree);
  return content ? std::string(trim(chars_of(content.get()))) : "";
}

std::string xml_child_text(xmlNode* element, std::string_view name) {
  for (xmlNode* child = xmlFirstElementChild(element); child != nullptr;
       child = xmlNextElementSibling(child)) {
    if (chars_of(child->name) == name) return xml_content_of(child);
  }
  return "";
}

void remove_xml_node(xmlNode* node) {
  xmlUnlinkNode(node);
  xmlFreeNode(node);
}

/// Returns whether the element stays. NuGet writes a setting as `<add key="..." value="..."/>`.
bool filter_xml_attributes(xmlNode* element, const SettingKey& key, SettingsFilter& filter) {
  const auto* named = xmlHasProp(element, xml_chars_of("key"));
  const std::string setting = xml_content_of(reinterpret_cast<const xmlNode*>(named));
  bool stays = true;
  for (xmlAttr* attribute = element->properties; attribute != nullptr;
       attribute = attribute->next) {
    const std::string name = chars_of(attribute->name);
    const std::string value = xml_content_of(reinterpret_cast<xmlNode*>(attribute));
    SettingKey below = key_below(key, name);
    if (named != nullptr && name == "value") {
      below = key;
      below.back() = setting;
    }
    const auto kept =
        attribute == named ? filter.without_credentials(value) : filter.filter(below, value);
    if (kept) xmlSetNsProp(element, attribute->ns, attribute->name, xml_chars_of(*kept));
    stays = stays && kept;
  }
  return stays;
}

bool filter_xml_leaf(xmlNode* element, const SettingKey& key, SettingsFilter& filter) {
  const auto kept = filter.filter(key, xml_content_of(element));
  xmlNodeSetContent(element, nullptr);
  if (kept) xmlNodeAddContent(element, xml_chars_of(*kept));
  // A build may refer to one of Maven's properties, so that is only emptied.
  return kept || (key.size() > 1 && key[key.size() - 2] == "properties" &&
                  filter.role_of(key) == sandbox::SettingRole::secret);
}

/// Returns whether the element stays. Its `<id>` counts as a name, which ties a server to its
/// mirror.
bool filter_xml_element(xmlNode* element, const SettingKey& above, SettingsFilter& filter) {
  SettingKey key = key_below(above, chars_of(element->name));
  const bool stays = filter_xml_attributes(element, key, filter);
  if (xmlFirstElementChild(element) == nullptr)
    return filter_xml_leaf(element, key, filter) && stays;
  const bool is_proxy = filter.role_of(key) == sandbox::SettingRole::proxy;
  const bool is_header =
      std::ranges::count(key, "httpHeaders") + std::ranges::count(key, "headers") > 0;
  if (const std::string id = xml_child_text(element, "id"); !id.empty()) key = key_below(key, id);
  bool lost_a_child = false;
  for (xmlNode *child = element->children, *next = nullptr; child != nullptr; child = next) {
    next = child->next;
    const bool is_element = child->type == XML_ELEMENT_NODE;
    if (is_element && filter_xml_element(child, key, filter)) continue;
    lost_a_child = lost_a_child || is_element;
    remove_xml_node(child);
  }
  // Half of a proxy or of a header is an error to Maven.
  const bool is_emptied = xmlFirstElementChild(element) == nullptr;
  return stays && !(is_proxy && is_emptied) && !(is_header && lost_a_child);
}

XmlDocument parse_xml_settings(const std::string& bytes) {
  // Libxml2 takes nothing before the declaration, and misreads a declared encoding that is wrong.
  const std::string text(trim(settings_text(bytes)));
  const bool is_utf8 = to_utf8(text) == text;
  const bool declares_another =
      lower_case(text.substr(0, text.find('>'))).find("utf-8") == std::string::npos &&
      text.substr(0, text.find('>')).find("encoding") != std::string::npos;
  const char* encoding = is_utf8 ? "UTF-8" : "ISO-8859-1";
  if (!is_utf8 && declares_another) encoding = nullptr;
  xmlInitParser();
  const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(xmlNewParserCtxt(),
                                                                            xmlFreeParserCtxt);
  const int options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                      (encoding != nullptr ? XML_PARSE_IGNORE_ENC : 0);
  XmlDocument document(xmlCtxtReadMemory(parser.get(), text.data(), static_cast<int>(text.size()),
                                         nullptr, encoding, options),
                       xmlFreeDoc);
  if (document) return document;
  const xmlError* failure = xmlCtxtGetLastError(parser.get());
  throw Error("line {} is not valid XML", failure != nullptr ? std::max(failure->line, 1) : 1);
}

}  // namespace

std::string filter_xml(const std::string& bytes, SettingsFilter& filter) {
  const XmlDocument document = parse_xml_settings(bytes);
  xmlNode* top = xmlDocGetRootElement(document.get());
  filter_xml_element(top, {}, filter);
  // Only the top element is written, so that no comment or entity around it is.
  const std::unique_ptr<xmlBuffer, decltype(&xmlBufferFree)> text(xmlBufferCreate(), xmlBufferFree);
  xmlNodeDump(text.get(), document.get(), top, 0, 1);
  return fmt::format("{}\n", chars_of(xmlBufferContent(text.get())));
}

}  // namespace galley::workspace
