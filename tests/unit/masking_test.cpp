#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/tool_settings.hpp"
#include "secrets/files.hpp"
#include "secrets/masker.hpp"
#include "secrets/names.hpp"
#include "secrets/variables.hpp"

namespace masking_tests {
namespace {

using galley::secrets::Masker;
using galley::secrets::secrets_in_file;

const std::string token = "q7Zr2Lm9Xw4Tb8Kd1Vn6";

/// Writes `<A>` for the mask of A.
std::string with_short_masks(std::string text) {
  for (auto masks = galley::secrets::masks_in(text); !masks.empty();
       masks = galley::secrets::masks_in(text)) {
    const std::string_view mask = masks.front();
    const size_t start = galley::secrets::mask_start.size();
    text.replace(static_cast<size_t>(mask.data() - text.data()), mask.size(),
                 fmt::format("<{}>", mask.substr(start, mask.size() - start - 1)));
  }
  return text;
}

std::string shown(const std::string& text, std::string_view path = ".env") {
  return with_short_masks(Masker(secrets_in_file(path, text)).mask(text));
}

TEST_CASE("an env file is shown with its names, and without its secrets") {
  const std::vector<std::pair<std::string, std::string>> examples = {
      {"API_KEY=" + token, "API_KEY=<API_KEY>"},
      {"\xEF\xBB\xBFTOKEN=abc123xyz\r\nA=1\r\n", "\xEF\xBB\xBFTOKEN=<TOKEN>\r\nA=1\r\n"},
      {"export A=1 DB_PASS=hunter2; export B_PW='x y z'",
       "export A=1 DB_PASS=<DB_PASS>; export B_PW='<B_PW>'"},
      {R"(SECRET = "a \"b\" #c" # why)", R"(SECRET = "<SECRET>" # why)"},
      {"SECRET=s3cr3t!x # why", "SECRET=<SECRET> # why"},
      {"# OLD_TOKEN=" + token, "# OLD_TOKEN=<OLD_TOKEN>"},
      {"A=\"never closed\nTOKEN=\"abc123xyz\"", "A=\"never closed\nTOKEN=\"<TOKEN>\""},
      {"STRIPE=" + token, "STRIPE=<STRIPE>"},
      {"AWS_SECRET=/JalrXUtnFEMI/K7MDENG/bPxRfiCYzqwert", "AWS_SECRET=<AWS_SECRET>"},
      {R"(PASS='it'\''s-secret-9' # it's-secret-9)"
       "\nit's-secret-9",
       "PASS=<PASS>\n<PASS#2>"},
      {R"(SA={"private_key": "-----BEGIN K-----\n)" + token + "\\n\"}\n" + token,
       R"(SA={"private_key": "-----BEGIN K-----\n<SA>\n"})"
       "\n<SA>"},
      {"PGPASSWORD=1234", "PGPASSWORD=<PGPASSWORD>"},
      {"PASSWORD=${OTHER:-postgres}", "PASSWORD=${OTHER:-<PASSWORD>}"},
      {"URL=postgres://u:PASSWORD@h/db", "URL=postgres://u:<URL>@h/db"},
      {"URL=redis://:p@ssw0rd@h:6379", "URL=redis://:<URL>@h:6379"},
      {"URL=redis://:ab/c#1x@h:6379", "URL=redis://:<URL>@h:6379"},
      {"DSN=https://" + token + "@o1.example.com/2", "DSN=https://<DSN>@o1.example.com/2"},
      {"DSN=root:root@tcp(db:3306)/app", "DSN=root:<DSN>@tcp(db:3306)/app"},
      {"DB=Server=h;Password=my pass1;Pooling=true", "DB=Server=h;Password=<DB>;Pooling=true"},
      {"DB=jdbc:mysql://h/db?password=admin&ssl=1", "DB=jdbc:mysql://h/db?password=<DB>&ssl=1"},
      {"WEBHOOK_URL=https://h/a/" + token, "WEBHOOK_URL=https://h/a/<WEBHOOK_URL>"},
      {R"(CONFIG={"user": "u", "password": "p4ss-word"})",
       R"(CONFIG={"user": "u", "password": "<CONFIG>"})"},
      {"KEY=\"-----BEGIN K-----\r\n" + token + "\r\nMore+Of/It12\r\n-----END K-----\"\r\nA=b",
       "KEY=\"-----BEGIN K-----\r\n<KEY>\r\n<KEY#2>\r\n-----END K-----\"\r\nA=b"},
      {"KEY=\"-----BEGIN K-----\\n" + token + "\\n-----END K-----\"",
       R"(KEY="-----BEGIN K-----\n<KEY>\n-----END K-----")"},
  };
  for (const auto& example : examples) {
    CHECK(shown(example.first) == example.second);
  }
}

TEST_CASE("ordinary values, and templates, have no secrets") {
  for (const char* line : {"DEBUG=true",
                           "PORT=3000",
                           "NODE_ENV=development",
                           "HOST=localhost",
                           "USE_AUTH=false",
                           "URL=https://example.com:8080/@scope/x",
                           "TOKEN_TTL=3600",
                           "TOKEN_VALIDITY=30d",
                           "TOKEN_URL=https://example.com/token",
                           "SSH_KEY=~/.ssh/id",
                           "AUTH_PROVIDER=google",
                           "API_KEY=",
                           "API_KEY=your-api-key-here",
                           "TOKEN=${OTHER}",
                           "TOKEN=\"$(pass show x)\"",
                           "URL=postgres://u:${PW}@h/db",
                           "MODEL=claude-3-5-sonnet-20241022",
                           "# Token: see the wiki",
                           "REMOTE=ssh://git@example.com/a.git",
                           "GIT_SHA=0a2e160fa06aaeb9727f4d159526c6ae781ac4e0"}) {
    CHECK_MESSAGE(secrets_in_file(".env", line).empty(), std::string(line));
  }
  for (const char* name : {".env.example", "a/.env.local.sample", "example.env", ".env.d.ts"}) {
    CHECK(secrets_in_file(name, "TOKEN=" + token).empty());
  }
  CHECK(galley::secrets::secrets_in_environment({{"PWD", "/no/such/a1b2c3d4e5"},
                                                 {"SESSION", token},
                                                 {"LS_COLORS", "*.pat=38;5:*.key=01;35"},
                                                 {"SSH_AUTH_SOCK", "/tmp/ssh-a1b2c3/agent.1"}})
            .empty());
}

TEST_CASE("credential files are read in their own formats") {
  CHECK(shown("//r.example/:_authToken=" + token, "a/.npmrc") == "//r.example/:_authToken=<npmrc>");
  CHECK(shown("machine h login me password tiger", ".netrc") ==
        "machine h login me password <netrc>");
  CHECK(shown("url = https://x-access-token:" + token + "@h/r\n", "/p/.git/config") ==
        "url = https://x-access-token:<git-config>@h/r\n");
  CHECK(shown("extraheader = AUTHORIZATION: basic " + token, "/p/.git/config") ==
        "extraheader = AUTHORIZATION: basic <git-config>");
}

TEST_CASE("a password that is a common word is masked only where it stands as one") {
  const Masker masker(
      secrets_in_file(".env",
                      "A_PASSWORD=postgres\nB_PASSWORD=password\nDB=my_shop_database\n"
                      "C_PASSWORD=my_shop_database\nSORT_KEY=organization_id\n"));
  CHECK(with_short_masks(masker.mask(R"(postgres://postgres:postgres@postgres/postgres
{"password": "postgres"} psql --password postgres PGPASSWORD=password)")) ==
        R"(postgres://postgres:<A_PASSWORD>@postgres/postgres
{"password": "<A_PASSWORD>"} psql --password <A_PASSWORD> PGPASSWORD=<B_PASSWORD>)");
  const std::string code =
      "image: postgres:16\nimport postgres\nself.password = password\nf(password=password)\n"
      "PASSWORD=postgres2\ncd my_shop_database\norder by organization_id\nmailto:postgres@h\n";
  CHECK(masker.mask(code) == code);
  const Masker own_name(secrets_in_file(".env", "PASSWORD=PASSWORD"));
  CHECK(with_short_masks(own_name.mask(own_name.mask("PASSWORD=PASSWORD"))) ==
        "PASSWORD=<PASSWORD>");
}

TEST_CASE("a URL's weak password is masked however its login is printed") {
  const Masker masker(secrets_in_file(".env", "DB=postgres://app:root@h/db\n"));
  for (const char* form :
       {"redis://:{}@h", "netloc='app:{}@h'", R"("postgres:\/\/app:{}@h")", "app:{}@tcp(h)/db",
        "mysql://npm:{}@h", "app%3a{}%40h", "app%253A{}%2540h", "h/db?password={}&a=b"}) {
    CHECK(masker.mask(fmt::format(fmt::runtime(form), "root")) ==
          fmt::format(fmt::runtime(form), galley::secrets::mask_with("DB")));
  }
  const std::string others = "ssh root@h\nchown root:root f\nnpm:root@1.0\nmysql://root@h\n";
  CHECK(masker.mask(others) == others);
}

TEST_CASE("a secret is masked in its usual spellings, and where it is cut short") {
  const Masker masker({{"P", "a b/c\"d$1é"}, {"T", token}});
  CHECK(with_short_masks(
            masker.mask(R"(a%20b%2Fc%22d%241%C3%A9 a b/c\"d$1é a b/c\"d$1\u00e9 a b/c\"d\$1é)")) ==
        "<P.url> <P.json> <P.json#2> <P.shell>");
  CHECK(with_short_masks(masker.mask("q7Zr2… q7Zr2Lm [... omitted] q7Zr2Lm9Xw\nq7Zr")) ==
        "<T.first5>… <T.first7> [... omitted] <T.first10>\nq7Zr");
}

TEST_CASE("a secret is masked in each library's URL encoding") {
  const Masker masker({{"P", "a b/c@d~*1é"}});
  for (const char* text :
       {"a%20b%2fc%40d~%2a1%c3%a9", "a%20b/c@d~*1%C3%A9", "a+b%2Fc%40d%7E*1%C3%A9",
        "a%2520b%252Fc%2540d~%252A1%25C3%25A9", "%61%20%62%2F%63%40%64%7E%2A%31%C3%A9"}) {
    CHECK_MESSAGE(masker.gives(masker.mask(text)), std::string(text));
  }
}

TEST_CASE("base64 is masked at any offset, line by line, and can be put back") {
  const Masker masker({{"T", token}});
  for (const std::string line_break : {"\n", "\r\n", "\n    "}) {
    for (size_t offset = 30; offset < 60; ++offset) {
      const std::string encoded =
          galley::sandbox::to_base64(std::string(offset, '\0') + token + std::string(40, '\0'));
      const std::string text = encoded.substr(0, 76) + line_break + encoded.substr(76);
      const galley::secrets::MaskedText whole = masker.mask_reversibly(text);
      std::string left = whole.text();
      for (const std::string_view mask : galley::secrets::masks_in(whole.text())) {
        left.erase(left.find(mask), mask.size());
      }
      // Zeros are A's. A character at each end holds bits of both the secret and its neighbour.
      CHECK(std::ranges::count_if(
                left, [](char byte) { return byte != 'A' && byte != '=' && byte > ' '; }) <= 2);
      CHECK(left.find(line_break) != std::string::npos);
      CHECK(whole.unmask(whole.text()) == text);
      galley::secrets::StreamMasker stream;
      std::string streamed;
      for (const char byte : text) {
        streamed += stream.append(masker, {&byte, 1});
      }
      CHECK(streamed + stream.finish(masker) == whole.text());
    }
  }
}

TEST_CASE("no line of ordinary output waits for the next, whatever it ends in") {
  const Masker masker({{"T", token}});
  for (char last = ' '; last <= '~'; ++last) {
    const std::string line =
        fmt::format("The server is ready, and it listens on port 300{}\n", last);
    CHECK(galley::secrets::StreamMasker().append(masker, line) == line);
  }
}

TEST_CASE("a name whose value is masked is also left out of a stand-in") {
  for (const char* name : {"_authToken", "nexusPass", "DB_PIN", "HASH_SALT", "AUTHKEY",
                           "licenseKey", "SESSION_JWT", "AWS_CREDS", "storepass", "signingkey"}) {
    CHECK_MESSAGE(galley::secrets::is_secret_name(name), std::string(name));
    CHECK_MESSAGE(galley::sandbox::is_secret_name(name), std::string(name));
  }
  for (const char* name : {"tokenFile", "KEY_ALIAS", "bypass", "author", "keyboard", "pinned"}) {
    CHECK_FALSE_MESSAGE(galley::secrets::is_secret_name(name), std::string(name));
    CHECK_FALSE_MESSAGE(galley::sandbox::is_secret_name(name), std::string(name));
  }
}

TEST_CASE("output is held back only while it may be a secret") {
  const Masker masker({{"T", token}});
  galley::secrets::StreamMasker stream;
  CHECK(stream.append(masker, "Listening on 3000") == "Listening on 3000");
  CHECK(stream.append(masker, " q7Z") == " ");
  CHECK(stream.append(masker, "one") == "q7Zone");
}

TEST_CASE("however output is split, it is masked as if it were whole") {
  const std::vector<std::string> strong = {token, token + "More", "p@ss \"w0rd\"", "aaaaaaaaaaab"};
  const Masker masker({{"A", strong[0]},
                       {"B", strong[1]},
                       {"C", strong[2]},
                       {"D", strong[3]},
                       {"PASSWORD", "PASSWORD"},
                       {"W", "postgres"}});
  std::vector<std::string> pieces = {"postgres",
                                     "PASSWORD",
                                     "PASSWORD=",
                                     "://u:",
                                     "@",
                                     "%3A",
                                     "%40",
                                     "\n",
                                     "\r\n",
                                     " ",
                                     "\"",
                                     "…",
                                     " [... ",
                                     "aaaa",
                                     "q7Zr2",
                                     "q7Zr2Lm9X",
                                     "p%40ss%20%22w0rd%22",
                                     std::string(190, ' ')};
  pieces.insert(pieces.end(), strong.begin(), strong.end());
  std::mt19937 random(15);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must be repeatable.
  for (int round = 0; round < 1000; ++round) {
    std::string text;
    for (int count = 0; count < 12; ++count) {
      text += pieces[random() % pieces.size()];
    }
    galley::secrets::StreamMasker stream;
    std::string streamed;
    for (size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + random() % (round % 2 == 0 ? 3 : 40);
      streamed += stream.append(masker, std::string_view(text).substr(at, size));
    }
    streamed += stream.finish(masker);
    const galley::secrets::MaskedText whole = masker.mask_reversibly(text);
    REQUIRE(streamed == whole.text());
    REQUIRE(whole.unmask(streamed) == text);
    REQUIRE(whole.real_offset(streamed.size()) == text.size());
    for (const std::string& secret : strong) {
      REQUIRE(streamed.find(secret) == std::string::npos);
    }
  }
}

}  // namespace
}  // namespace masking_tests
