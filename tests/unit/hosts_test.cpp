#include "galley/sandbox/hosts.hpp"

#include "network/proxy_request.hpp"
#include "support.hpp"

using namespace galley::sandbox;

namespace {

void check_class(AddressClass expected, std::initializer_list<std::string> addresses) {
  for (const std::string& address : addresses) {
    CAPTURE(address);
    CHECK(classify_address(address) == expected);
  }
}

bool matches(const char* pattern, const char* destination) {
  return HostPattern::parse(pattern).matches(Destination::parse(destination));
}

Permit permit(const char* destination, Openness openness, const Reach& reach = {}) {
  return permit_for(Destination::parse(destination), openness, reach);
}

}  // namespace

TEST_CASE("addresses are classed, at both edges of each range") {
  check_class(AddressClass::is_public,
              {"1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "128.0.0.0",
               "169.253.255.255", "169.255.0.0", "172.15.255.255", "172.32.0.0", "192.169.0.0",
               "223.255.255.255", "2600::1", "2001:200::"});
  check_class(
      AddressClass::is_private,
      {"10.0.0.0", "10.255.255.255", "100.64.0.0", "100.127.255.255", "172.16.0.0",
       "172.31.255.255", "192.168.0.0", "192.168.255.255", "198.19.0.1", "fc00::", "fdff::1"});
  check_class(AddressClass::loopback, {"127.0.0.0", "127.255.255.255", "0.0.0.0", "::1", "::"});
  check_class(AddressClass::link_local,
              {"169.254.0.0", "169.254.255.255", "fe80::1%eth0", "febf::1"});
  check_class(AddressClass::reserved, {"192.0.0.1", "192.0.2.1", "203.0.113.1", "224.0.0.1",
                                       "255.255.255.255", "2001::1", "2001:db8::1", "ff02::1"});
  for (const char* text : {"", "localhost", "1.2.3", "1.2.3.4.5", "1.2.3.4:80"}) {
    CHECK(!classify_address(text));
  }
}

TEST_CASE("an IPv4 address keeps its class inside an IPv6 one") {
  check_class(AddressClass::loopback, {"::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"});
  check_class(AddressClass::is_private, {"::ffff:a00:1", "64:ff9b::10.0.0.1", "2002:c0a8:1::"});
  check_class(AddressClass::link_local, {"::ffff:169.254.1.1", "64:ff9b::a9fe:101"});
  check_class(AddressClass::is_public, {"::ffff:11.0.0.1", "64:ff9b::b00:1"});
  check_class(AddressClass::reserved, {"::127.0.0.1", "64:ff9b:1::a00:1"});
}

TEST_CASE("a destination has one spelling") {
  CHECK(Destination::parse("Example.COM.:443").text() == "example.com:443");
  CHECK(Destination::parse("example.com:443").short_text() == "example.com");
  CHECK(Destination::parse("127.0.0.2:80").short_text() == "127.0.0.2:80");
  CHECK(Destination::parse("[0:0::1]:8080").short_text() == "[::1]:8080");
  CHECK(Destination::parse("FE80::1") == Destination{"fe80::1"});
  for (const char* text : {"2130706433", "0x7f.1", "0177.0.0.1", "127.1"}) {
    CHECK(Destination::parse(text).host == "127.0.0.1");
  }
}

TEST_CASE("what is not a host pattern is an error") {
  for (const std::string text :
       {"",     "*",        "*.",         "*example.com", "a.*.com", ".example.com", "a..b",
        "a b",  "http://a", "a/b",        "me@a",         "a:",      "a:0",          "a:65536",
        "a:8o", "[::1",     "*.10.0.0.1", "10.0.0.0/8",   "3000",    "é.com"}) {
    CAPTURE(text);
    CHECK_THROWS(HostPattern::parse(text));
  }
}

TEST_CASE("a pattern is one host, or every host below one") {
  CHECK(matches("example.com", "EXAMPLE.com.:8080"));
  CHECK(!matches("example.com", "www.example.com"));
  CHECK(!matches("example.com", "example.com.evil.test"));
  CHECK(matches("*.example.com", "a.b.example.com"));
  CHECK(!matches("*.example.com", "example.com"));
  CHECK(!matches("*.example.com", "notexample.com"));
  CHECK(matches("*.example.com:443", "a.example.com:443"));
  CHECK(!matches("*.example.com:443", "a.example.com:80"));
}

TEST_CASE("a permit depends on how the destination came to be allowed") {
  CHECK(permit("a.test:443", Openness::closed) == Permit::none);
  CHECK(permit("a.test:443", Openness::public_web) == Permit::public_only);
  CHECK(permit("a.test:22", Openness::public_web) == Permit::none);
  CHECK(permit("a.test:22", Openness::open) == Permit::any);

  const Reach reach{.hosts = {HostPattern::parse("*.test"),
                              HostPattern::parse("exact.test"),
                              HostPattern::parse("169.254.1.1"),
                              {.base = {"asked.example"}, .is_requested = true}},
                    .ports = {5432}};
  CHECK(permit("a.test:22", Openness::closed, reach) == Permit::remote);
  CHECK(permit("asked.example:80", Openness::public_web, reach) == Permit::remote);
  CHECK(permit("exact.test:80", Openness::closed, reach) == Permit::local_too);
  CHECK(permit("169.254.1.1:80", Openness::closed, reach) == Permit::any);
  CHECK(permit("localhost:5432", Openness::closed, reach) == Permit::local_too);
  CHECK(permit("localhost:5433", Openness::closed, reach) == Permit::none);
  CHECK(permit("other.example:5432", Openness::closed, reach) == Permit::none);
}

TEST_CASE("each permit admits one more class of address") {
  const auto admitted = [](Permit permit) {
    std::string marks;
    for (const AddressClass address :
         {AddressClass::is_public, AddressClass::is_private, AddressClass::loopback,
          AddressClass::link_local, AddressClass::reserved}) {
      marks += permits(permit, address) ? 'y' : '-';
    }
    return marks;
  };
  CHECK(admitted(Permit::none) == "-----");
  CHECK(admitted(Permit::public_only) == "y----");
  CHECK(admitted(Permit::remote) == "yy---");
  CHECK(admitted(Permit::local_too) == "yyy--");
  CHECK(admitted(Permit::any) == "yyyyy");
}

TEST_CASE("the user's own proxy is chosen by scheme, except for what NO_PROXY lists") {
  const Environment environment = {{"https_proxy", "http://secure.test:1"},
                                   {"ALL_PROXY", "[fd00::1]:2"},
                                   {"NO_PROXY", "Corp.test, *.lab.test,10.0.0.0/8,a.test:81"}};
  const auto proxy_for = [&](const char* destination, bool is_tunnel) {
    const auto upstream = upstream_for(Destination::parse(destination), is_tunnel, environment);
    return upstream ? upstream->address.text() : "none";
  };
  CHECK(proxy_for("a.test:443", true) == "secure.test:1");
  for (const char* destination : {"a.test:80", "notcorp.test:80", "11.0.0.1:80"}) {
    CHECK(proxy_for(destination, false) == "[fd00::1]:2");
  }
  for (const char* destination : {"corp.test:80", "a.corp.test:80", "a.lab.test:80", "10.9.9.9:80",
                                  "a.test:81", "localhost:80", "127.0.0.2:80"}) {
    CHECK(proxy_for(destination, false) == "none");
  }
}

TEST_CASE("a number that is too large for an address is no host") {
  CHECK(mentions(failure_of([] { Destination::parse("999999999999:80"); }), "is not a host"));
}
