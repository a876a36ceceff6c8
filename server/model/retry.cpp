#include "model/retry.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "model/failure.hpp"

namespace galley::model {
namespace {

using std::chrono::milliseconds;

constexpr int retries_when_busy = 6;
constexpr int retries_when_broken = 2;
constexpr auto longest_wait = std::chrono::seconds(60);

std::string header(const http::Response& response, const char* name) {
  const auto found = response.headers.find(name);
  return found != response.headers.end() ? found->second : "";
}

std::optional<double> number_in(const std::string& text) {
  // libc++ has no std::from_chars for a double.
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || !(number >= 0)) return std::nullopt;
  return std::min(number, 1e9);
}

std::optional<milliseconds> requested_delay(const http::Response& response) {
  if (const auto count = number_in(header(response, "retry-after-ms"))) {
    return milliseconds(static_cast<long>(*count));
  }
  const std::string after = header(response, "retry-after");
  if (const auto seconds = number_in(after))
    return milliseconds(static_cast<long>(*seconds * 1000));
  const time_t date = curl_getdate(after.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::chrono::seconds(std::max<time_t>(date - std::time(nullptr), 0));
}

milliseconds backoff(int failures) {
  std::random_device source;
  const double jitter = std::uniform_real_distribution(0.75, 1.0)(source);
  return milliseconds(static_cast<long>(std::min(250 << failures, 8000) * jitter));
}

bool may_pass(const http::Response& response) {
  const std::string verdict = header(response, "x-should-retry");
  if (verdict == "true" || verdict == "false") return verdict == "true";
  if (is_out_of_credit(response)) return false;
  const long status = response.status;
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

}  // namespace

std::optional<milliseconds> Retries::delay_after(const http::Response& failure) {
  if (failure.status == 0 || failure.is_success()) {
    if (++broken_ > retries_when_broken) return std::nullopt;
    return backoff(broken_);
  }
  if (++busy_ > retries_when_busy || !may_pass(failure)) return std::nullopt;
  const milliseconds delay = requested_delay(failure).value_or(backoff(busy_));
  return delay <= longest_wait ? std::optional(delay) : std::nullopt;
}

}  // namespace galley::model
