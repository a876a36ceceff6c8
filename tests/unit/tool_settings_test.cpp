#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "confinement/settings/git_settings.hpp"
#include "support.hpp"
#include "workspace/tool_settings/credential_advice.hpp"
#include "workspace/tool_settings/stand_ins.hpp"

namespace {

using galley::sandbox::CredentialFile;
using galley::sandbox::StandIn;
using galley::sandbox::ToolSettings;

/// Every secret in these tests has "S3CRET" in it.
class UsersSettings {
 public:
  UsersSettings() {
    context.environment = {{"PATH", "/usr/bin:/bin"}, {"GIT_CONFIG_SYSTEM", top / "etc/gitconfig"}};
  }

  std::string path(const std::string& name) const { return top / ("home/" + name); }
  void write(const std::string& name, const std::string& text) const {
    top.write("home/" + name, text);
  }

  const ToolSettings& read(const std::string& prefix = "") {
    found = galley::workspace::read_tool_settings(context, top / "system");
    found.add(galley::sandbox::GitSettings(prefix, context.environment).current(context));
    // The programs on the PATH have settings of this machine's.
    const auto is_foreign = [&](const auto& file) { return !file.path.starts_with(top / ""); };
    std::erase_if(found.stand_ins, is_foreign);
    std::erase_if(found.credential_files, is_foreign);
    for (const StandIn& stand_in : found.stand_ins) {
      CHECK_MESSAGE(!mentions(stand_in.text, "S3CRET"), stand_in.text);
    }
    for (const std::string& problem : found.problems) {
      CHECK_MESSAGE(!mentions(problem, "S3CRET"), problem);
    }
    return found;
  }

  std::string text_at(const std::string& whole_path) const {
    const auto stand_in = std::ranges::find(found.stand_ins, whole_path, &StandIn::path);
    return stand_in != found.stand_ins.end() ? stand_in->text : "no stand-in";
  }

  std::string stand_in_for(const std::string& name, const std::string& text) {
    write(name, text);
    read();
    return text_at(path(name));
  }

  bool has_secret(const std::string& value) const {
    return std::ranges::count(found.secrets, value) == 1;
  }

  std::string hosts_of(const std::string& name) const {
    const auto file = std::ranges::find(found.credential_files, path(name), &CredentialFile::path);
    if (file == found.credential_files.end()) return "no credentials";
    std::string hosts;
    for (const std::string& host : file->hosts) {
      hosts += (hosts.empty() ? "" : " ") + host;
    }
    return hosts;
  }

  std::string advice_for(std::string_view output,
                         const std::vector<std::string>& opened = {}) const {
    return galley::workspace::credential_advice(output, found.credential_files, opened);
  }

  TempFolder top;
  galley::sandbox::SettingsContext context{.home = top / "home", .roots = {top / "home/app"}};
  ToolSettings found;
};

}  // namespace

TEST_SUITE_BEGIN("tool settings");

