#include "model/api/codec.hpp"
#include "model/api/failure.hpp"
#include "model/api/retries.hpp"
#include "support.hpp"

using namespace galley::model;
using namespace std::chrono_literals;

namespace {

struct Silent : Listener {
  void on_text(std::string_view /*text*/) override {}
  void on_thought(std::string_view /*text*/) override {}
  void on_notice(std::string_view /*text*/) override {}
};

std::vector<ToolCall> calls_in(const std::vector<std::string>& deltas) {
  Silent listener;
  const auto reply = chat_codec.reader(listener);
  for (const std::string& delta : deltas) {
    reply->take(R"({"choices":[{"delta":{"tool_calls":[)" + delta + "]}}]}");
  }
  reply->take("[DONE]");
  return std::move(*reply).finish().calls;
}

std::optional<std::chrono::milliseconds> first_delay(const galley::http::Response& response) {
  return Retries().delay_after(response);
}

}  // namespace

TEST_CASE("events are the same wherever the stream is cut") {
  const std::string stream =
      ": ping\r\n\r\ndata: a\r\ndata:b\r\n\r\nevent: x\ndata: é\n\ndata: [DONE]";
  for (size_t cut = 0; cut <= stream.size(); ++cut) {
    std::vector<std::string> events;
    http::EventStream parser(http::Framing::server_sent,
                             [&](const std::string& data) { events.push_back(data); });
    parser.feed(stream.substr(0, cut));
    parser.feed(stream.substr(cut));
    parser.finish();
    REQUIRE(events == std::vector<std::string>{"a\nb", "é", "[DONE]"});
  }
}

TEST_CASE("a character that is cut between events is joined") {
  http::SurrogateJoiner joiner;
  CHECK(joiner.repair(R"("\ude42\\ud83d \ud83d\ude42 \ud83d")") ==
        R"("\ufffd\\ud83d \ud83d\ude42 ")");
  CHECK(joiner.repair(R"("\ude42!\u12)") == R"("\ud83d\ude42!\u12)");
}

TEST_CASE("interleaved calls are put together by index") {
  const auto calls = calls_in({R"({"index":0,"id":"x","function":{"name":"a","arguments":"{"}})",
                               R"({"index":1,"id":"y","function":{"name":"b","arguments":"[]"}})",
                               R"({"index":0,"function":{"arguments":"}"}})"});
  REQUIRE(calls.size() == 2);
  CHECK(calls[0].id + calls[0].name + calls[0].arguments == "xa{}");
  CHECK(calls[1].id + calls[1].name + calls[1].arguments == "yb[]");
}

TEST_CASE("calls with one index, or without index and id, stay apart") {
  CHECK(calls_in({R"({"index":0,"id":"x","function":{"name":"a"}})",
                  R"({"index":0,"id":"y","function":{"name":"b"}})"})
            .size() == 2);
  const auto calls = calls_in({R"({"id":"","function":{"name":"a","arguments":{"k":1}}})",
                               R"({"id":"","function":{"name":"b"}})"});
  REQUIRE(calls.size() == 2);
  CHECK(calls[0].arguments == R"({"k":1})");
  CHECK(calls[0].id != calls[1].id);
}

TEST_CASE("whole calls with one index and no id stay apart, and a repeated name starts none") {
  CHECK(calls_in({R"({"index":0,"function":{"name":"a","arguments":"{}"}})",
                  R"({"index":0,"function":{"name":"a","arguments":"{}"}})"})
            .size() == 2);
  CHECK(calls_in({R"({"index":0,"function":{"name":"a","arguments":"{"}})",
                  R"({"index":0,"function":{"name":"a","arguments":"}"}})"})
            .size() == 1);
}

TEST_CASE("a schema keeps its order and the spaces in its strings") {
  const ToolSpec tool{"t", "d", "{\"z\": \"a \\\" b\\\\\",\n \"a\": 1}"};
  CHECK(tool_members(tool, "s") == R"("name":"t","description":"d","s":{"z":"a \" b\\","a":1})");
}

TEST_CASE("an error's message is found in each shape that servers use") {
  for (const char* body : {R"({"error":{"message":"m"}})", R"([{"error":{"message":"m"}}])",
                           R"({"error":"m"})", R"({"object":"error","message":"m"})", "m\n"}) {
    CHECK(error_message(body) == "m");
  }
}

TEST_CASE("retries follow the server's wishes") {
  CHECK(first_delay({.status = 429, .headers = {{"retry-after", "2"}}}) == 2s);
  CHECK(first_delay({.status = 429, .headers = {{"retry-after", "2"}, {"retry-after-ms", "30"}}}) ==
        30ms);
  CHECK(first_delay(
            {.status = 503, .headers = {{"retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"}}}) == 0s);
  CHECK(first_delay({.status = 400, .headers = {{"x-should-retry", "true"}}}).has_value());
  CHECK_FALSE(first_delay({.status = 500, .headers = {{"x-should-retry", "false"}}}).has_value());
  CHECK_FALSE(first_delay({.status = 429, .excerpt = "insufficient_quota"}).has_value());
  CHECK_FALSE(first_delay({.status = 401}).has_value());
}

TEST_CASE("a delay is read from the body, in each service's words") {
  const auto stated = [](const char* body) {
    return first_delay({.status = 429, .excerpt = body});
  };
  CHECK(stated("Limit 30000. Please try again in 1.892s. Visit") == 1892ms);
  CHECK(stated("Please try again in 20ms.") == 20ms);
  CHECK(stated("Please try again in 7m12.5s.") == 432500ms);
  CHECK(stated("pricing tier. Please retry after 60 seconds. Please go here") == 60s);
  CHECK(stated(R"([{"error":{"details":[{"retryDelay": "13s"}]}}])") == 13s);
  CHECK(stated(R"({"error":{"metadata":{"raw":"{\"retryDelay\": \"41s\"}"}}})") == 41s);
  CHECK(stated(R"({"error":{"metadata":{"retry_after_seconds":9}}})") == 9s);
  CHECK(stated(R"({"error":{"metadata":{"headers":{"X-RateLimit-Reset":"1743470700000"}}}})") ==
        0s);
  CHECK_FALSE(stated("Please retry after 86400 seconds.").has_value());
  CHECK_FALSE(stated(R"("quotaId":"GenerateRequestsPerDayPerProjectPerModel")").has_value());
}

TEST_CASE("a rate limit that names no delay is waited out for minutes") {
  Retries retries;
  std::chrono::milliseconds total{};
  while (const auto delay = retries.delay_after({.status = 429})) {
    total += *delay;
  }
  CHECK(total > 6min);
  CHECK(total < 10min);
}

TEST_CASE("retries come to an end") {
  Retries retries;
  int count = 0;
  while (count < 100 && retries.delay_after({.status = 500})) {
    ++count;
  }
  CHECK(count == 6);
}
