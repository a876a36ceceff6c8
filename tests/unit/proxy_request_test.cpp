#include "network/proxy_request.hpp"

#include "support.hpp"

TEST_CASE("a head that servers could read in two ways is not passed on") {
  using namespace std::string_literals;
  const auto refusal_of = [](const std::string& header) {
    return failure_of([&] {
      galley::sandbox::ProxyRequest::parse("GET http://a.test/ HTTP/1.1\r\n" + header + "\r\n\r\n");
    });
  };
  CHECK(refusal_of("X-Name: café\t1").empty());
  CHECK(mentions(refusal_of("X: a\0b"s), "NUL"));
  for (const char* header : {"Host\v: b.test", "\fHost: b.test", "Host\xA0: b.test", ": a"}) {
    CAPTURE(header);
    CHECK(mentions(refusal_of(header), "malformed header"));
  }
}