TEST_CASE_FIXTURE(UsersSettings, "npm keeps its registries, without tokens, proxies or comments") {
  CHECK(stand_in_for(".npmrc", R"(; //old.example/:_authToken=S3CRET0
registry = https://npm.corp.example/all/ # S3CRET1
@token:registry="https://me:S3CRET%402@scoped.example/"
//npm.corp.example/all/:_authToken=S3CRET3
//other.example:8443/:_password="S3CRET4=="
//other.example:8443/:username=me
always-auth=true
auth-type=legacy
https-proxy=http://me:S3CRET5@proxy.example:3128
noproxy=localhost
cache=/mnt/cache
save-exact
npm_S3CRET6
)") == R"(registry=https://npm.corp.example/all/
@token:registry="https://scoped.example/"
always-auth=true
auth-type=legacy
save-exact
)");
  for (const char* secret : {"S3CRET%402", "S3CRET@2", "S3CRET3", "S3CRET4==", "S3CRET5"}) {
    CHECK_MESSAGE(has_secret(secret), secret);
  }
  CHECK_FALSE(has_secret("me"));
  CHECK(hosts_of(".npmrc") == "npm.corp.example other.example:8443 scoped.example");
}

TEST_CASE_FIXTURE(UsersSettings, "a URL loses its credentials however they are written") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"https://me:S3CRET@x@h.example/a@b", "https://h.example/a@b"},
      {"https://me@corp.example:S3CRET@h.example/", "https://h.example/"},
      {"https://me:S3CRET/a+b@h.example/", "https://h.example/"},
      {"https://me:S3CRET#x@h.example/", "https://h.example/"},
      {"https://S3CRET@h.example/", "https://h.example/"},
      {"https://S3CRET01234567890123456789:x-oauth-basic@h.example/", "https://h.example/"},
      {"https://h.example/?a=1&access_token=S3CRET&b=2",
       "https://h.example/?a=1&access_token=&b=2"},
      {"https://h.example/t/S3CRET/channel", "https://h.example/channel"},
      {"https://a:S3CRET@a.example,https://b:S3CRET@b.example|direct",
       "https://a.example,https://b.example|direct"},
      {"ssh://git@h.example/a", "ssh://git@h.example/a"},
      {"http://h.example:8080/@scope/a", "http://h.example:8080/@scope/a"},
      {"http://[::1]:8080/@scope/a", "http://[::1]:8080/@scope/a"}};
  for (const auto& [url, kept] : cases) {
    CHECK(stand_in_for(".config/go/env", "GOPROXY=" + url + "\n") == "GOPROXY=" + kept + "\n");
  }
}

TEST_CASE_FIXTURE(UsersSettings, "a reference to a variable stays only if commands get that") {
  const std::string line = "//h.example/:_authToken=${NPM_TOKEN}\n";
  CHECK(stand_in_for(".npmrc", line).empty());
  CHECK_FALSE(has_secret("${NPM_TOKEN}"));
  CHECK(mentions(advice_for("npm error code E401"), "NPM_TOKEN, which commands do not get"));
  context.environment["NPM_TOKEN"] = "passed";
  CHECK(stand_in_for(".npmrc", line) == line);
}

TEST_CASE_FIXTURE(UsersSettings, "with an open network, a proxy stays without its password") {
  context.keeps_proxies = true;
  CHECK(stand_in_for(".pip/pip.conf", "[global]\nproxy = me:S3CRET@p.example:3128\n") ==
        "[global]\nproxy = p.example:3128\n");
}

TEST_CASE_FIXTURE(UsersSettings, "settings are read as people save them") {
  const std::vector<std::pair<std::string, std::string>> files = {
      {".npmrc", "registry=https://u:S3CRET@h.example/\n"},
      {".yarnrc", "registry \"https://u:S3CRET@h.example/\"\n"},
      {".yarnrc.yml", "npmRegistryServer: https://u:S3CRET@h.example/\nenableColors: false\n"},
      {".pip/pip.conf", "[global]\nindex-url = https://u:S3CRET@h.example/\n"},
      {".cargo/config", "[registries.a]\nindex = 'https://u:S3CRET@h.example/'\n"},
      {".gradle/gradle.properties", "url=https://u:S3CRET@h.example/\n"},
      {".gradle/init.gradle", "url 'https://u:S3CRET@h.example/'\n"},
      {".composer/config.json", "{\"url\": \"https://u:S3CRET@h.example/\"}\n"},
      {".m2/settings.xml",
       "<?xml version='1.0' "
       "encoding='UTF-8'?>\n<settings><url>https://u:S3CRET@h.example/</url></settings>\n"}};
  for (const auto& [name, text] : files) {
    const std::string plain = stand_in_for(name, text);
    CHECK_MESSAGE(mentions(plain, "https://h.example/"), name);
    std::string windows = "\xEF\xBB\xBF";
    for (const char letter : text) {
      windows += letter == '\n' ? "\r\n" : std::string(1, letter);
    }
    CHECK(stand_in_for(name, windows) == plain);
    CHECK(stand_in_for(name, galley::encode_text(windows, galley::Encoding::utf16le)) == plain);
    CHECK(stand_in_for(name, "\n" + text.substr(0, text.size() - 1) + "\n") != "");
  }
  for (const char* encoding : {"ISO-8859-1", "UTF-8"}) {
    const std::string latin = fmt::format(
        "<?xml version='1.0' encoding='{}'?><settings><a>{}</a></settings>", encoding, "caf\xE9");
    const std::string text = stand_in_for(".m2/settings.xml", latin);
    CHECK_MESSAGE((mentions(text, "café") || mentions(text, "caf&#xE9;")), text);
  }
  CHECK(found.problems.empty());
}

