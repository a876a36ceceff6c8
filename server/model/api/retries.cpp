#include "model/api/retries.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <random>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/api/failure.hpp"

namespace galley::model {
namespace {

using std::chrono::milliseconds;

constexpr int retries_when_broken = 2;
/// This limit is for all the retries of one request together.
constexpr auto longest_wait = std::chrono::minutes(30);
/// After so many retries, a server that keeps asking for next to no wait gets the backoff too.
constexpr int trusted_delays = 3;

struct RetrySchedule {
  int retries;
  milliseconds longest_backoff;
};

RetrySchedule schedule_for(long status) {
  if (status == 429) return {15, std::chrono::seconds(60)};
  if (status == 503 || status == 529) return {10, std::chrono::seconds(30)};
  return {6, std::chrono::seconds(8)};
}

milliseconds from_seconds(double seconds) {
  return milliseconds(std::llround(std::clamp(seconds, 0.0, 1e9) * 1000));
}

std::optional<double> number_in(const std::string& text) {
  // libc++ has no std::from_chars for a double.
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || !(number >= 0)) return std::nullopt;
  return number;
}

/// Removes and returns the start of the text, as far as it is made of these characters.
std::string_view take_while_in(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<double> seconds_per(std::string_view unit) {
  if (unit == "ms" || unit.starts_with("millisecond")) return 0.001;
  if (unit == "s" || unit.starts_with("sec")) return 1;
  if (unit == "m" || unit.starts_with("min")) return 60;
  if (unit == "h" || unit.starts_with("hour")) return 3600;
  return std::nullopt;
}

/// Reads a duration such as "1m2.5s" or "20 seconds" from the start of a lower-case text.
std::optional<milliseconds> leading_duration(std::string_view text) {
  std::optional<double> total;
  for (;;) {
    const auto count = number_in(std::string(take_while_in(text, "0123456789.")));
    take_while_in(text, " ");
    const auto unit = seconds_per(take_while_in(text, "abcdefghijklmnopqrstuvwxyz"));
    take_while_in(text, " ");
    if (!count || !unit) return total ? std::optional(from_seconds(*total)) : std::nullopt;
    total = total.value_or(0) + *count * *unit;
  }
}

std::optional<milliseconds> delay_in_headers(const http::Response& response) {
  for (const char* name : {"retry-after-ms", "x-ms-retry-after-ms"}) {
    if (const auto count = number_in(response.header(name))) return from_seconds(*count / 1000);
  }
  const std::string after = response.header("retry-after");
  if (const auto seconds = number_in(after)) return from_seconds(*seconds);
  const time_t date = curl_getdate(after.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return from_seconds(std::difftime(date, std::time(nullptr)));
}

/// OpenAI, Groq, Azure and Gemini say it in a sentence. The last lead is that of Gemini's
/// `RetryInfo`, which is found as text since a gateway may pass it on inside a string.
std::optional<milliseconds> delay_in_words(const std::string& body) {
  const std::string text = lower_case(body);
  for (const std::string_view lead : {"try again in", "try again after", "retry in", "retry after",
                                      "please wait", "retrydelay"}) {
    const size_t at = text.find(lead);
    if (at == std::string::npos) continue;
    std::string_view rest = std::string_view(text).substr(at + lead.size());
    take_while_in(rest, "\\\": ");
    if (const auto delay = leading_duration(rest)) return delay;
  }
  return std::nullopt;
}

/// OpenRouter gives the time at which its own limit ends, in milliseconds since 1970.
std::optional<milliseconds> delay_from_openrouter(const http::Response& response) {
  const Json body = parse_or_null(response.excerpt);
  const Json& metadata = member(body, "error", "metadata");
  if (const Json& seconds = member(metadata, "retry_after_seconds"); seconds.is_number())
    return from_seconds(seconds.get<double>());
  auto reset = number_in(text_in(metadata, "headers", "X-RateLimit-Reset"));
  if (!reset) reset = number_in(response.header("x-ratelimit-reset"));
  // Other servers use the same header for other units.
  if (response.status != 429 || !reset || *reset < 1e12) return std::nullopt;
  return from_seconds(*reset / 1000 - static_cast<double>(std::time(nullptr)));
}

milliseconds backoff(int failures, milliseconds longest) {
  std::random_device source;
  const double jitter = std::uniform_real_distribution(0.75, 1.0)(source);
  const milliseconds full = std::min(milliseconds(250L << failures), longest);
  return std::chrono::duration_cast<milliseconds>(full * jitter);
}

bool is_transient(const http::Response& response) {
  const std::string verdict = response.header("x-should-retry");
  if (verdict == "true" || verdict == "false") return verdict == "true";
  if (is_out_of_credit(response) || is_daily_quota_spent(response)) return false;
  const long status = response.status;
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

}  // namespace

std::optional<milliseconds> requested_delay(const http::Response& response) {
  if (const auto delay = delay_in_headers(response)) return delay;
  if (const auto delay = delay_from_openrouter(response)) return delay;
  return delay_in_words(response.excerpt);
}

std::string delay_text(milliseconds delay) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(delay).count();
  if (seconds < 60) return fmt::format("{:.1f} s", std::chrono::duration<double>(delay).count());
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::optional<milliseconds> Retries::delay_after(const http::Response& failure) {
  const auto [retries, longest_backoff] = schedule_for(failure.status);
  if (failure.status == 0 || failure.is_success()) {
    if (++broken_ > retries_when_broken) return std::nullopt;
    return backoff(broken_, longest_backoff);
  }
  if (++busy_ > retries || !is_transient(failure)) return std::nullopt;
  const milliseconds usual = backoff(busy_, longest_backoff);
  milliseconds delay = requested_delay(failure).value_or(usual);
  if (busy_ > trusted_delays) delay = std::max(delay, usual);
  waited_ += delay;
  return waited_ <= longest_wait ? std::optional(delay) : std::nullopt;
}

}  // namespace galley::model
