#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "http/charset.hpp"
#include "http/client.hpp"
#include "tools/extra_access.hpp"
#include "tools/reading/long_output.hpp"
#include "tools/text/html_text.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr int redirect_limit = 10;
constexpr size_t download_limit = size_t{2} << 20;
constexpr size_t text_limit = size_t{30} * 1024;
/// Links are written out in full, so a page's text can be longer than the page.
constexpr size_t page_text_limit = 2 * download_limit;
constexpr size_t url_limit = 4096;
constexpr auto time_limit = std::chrono::seconds(30);

Card card_for(const std::string& url) {
  return {Kind::fetch, "Fetch " + url};
}

policy::Request request_for(const std::string& url, const ToolContext& context) {
  if (url.size() > url_limit) throw Error("The URL is longer than {} bytes.", url_limit);
  const sandbox::Destination destination = http::destination_of(url);
  sandbox::Rules rules = context.runtime.sandbox().rules();
  rules.reach.add(context.fetch_reach());
  policy::Request request{.act = policy::Act::fetch, .subject = destination.text()};
  if (permit_for(destination, rules.network, rules.reach) == sandbox::Permit::none) {
    request.extra_access = {policy::ExtraAccess::Kind::host, destination.short_text()};
  }
  return request;
}

struct Page {
  http::Response response;
  std::string body;
};

/// Through the session's proxy, so that the policy is enforced in one place.
Page download(const std::string& url, const policy::Request& request, ToolContext& context,
              const std::stop_token& stop) {
  sandbox::Reach granted = context.fetch_reach();
  if (request.extra_access) granted.add(reach_for(*request.extra_access));
  Page page;
  const auto collect = [&](std::string_view bytes) {
    page.body += bytes.substr(0, download_limit - page.body.size());
    return page.body.size() < download_limit;
  };
  page.response = http::Client().send(
      {.url = url,
       .headers = {"Accept: text/html, text/*, application/json, */*;q=0.1"},
       .connect_to_proxy =
           [&] { return context.runtime.sandbox().connect_to_proxy(granted.hosts); },
       .timeout = time_limit},
      collect, stop);
  return page;
}

Result read_page(const std::string& url, Page page, const ToolContext& context) {
  http::Response& response = page.response;
  const bool is_full = page.body.size() == download_limit;
  if (response.status == 0 || (!response.transport_error.empty() && !is_full))
    throw Error("Cannot fetch {}: {}", url, response.transport_error);
  const std::string& type = response.headers["content-type"];
  std::string body = http::decode(response.is_success() ? page.body : response.excerpt, type);
  if (is_binary(body) && response.is_success())
    throw Error("{} is not text ({}).", url, type.empty() ? "binary" : shorten(type, 100));
  if (is_binary(body)) body.clear();
  const auto [text, is_whole] =
      http::is_html(type) ? html_to_text(body, url, page_text_limit) : PageText{body};
  if (!response.is_success())
    throw Error("{} answered {}.\n{}", url, response.status,
                shorten(context.secrets.mask(text), 2000));
  return {.text = fmt::format("{}\n\n{}{}", url, cut_and_save(context, text, text_limit),
                              is_full || !is_whole ? "\n[The rest was left out.]" : ""),
          .summary = size_text(std::min(text.size(), text_limit))};
}

Result fetch(std::string url, policy::Request request, ToolContext& context, const Grant& grant) {
  for (int redirects = 0; redirects <= redirect_limit; ++redirects) {
    Page page = download(url, request, context, grant.stop);
    if (grant.stop.stop_requested()) throw Error("Stopped.");
    if (page.response.redirect_url.empty()) return read_page(url, std::move(page), context);
    url = page.response.redirect_url;
    const std::string approved = request.subject;
    request = request_for(url, context);
    if (request.subject == approved) continue;
    try {
      grant.authorize({card_for(url), request});
    } catch (const Error& refusal) {
      throw Error("It redirects to {}. {}", url, refusal.what());
    }
  }
  throw Error("It redirects more than {} times.", redirect_limit);
}

Action prepare_fetch(const Arguments& arguments, ToolContext& context) {
  const std::string url(trim(arguments.text("url")));
  const policy::Request request = request_for(url, context);
  return {.card = card_for(url), .request = request, .run = [=, &context](const Grant& grant) {
            return fetch(url, request, context, grant);
          }};
}

}  // namespace

Tool web_fetch_tool() {
  return {{"web_fetch", "Get a web page as text.",
           R"({"type": "object", "required": ["url"], "properties": {"url": {"type": "string"}}})"},
          prepare_fetch};
}

}  // namespace galley::tools