TEST_CASE_FIXTURE(UsersSettings,
                  "a file that cannot be parsed gives nothing, and the user is told") {
  const std::vector<std::array<std::string, 3>> files = {
      {".cargo/config.toml", "a = 1\ntoken = S3CRET\n", "line 2 is not valid TOML"},
      {".bunfig.toml", "a" + std::string(5000, '.') + "=1", "line 1 is not valid TOML"},
      {".yarnrc.yml", "a: [S3CRET\n", "is not valid YAML"},
      {".condarc", "S3CRET\n", "it is not a YAML map"},
      {".gemrc", "a: &a [*a, S3CRET]\n", "its aliases repeat too much"},
      {".pip/pip.conf", "[global]\nS3CRET\n", "line 2 is no setting"},
      {".yarnrc", "a \"S3CRET\n", "line 1 has no end"},
      {".gradle/init.d/a.gradle", "\npassword 'S3CRET\n", "a string in line 2 has no end"},
      {".npmrc", std::string("S3CRET\0", 7), "it is not text"},
      {".config/pnpm/rc", std::string(2 << 20, 'a'), "it is larger than 1 MiB"},
      {".gitconfig", "[a]\nb = 1\n[S3CRET\n", "git cannot read line 3"}};
  for (const auto& [name, text, cause] : files) {
    CHECK(stand_in_for(name, text) == (name == ".yarnrc.yml" ? "{}\n" : ""));
    REQUIRE(found.problems.size() == 1);
    CHECK_MESSAGE((mentions(found.problems[0], path(name)) && mentions(found.problems[0], cause)),
                  found.problems[0]);
    std::filesystem::remove(path(name));
  }
  CHECK(stand_in_for(".m2/settings.xml", "<settings>\n<password>S3CRET&</password>") ==
        "<settings/>\n");
  CHECK(mentions(found.problems.at(0), "line 2 is not valid XML"));
  REQUIRE(::mkfifo(path(".npmrc").c_str(), 0600) == 0);
  read();
  CHECK(text_at(path(".npmrc")) == "no stand-in");
}

