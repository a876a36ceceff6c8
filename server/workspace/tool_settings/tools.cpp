#include "workspace/tool_settings/tools.hpp"

namespace galley::workspace {
namespace {

using enum sandbox::SettingRole;

KnownTool npm_settings() {
  return {"npm",
          {"npm error", "npm ERR!", "ERR_PNPM", "yarnpkg.com", "yarn install v", "bun install v"},
          {{"~/.npmrc", filter_npmrc},
           {"$NPM_CONFIG_USERCONFIG", filter_npmrc, "NPM_CONFIG_USERCONFIG"},
           {"$npm_config_userconfig", filter_npmrc, "npm_config_userconfig"},
           {"$NPM_CONFIG_GLOBALCONFIG", filter_npmrc, "NPM_CONFIG_GLOBALCONFIG"},
           {"$npm_config_globalconfig", filter_npmrc, "npm_config_globalconfig"},
           {"@node/etc/npmrc", filter_npmrc, "NPM_CONFIG_GLOBALCONFIG"},
           {"/etc/npmrc", filter_npmrc, "NPM_CONFIG_GLOBALCONFIG"},
           {"$XDG_CONFIG_HOME/pnpm/rc", filter_npmrc},
           {"$XDG_CONFIG_HOME/pnpm/auth.ini", filter_npmrc},
           {"$XDG_CONFIG_HOME/pnpm/config.yaml", filter_yaml},
           {"~/Library/Preferences/pnpm/rc", filter_npmrc},
           {"~/.yarnrc", filter_yarnrc},
           {"/usr/local/share/.yarnrc", filter_yarnrc},
           {"/etc/yarnrc", filter_yarnrc}},
          {{"*tokenhelper", credential_source},
           {"*keyfile", credential_source},
           {"*certfile", credential_source},
           {"*:username", credential_source},
           {"*cafile", needed_path},
           {"script-shell", needed_path},
           {"yarn-path", needed_path},
           {"yarn-offline-mirror", needed_path},
           {"cache", moved_cache},
           {"cache-folder", moved_cache},
           {"logs-dir", moved_cache},
           {"cache*dir", moved_cache},
           {"state*dir", moved_cache},
           {"store*dir", moved_cache}}};
}

KnownTool yarn_berry_settings() {
  return {"Yarn",
          {"YN00"},
          {{"~/.yarnrc.yml", filter_yaml, "", "{}\n"}},
          {{"*npmalwaysauth", credential_source},
           {"*httpskeyfilepath", credential_source},
           {"*httpscertfilepath", credential_source},
           {"*cafilepath", needed_path},
           {"yarnpath", needed_path},
           {"cachefolder", moved_cache},
           {"globalfolder", moved_cache}}};
}

KnownTool bun_settings() {
  return {"Bun",
          {"bun install v", "bun add v"},
          {{"~/.bunfig.toml", filter_toml}, {"$XDG_CONFIG_HOME/.bunfig.toml", filter_toml}},
          {{"install.*.username", credential_source},
           {"install.cafile", needed_path},
           {"install.cache.dir", moved_cache}}};
}

KnownTool pip_settings() {
  return {"pip",
          {"No matching distribution", "Looking in indexes", "User for "},
          {{"~/.pip/pip.conf", filter_python_ini},
           {"$XDG_CONFIG_HOME/pip/pip.conf", filter_python_ini},
           {"~/Library/Application Support/pip/pip.conf", filter_python_ini},
           {"$PIP_CONFIG_FILE", filter_python_ini, "PIP_CONFIG_FILE"},
           {"$VIRTUAL_ENV/pip.conf", filter_python_ini},
           {"$CONDA_PREFIX/pip.conf", filter_python_ini},
           {"/etc/pip.conf", filter_python_ini, "PIP_CONFIG_FILE"},
           {"$XDG_CONFIG_DIRS/pip/pip.conf", filter_python_ini, "PIP_CONFIG_FILE"},
           {"/Library/Application Support/pip/pip.conf", filter_python_ini, "PIP_CONFIG_FILE"}},
          {{"*.client[-_]cert", credential_source},
           {"*.cert", needed_path},
           {"*.find[-_]links", needed_path},
           {"*.constraint", needed_path},
           {"*.log", moved_cache},
           {"*.cache[-_]dir", moved_cache}}};
}

KnownTool uv_settings() {
  return {"uv",
          {"No solution found", "Failed to fetch"},
          {{"$XDG_CONFIG_HOME/uv/uv.toml", filter_toml},
           {"$UV_CONFIG_FILE", filter_toml, "UV_CONFIG_FILE"},
           {"/etc/uv/uv.toml", filter_toml},
           {"$XDG_CONFIG_DIRS/uv/uv.toml", filter_toml}},
          {{"*cache-keys*", plain}, {"*find-links", needed_path}, {"cache-dir", moved_cache}}};
}

KnownTool poetry_settings() {
  return {"Poetry",
          {"Authorization error accessing"},
          {{"$XDG_CONFIG_HOME/pypoetry/config.toml", filter_toml},
           {"$XDG_CONFIG_HOME/pypoetry/auth.toml", filter_toml}},
          {{"pypi-token.*", secret},
           {"http-basic.*.username", credential_source},
           {"certificates.*.client-cert", credential_source},
           {"certificates.*.cert", needed_path},
           {"cache-dir", moved_cache}}};
}

KnownTool mise_settings() {
  return {"mise",
          {"mise ERROR"},
          {{"$XDG_CONFIG_HOME/mise/config.toml", filter_toml}},
          {{"tools.*", plain}}};
}

KnownTool conda_settings() {
  return {"conda",
          {"CondaHTTPError", "UnavailableInvalidChannel", "libmamba"},
          {{"~/.condarc", filter_yaml},
           {"~/.conda/.condarc", filter_yaml},
           {"~/.mambarc", filter_yaml},
           {"$XDG_CONFIG_HOME/conda/.condarc", filter_yaml},
           {"$XDG_CONFIG_HOME/conda/condarc", filter_yaml},
           {"~/anaconda3/.condarc", filter_yaml},
           {"~/miniconda3/.condarc", filter_yaml},
           {"~/miniforge3/.condarc", filter_yaml},
           {"$CONDARC", filter_yaml, "CONDARC"},
           {"$CONDA_PREFIX/.condarc", filter_yaml},
           {"@conda/.condarc", filter_yaml},
           {"/etc/conda/.condarc", filter_yaml, "CONDARC"},
           {"/etc/conda/condarc", filter_yaml, "CONDARC"}},
          {{"proxy_servers.*", proxy},
           {"client_*cert*", credential_source},
           {"ssl_verify", needed_path},
           {"pkgs_dirs", moved_cache}}};
}

KnownTool cargo_settings() {
  return {"Cargo",
          {"cargo login", "CARGO_REGISTR", "failed to query replaced source", "crates.io"},
          {{"~/.cargo/config.toml", filter_toml},
           {"~/.cargo/config", filter_toml},
           {"~/.cargo/credentials.toml", filter_toml},
           {"~/.cargo/credentials", filter_toml},
           {"$CARGO_HOME/config.toml", filter_toml},
           {"$CARGO_HOME/config", filter_toml},
           {"$CARGO_HOME/credentials.toml", filter_toml},
           {"$CARGO_HOME/credentials", filter_toml}},
          {{"alias.*", plain},
           {"credential-alias.*", plain},
           {"patch.*", plain},
           {"env.*key*.value", secret},
           {"env.*token*.value", secret},
           {"env.*secret*.value", secret},
           {"env.*pass*.value", secret},
           {"http.cainfo", needed_path},
           {"source.*.directory", needed_path},
           {"source.*.local-registry", needed_path},
           {"build.rustc*wrapper", needed_path},
           {"target.*.linker", needed_path},
           {"build.target-dir", moved_cache},
           {"build.build-dir", moved_cache}}};
}

KnownTool go_settings() {
  return {"Go",
          {"go: "},
          {{"$XDG_CONFIG_HOME/go/env", filter_npmrc},
           {"~/Library/Application Support/go/env", filter_npmrc},
           {"$GOENV", filter_npmrc, "GOENV"}},
          {{"goroot", needed_path},
           {"gocache", moved_cache},
           {"gomodcache", moved_cache},
           {"gopath", moved_cache},
           {"gotmpdir", moved_cache}}};
}

KnownTool maven_settings() {
  return {"Maven",
          {"Could not transfer", "BUILD FAILURE"},
          {{"~/.m2/settings.xml", filter_xml, "", "<settings/>\n"},
           {"~/.m2/toolchains.xml", filter_xml, "", "<toolchains/>\n"},
           {"/etc/maven/settings.xml", filter_xml, "", "<settings/>\n"},
           {"@mvn/conf/settings.xml", filter_xml, "", "<settings/>\n"},
           {"$MAVEN_HOME/conf/settings.xml", filter_xml, "", "<settings/>\n"}},
          {{"settings.proxies.*", proxy},
           {"settings.servers.*.username", credential_source},
           {"settings.servers.*.privatekey", credential_source},
           {"settings.servers.*headers.property.value", secret},
           {"toolchains.*home", needed_path},
           {"settings.localrepository", moved_cache}}};
}

KnownTool gradle_settings() {
  return {"Gradle",
          {"Could not GET", "Could not HEAD", "BUILD FAILED"},
          {{"~/.gradle/gradle.properties", filter_properties},
           {"~/.gradle/init.gradle", filter_gradle_script},
           {"~/.gradle/init.gradle.kts", filter_gradle_script},
           {"~/.gradle/init.d/*", filter_gradle_script},
           {"$GRADLE_USER_HOME/gradle.properties", filter_properties},
           {"$GRADLE_USER_HOME/init.gradle", filter_gradle_script},
           {"$GRADLE_USER_HOME/init.gradle.kts", filter_gradle_script},
           {"$GRADLE_USER_HOME/init.d/*", filter_gradle_script},
           {"@gradle/gradle.properties", filter_properties},
           {"@gradle/init.d/*", filter_gradle_script}},
          {{"systemprop.javax.net.ssl.keystore", credential_source},
           {"systemprop.javax.net.ssl.truststore", needed_path},
           {"org.gradle.java.home", needed_path},
           {"org.gradle.java.installations.paths", needed_path}}};
}

KnownTool ruby_settings() {
  return {"Bundler",
          {"bundle config", "Gem::"},
          {{"~/.gemrc", filter_yaml},
           {"$XDG_CONFIG_HOME/gem/gemrc", filter_yaml},
           {"/etc/gemrc", filter_yaml, "GEMRC"},
           {"~/.bundle/config", filter_yaml},
           {"$BUNDLE_USER_CONFIG", filter_yaml, "BUNDLE_USER_CONFIG"},
           {"$BUNDLE_USER_HOME/config", filter_yaml, "BUNDLE_USER_CONFIG"}},
          {{"bundle_build__*", plain},
           {"bundle_mirror__*", plain},
           {"bundle_local__*", plain},
           {"bundle_github__https", plain},
           {"bundle_path__system", plain},
           {"bundle_gem__*__*", secret},
           {"bundle_gem__*", plain},
           // Any other name with a dot or a URL is a gem server's, and its value a password.
           {"bundle_*__*", secret},
           {"bundle_*://*", secret},
           {"*ssl_client_cert", credential_source},
           {"*ssl_ca_cert", needed_path}}};
}

KnownTool composer_settings() {
  return {"Composer",
          {"composer"},
          {{"$XDG_CONFIG_HOME/composer/config.json", filter_json, "", "{}\n"},
           {"$XDG_CONFIG_HOME/composer/auth.json", filter_json, "", "{}\n"},
           {"~/.composer/config.json", filter_json, "", "{}\n"},
           {"~/.composer/auth.json", filter_json, "", "{}\n"},
           {"$COMPOSER_HOME/config.json", filter_json, "", "{}\n"},
           {"$COMPOSER_HOME/auth.json", filter_json, "", "{}\n"}},
          {{"*.username", credential_source},
           {"*-oauth.*", secret},
           {"*-token.*", secret},
           {"*bearer.*", secret},
           {"*header*", secret},
           {"config.ca[fp]*", needed_path},
           {"config.cache*dir", moved_cache}}};
}

KnownTool nuget_settings() {
  return {"NuGet",
          {"NU1301"},
          {{"~/.nuget/NuGet/NuGet.Config", filter_xml, "", "<configuration/>\n"},
           {"$XDG_CONFIG_HOME/NuGet/NuGet.Config", filter_xml, "", "<configuration/>\n"}},
          {{"configuration.apikeys.?*", secret},
           {"configuration.packagesourcecredentials.*.username", credential_source},
           {"configuration.clientcertificates.?*", credential_source},
           {"configuration.config.http_proxy*", proxy},
           {"configuration.config.globalpackagesfolder", moved_cache}}};
}

}  // namespace

const std::vector<KnownTool>& known_tools() {
  static const std::vector<KnownTool> tools = {
      npm_settings(),
      yarn_berry_settings(),
      bun_settings(),
      pip_settings(),
      uv_settings(),
      poetry_settings(),
      conda_settings(),
      mise_settings(),
      cargo_settings(),
      go_settings(),
      maven_settings(),
      gradle_settings(),
      ruby_settings(),
      composer_settings(),
      nuget_settings(),
      {"twine", {"Uploading distributions"}, {{"~/.pypirc", filter_python_ini}}, {}},
      {"gem",
       {"Pushing gem"},
       {{"~/.gem/credentials", filter_gem_credentials},
        {"~/.local/share/gem/credentials", filter_gem_credentials}},
       {{"*", secret}}},
      {"git",
       {"could not read Username", "Authentication failed for"},
       {{"~/.git-credentials", filter_url_list},
        {"$XDG_CONFIG_HOME/git/credentials", filter_url_list}},
       {}},
      {"", {}, {{"~/.netrc", filter_netrc}, {"$NETRC", filter_netrc, "NETRC"}}, {}}};
  return tools;
}

}  // namespace galley::workspace