TEST_CASE_FIXTURE(UsersSettings, "pip's lists and Yarn's two formats") {
  CHECK(stand_in_for(".config/pip/pip.conf",
                     "[global]\nextra-index-url =\n  https://u:S3CRET@a.example/s\n  # S3CRET\n"
                     "  https://b.example/s\ntimeout: 5\nproxy = u:S3CRET9@p:1\n") ==
        "[global]\nextra-index-url = https://a.example/s\n    https://b.example/s\ntimeout = 5\n");
  CHECK(hosts_of(".config/pip/pip.conf") == "a.example");
  CHECK(has_secret("S3CRET9"));
  CHECK(stand_in_for(
            ".yarnrc",
            "\"@a:registry\" \"https://a.example/\"\n\"//a.example/:_authToken\" S3CRET\n") ==
        "\"@a:registry\" \"https://a.example/\"\n");
  CHECK(stand_in_for(".yarnrc.yml", R"(version: "1.0"
httpsProxy: http://p:1
npmScopes:
  acme: {npmRegistryServer: "https://a.example", npmAuthIdent: "u:S3CRET7", npmAlwaysAuth: true}
  open: {npmRegistryServer: https://b.example}
)") == R"(version: "1.0"
npmScopes:
  acme:
    npmRegistryServer: "https://a.example"
  open:
    npmRegistryServer: https://b.example
)");
  CHECK(hosts_of(".yarnrc.yml") == "a.example");
  CHECK(has_secret("S3CRET7"));
}

TEST_CASE_FIXTURE(UsersSettings, "Cargo's token is tied to the registry that another file names") {
  write(".cargo/credentials.toml", "[registries.corp]\ntoken = 'Bearer S3CRET'\n");
  const std::string text = stand_in_for(".cargo/config.toml", R"(
registry.global-credential-providers = ["cargo:token"]
registries.corp.index = "sparse+https://cargo.example/index/"
registries.proxy.index = "sparse+https://open.example/"
http.proxy = "p:1"
env = { API_KEY = "S3CRET", DB_PASSWORD = { value = "S3CRET", force = true }, LEVEL = "3" }
)");
  for (const char* kept : {"cargo:token", "cargo.example/index/", "open.example", "LEVEL"}) {
    CHECK_MESSAGE(mentions(text, kept), text);
  }
  CHECK_FALSE(mentions(text, "p:1"));
  CHECK_FALSE(mentions(text, "force"));
  CHECK(hosts_of(".cargo/credentials.toml") == "cargo.example");
}

TEST_CASE_FIXTURE(UsersSettings, "Maven keeps its mirrors and profiles") {
  CHECK(
      stand_in_for(".m2/settings.xml", R"(<!DOCTYPE settings [<!ENTITY p "S3CRET1">]><!-- S3CRET -->
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><!-- S3CRET -->
<proxies><proxy><id>p</id><host>p</host><password>S3CRET2</password></proxy></proxies>
<servers><server><id>corp</id><username>u</username><password>&p;</password></server>
<server><id>lab</id><configuration><httpHeaders><property><name>Private-Token</name>
<value><![CDATA[S3CRET3]]></value></property></httpHeaders><timeout>5</timeout></configuration></server></servers>
<mirrors><mirror><id>corp</id><url>https://m.example/?a&amp;b</url></mirror>
<mirror><id>proxy</id><url>https://open.example/</url></mirror></mirrors>
<profiles><profile><properties><gpg.passphrase>S3CRET4</gpg.passphrase></properties></profile></profiles>
</settings>)") == R"(<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <proxies/>
  <servers>
    <server>
      <id>corp</id>
    </server>
    <server>
      <id>lab</id>
      <configuration>
        <timeout>5</timeout>
      </configuration>
    </server>
  </servers>
  <mirrors>
    <mirror>
      <id>corp</id>
      <url>https://m.example/?a&amp;b</url>
    </mirror>
    <mirror>
      <id>proxy</id>
      <url>https://open.example/</url>
    </mirror>
  </mirrors>
  <profiles>
    <profile>
      <properties>
        <gpg.passphrase/>
      </properties>
    </profile>
  </profiles>
</settings>
)");
  for (const char* secret : {"S3CRET1", "S3CRET2", "S3CRET3", "S3CRET4"}) {
    CHECK_MESSAGE(has_secret(secret), secret);
  }
  CHECK(hosts_of(".m2/settings.xml") == "m.example");
}

TEST_CASE_FIXTURE(UsersSettings, "Gradle's secrets are emptied, in properties and in scripts") {
  CHECK(stand_in_for(".gradle/gradle.properties", R"(nexusUrl=https\://u\:S3CRET@n.example/
nexusPass : S3C\
   RET
gpr.key S3CRET
MAPS_API_KEY=S3CRET
anything=ghp_S3CRET0123456789012345
systemProp.https.proxyHost=p
org.gradle.jvmargs=-Xmx2g -Dhttp.proxyHost=p -Ddb.password=S3CRET
)") == R"(nexusUrl=https://n.example/
nexusPass=
gpr.key=
MAPS_API_KEY=
anything=
org.gradle.jvmargs=-Xmx2g  -Ddb.password=
)");
  CHECK(stand_in_for(".gradle/init.d/corp.gradle", R"(def p = 'S3CRET' // S3CRET
System.setProperty("https.proxyHost", "p")
maven { url "https://n.example/" /* S3CRET */
  credentials { username 'u'; password p }
  credentials(HttpHeaderCredentials) {
    name = "Private-Token"
    value = System.getenv("CI_TOKEN") ?:
      """S3CRET"""
  }
  name 'corp'
}
)") == "def p = '' \n"
       R"(System.setProperty("galley.unused", "")
maven { url "https://n.example/"  
  credentials { username 'u'; password p }
  credentials(HttpHeaderCredentials) {
    name = "Private-Token"
    value = System.getenv("CI_TOKEN") ?:
      """"""
  }
  name 'corp'
}
)");
  CHECK(hosts_of(".gradle/init.d/corp.gradle") == "n.example");
}

TEST_CASE_FIXTURE(UsersSettings, "the other tools keep their servers, and have their hosts noted") {
  const std::vector<std::array<std::string, 3>> files = {
      {".bunfig.toml", "[install.scopes]\na = { token = 'S3CRET', url = 'https://h.example/' }",
       "h.example"},
      {".config/uv/uv.toml", "[[index]]\nurl = 'https://u:S3CRET@h.example/'", "h.example"},
      {".condarc",
       "channels: [https://h.example/t/S3CRET/a]\nproxy_servers: {http: 'http://u:S3CRET@p'}",
       "h.example"},
      {".gemrc", ":sources:\n- https://u:S3CRET@h.example/\n", "h.example"},
      {".bundle/config",
       "BUNDLE_MY___GEMS__EXAMPLE: u:S3CRET\nBUNDLE_MIRROR__ALL: https://h.example/",
       "my-gems.example"},
      {".pypirc", "[corp]\nrepository = https://h.example/\npassword = S3CRET", "h.example"},
      {".composer/config.json",
       R"({"url": "https://h.example/", "config": {"github-oauth": {"g.example": "S3CRET"}}})",
       "g.example"},
      {".nuget/NuGet/NuGet.Config",
       R"(<configuration><packageSources><add key="a" value="https://h.example/"/></packageSources><apikeys><add key="https://k.example/" value="S3CRET"/></apikeys>
       <packageSourceCredentials><a><add key="ClearTextPassword" value="S3CRET"/></a></packageSourceCredentials></configuration>)",
       "k.example"}};
  for (const auto& [name, text, host] : files) {
    CHECK_MESSAGE(mentions(stand_in_for(name, text), "https://h.example/"), name);
    CHECK_MESSAGE(hosts_of(name) == host, name);
  }
  CHECK(stand_in_for(".netrc", "machine A.example login password password \"S3CRET 1\"\n").empty());
  CHECK(hosts_of(".netrc") == "a.example");
  CHECK(has_secret("S3CRET 1"));
}

TEST_CASE_FIXTURE(UsersSettings, "a file of the system has a stand-in only if it needs one") {
  top.write("system/etc/pip.conf", "[global]\ntimeout = 5\n");
  top.write("system/etc/npmrc", "_auth=S3CRET\nfund=false\n");
  top.write("elsewhere/rc", "_auth=S3CRET\n");
  write("app/pip.conf", "[global]\ncert = /usr\n");
  context.environment["NPM_CONFIG_USERCONFIG"] = top / "elsewhere/rc";
  context.environment["PIP_CONFIG_FILE"] = path("app/pip.conf");
  CHECK(
      read().stand_ins ==
      std::vector<StandIn>{{top / "elsewhere/rc", "", "NPM_CONFIG_USERCONFIG"},
                           {top / "system/etc/npmrc", "fund=false\n", "NPM_CONFIG_GLOBALCONFIG"}});
}

TEST_CASE_FIXTURE(UsersSettings,
                  "the paths that settings name are readable, but no key and no home") {
  for (const char* name : {"ca.pem", "env.pem", "trust.jks", "jdk8/a", "jdk9/a"})
    write(name, "public");
  write("both.pem", "-----BEGIN EC PRIVATE KEY-----\n");
  context.environment["SSL_CERT_FILE"] = path("env.pem");
  context.environment["MAVEN_OPTS"] = "-Djavax.net.ssl.trustStore=" + path("trust.jks") + " -Xmx1g";
  write(".pip/pip.conf", "[global]\ncert = ~/both.pem\nclient-cert = ~/ca.pem\nfind-links = ~/\n");
  write(".gradle/gradle.properties",
        "org.gradle.java.installations.paths=" + path("jdk8,") + path("jdk9"));
  CHECK(stand_in_for(".npmrc", "cafile=~/ca.pem\n") == "cafile=" + path("ca.pem") + "\n");
  std::erase_if(found.readable,
                [&](const std::string& each) { return !each.starts_with(top / ""); });
  CHECK(found.readable == std::vector{path("trust.jks"), path("env.pem"), path("ca.pem"),
                                      path("jdk8"), path("jdk9")});
}

TEST_CASE_FIXTURE(UsersSettings, "git keeps all but its credentials, in included files too") {
  write("ignored", "*.o\n");
  write(".config/git/attributes", "*.c diff=cpp\n");
  write("work.inc",
        "[github]\ntoken = S3CRET1\n[include]\npath = ../outside.inc\npath = .gitconfig\n");
  top.write("outside.inc", "[sendemail]\nsmtpPass = S3CRET2\nsmtpUser = me\n");
  write(".gitconfig", R"([user]
signingKey = ABC
[core]
excludesFile = ~/ignored
[http "https://g.example/"]
extraHeader = Authorization: Basic S3CRET3
proxy = http://p:1
[url "https://oauth2:S3CRET4@h.example/"]
insteadOf = git@h.example:
[credential]
helper = "!f() { echo password=S3CRET5; }; f"
[alias]
pass = "!curl -H 'Authorization: token S3CRET6' x"
[includeIf "gitdir:~/w/"]
path = work.inc
)");
  read("/mirror");
  CHECK(text_at(path(".gitconfig")) == fmt::format(R"([user]
	signingkey = "ABC"
[core]
	excludesfile = "{0}ignored"
[url "https://h.example/"]
	insteadof = "git@h.example:"
[alias]
	pass = "!curl -H 'Authorization: token ' x"
[includeif "gitdir:/mirror{0}w/"]
	path = "~/work.inc"
)",
                                                   path("")));
  const std::string moved = ".config/git/included" + top / "outside.inc";
  CHECK(mentions(text_at(path("work.inc")), "~/" + moved));
  CHECK(text_at(path(moved)) == "[sendemail]\n\tsmtpuser = \"me\"\n");
  CHECK(text_at(top / "outside.inc") == text_at(path(moved)));
  CHECK(text_at(path(".config/git/attributes")) == "*.c diff=cpp\n");
  CHECK(std::ranges::count(found.readable, path("ignored")) == 1);
  for (const char digit : std::string("123456")) {
    CHECK(has_secret(std::string("S3CRET") + digit));
  }
  CHECK(hosts_of(".gitconfig") == "g.example h.example");
}

TEST_CASE_FIXTURE(UsersSettings, "the advice names the file that would help, and only then") {
  write(".npmrc", "//corp.example/:_authToken=S3CRET\n");
  write(".netrc", "machine corp.example login u password S3CRET\n");
  write(".cargo/credentials.toml", "[registries.corp]\ntoken = 'S3CRET'\n");
  read();
  const auto names = [&](std::string_view output, const std::string& name) {
    return mentions(advice_for(output), "allow_read for " + path(name) + ".");
  };
  CHECK(names("npm error code E401\nnpm error Unable to authenticate", ".npmrc"));
  CHECK(names("npm error 404 Not Found - GET https://corp.example/@a%2fb", ".npmrc"));
  CHECK(names("User for corp.example: ERROR: Exception", ".netrc"));
  CHECK(names("no token found for `corp`, please run `cargo login --registry corp`",
              ".cargo/credentials.toml"));
  CHECK(advice_for("npm error code E401", {path(".npmrc")}).empty());
  CHECK(advice_for("npm error 404 Not Found - GET https://public.example/a").empty());
  CHECK(advice_for("curl: 401 from https://corp.example.org/").empty());
  CHECK(advice_for("test failed: expected 200, got 403").empty());
  CHECK(advice_for("npm error code ELIFECYCLE at index.js:401:3, after 403 ms").empty());
}

TEST_CASE_FIXTURE(UsersSettings, "Yarn's files are opened above a mirror, if they have no secret") {
  write(".yarnrc", "# yarn lockfile v1\nlastUpdateCheck 1\n");
  write(".npmrc", "; //h.example/:_authToken=S3CRET\nfund=false\n");
  write(".yarnrc.yml", "npmAuthToken: S3CRET\n");
  CHECK(std::ranges::count(read().readable, path(".yarnrc")) == 0);
  context.is_below_real_home = true;
  CHECK(std::ranges::count(read().readable, path(".yarnrc")) == 1);
  CHECK(std::ranges::count(found.readable, path(".npmrc")) == 0);
  CHECK(std::ranges::count(found.readable, path(".yarnrc.yml")) == 0);
}

TEST_SUITE_END();
