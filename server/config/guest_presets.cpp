#include "config/guest.hpp"

namespace galley::config {
namespace {

std::vector<sandbox::HostPattern> https_hosts(std::initializer_list<const char*> names) {
  std::vector<sandbox::HostPattern> hosts;
  for (const char* name : names) {
    hosts.push_back({.base = {name, 443}});
  }
  return hosts;
}

GuestKey anthropic_key() {
  return {
      .variables = {{"ANTHROPIC_AUTH_TOKEN", "authorization"}, {"ANTHROPIC_API_KEY", "x-api-key"}},
      .base_url_variable = "ANTHROPIC_BASE_URL",
      .default_base_url = "https://api.anthropic.com",
      .headers_variable = "ANTHROPIC_CUSTOM_HEADERS"};
}

GuestKey openai_key() {
  return {.variables = {{"OPENAI_API_KEY"}},
          .base_url_variable = "OPENAI_BASE_URL",
          .default_base_url = "https://api.openai.com/v1",
          .headers_variable = "OPENAI_CUSTOM_HEADERS"};
}

GuestKey google_key() {
  return {.variables = {{"GEMINI_API_KEY"}},
          .base_url_variable = "GOOGLE_GEMINI_BASE_URL",
          .default_base_url = "https://generativelanguage.googleapis.com"};
}

Guest claude_preset() {
  Guest guest{.name = "claude", .title = "Claude Code"};
  guest.command = {"claude-agent-acp"};
  guest.terminal_command = {"claude"};
  guest.install_command = "npm install -g @agentclientprotocol/claude-agent-acp";
  guest.terminal_install_command = "npm install -g @anthropic-ai/claude-code";
  guest.oldest_node = 22;
  // The guest would otherwise start in its mode `auto`, which has a model judge each command.
  guest.mode = "default";
  guest.login_advice = "run `galley guest claude` and type /login";
  guest.hosts = https_hosts({"api.anthropic.com", "claude.ai", "claude.com",
                             "console.anthropic.com", "platform.claude.com"});
  guest.env = {{"CLAUDE_CONFIG_DIR", "{home}"},
               {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
               {"DISABLE_AUTOUPDATER", "1"},
               {"DISABLE_INSTALLATION_CHECKS", "1"}};
  GuestKey& key = guest.keys.emplace_back(anthropic_key());
  key.environment_setting = "/env";
  // Claude Code would ask the user to approve each run's token if it came as ANTHROPIC_API_KEY.
  key.env = {{"ANTHROPIC_BASE_URL", "{url}"}, {"ANTHROPIC_AUTH_TOKEN", "{token}"}};
  GuestFiles& files = guest.files;
  files.folders = {"$CLAUDE_CONFIG_DIR", "~/.claude"};
  files.settings = {"settings.json"};
  files.documents = {"CLAUDE.md",        "agents",        "commands", "hooks",
                     "keybindings.json", "output-styles", "rules",    "skills"};
  files.dropped_settings = {"*helper", "aws*", "gcp*", "sandbox"};
  files.forced_settings = R"({"sandbox": {"enabled": false}})";
  files.login = ".credentials.json";
  return guest;
}

/// Codex would store a token that it took for OpenAI's key over its own login. So the proxy is a
/// provider of its own.
GuestKey codex_key() {
  GuestKey key = openai_key();
  key.variables.insert(key.variables.begin(), KeyVariable{"CODEX_API_KEY"});
  key.provider_setting = "/model_provider";
  key.value_setting = "/model_providers/{provider}/experimental_bearer_token";
  key.default_provider = "openai";
  key.variable_setting = "/model_providers/{provider}/env_key";
  key.base_url_settings = {"/model_providers/{provider}/base_url", "/{provider}_base_url"};
  key.env = {{"GALLEY_PROXY_TOKEN", "{token}"},
             {"MODEL_PROVIDER", "galley"},
             {"CODEX_CONFIG",
              R"({"model_provider": "galley", "model_providers": {"galley": {"name": "Galley", )"
              R"("base_url": "{url}", )"
              R"("env_key": "GALLEY_PROXY_TOKEN"}}})"}};
  key.terminal_arguments = {
      "-c", R"(model_provider="galley")", "-c",
      R"(model_providers.galley={name="Galley", base_url="{url}", env_key="GALLEY_PROXY_TOKEN"})"};
  return key;
}

Guest codex_preset() {
  Guest guest{.name = "codex", .title = "Codex"};
  guest.command = {"codex-acp"};
  guest.terminal_command = {"codex", "-c", R"(sandbox_mode="danger-full-access")"};
  guest.install_command = "npm install -g @agentclientprotocol/codex-acp";
  guest.terminal_install_command = "npm install -g @openai/codex";
  guest.oldest_node = 18;
  guest.login_advice = "run `galley guest codex` and choose the device code";
  guest.hosts = https_hosts({"api.openai.com", "auth.openai.com", "chatgpt.com"});
  guest.mode = "agent-full-access";
  guest.env = {{"CODEX_HOME", "{home}"}, {"INITIAL_AGENT_MODE", guest.mode}, {"NO_BROWSER", "1"}};
  guest.keys = {codex_key()};
  GuestFiles& files = guest.files;
  files.folders = {"$CODEX_HOME", "~/.codex"};
  files.settings = {"config.toml"};
  files.documents = {"AGENTS.md", "AGENTS.override.md", "agents", "prompts", "rules", "skills"};
  files.dropped_settings = {"*.query_params",
                            "*sandbox_mode",
                            "default_permissions",
                            "log_dir",
                            "shell_environment_policy.set",
                            "sqlite_home"};
  files.forced_settings =
      R"({"sandbox_mode": "danger-full-access", "check_for_update_on_startup": false, )"
      R"("cli_auth_credentials_store": "file", "features": {"daemon_auto_start": false}})";
  files.shared_folder = "~/.agents";
  files.login = "auth.json";
  return guest;
}

GuestKey opencode_key(GuestKey key, const std::string& provider, const std::string& suffix) {
  key.base_url_settings = {"/provider/" + provider + "/options/baseURL"};
  key.value_setting = "/provider/" + provider + "/options/apiKey";
  key.base_url_suffix = suffix;
  key.env["OPENCODE_CONFIG_CONTENT"] = R"({"provider": {")" + provider +
                                       R"(": {"options": {"apiKey": "{token}", "baseURL": "{url})" +
                                       suffix + R"("}}}})";
  return key;
}

Guest opencode_preset() {
  Guest guest{.name = "opencode", .title = "opencode"};
  guest.command = {"opencode", "acp"};
  guest.terminal_command = {"opencode"};
  guest.install_command = guest.terminal_install_command = "npm install -g opencode-ai";
  guest.login_advice = "run `galley guest opencode` and type /connect";
  guest.hosts = https_hosts({"opencode.ai", "models.opencode.ai", "models.dev", "api.anthropic.com",
                             "api.openai.com", "auth.openai.com", "chatgpt.com",
                             "generativelanguage.googleapis.com"});
  guest.env = {{"OPENCODE_CONFIG_DIR", "{home}/config"},
               {"XDG_DATA_HOME", "{home}/data"},
               {"XDG_STATE_HOME", "{home}/state"},
               {"OPENCODE_DISABLE_AUTOUPDATE", "1"},
               {"OPENCODE_DISABLE_LSP_DOWNLOAD", "1"}};
  guest.keys = {opencode_key(anthropic_key(), "anthropic", "/v1"),
                opencode_key(openai_key(), "openai", ""),
                opencode_key(google_key(), "google", "/v1beta")};
  GuestFiles& files = guest.files;
  files.folders = {"$OPENCODE_CONFIG_DIR", "$XDG_CONFIG_HOME/opencode", "~/.config/opencode"};
  files.other_folders = {"$XDG_DATA_HOME/opencode", "~/.local/share/opencode",
                         "$XDG_STATE_HOME/opencode", "~/.local/state/opencode"};
  files.target = "config";
  files.settings = {"opencode.json", "opencode.jsonc", "tui.json"};
  files.documents = {"AGENTS.md", "agent", "agents", "command",
                     "commands",  "skill", "skills", "themes"};
  files.dropped_settings = {"mcp.*.oauth"};
  files.shared_folder = "~/.agents";
  files.login = "data/opencode/auth.json";
  return guest;
}

Guest gemini_preset() {
  Guest guest{.name = "gemini", .title = "Gemini CLI"};
  guest.command = {"gemini", "--acp"};
  guest.terminal_command = {"gemini"};
  guest.install_command = guest.terminal_install_command = "npm install -g @google/gemini-cli";
  guest.oldest_node = 20;
  guest.login_advice = "run `galley guest gemini` and type /auth";
  guest.hosts = https_hosts({"cloudcode-pa.googleapis.com", "generativelanguage.googleapis.com",
                             "oauth2.googleapis.com"});
  guest.env = {{"GEMINI_CLI_HOME", "{home}"}, {"GEMINI_SANDBOX", "false"}, {"NO_BROWSER", "true"}};
  GuestKey& key = guest.keys.emplace_back(google_key());
  key.env = {{"GOOGLE_GEMINI_BASE_URL", "{url}"}, {"GEMINI_API_KEY", "{token}"}};
  key.forced_settings = R"({"security": {"auth": {"selectedType": "gemini-api-key"}}})";
  GuestFiles& files = guest.files;
  files.folders = {"$GEMINI_CLI_HOME/.gemini", "~/.gemini"};
  files.target = ".gemini";
  files.settings = {"settings.json"};
  files.documents = {"GEMINI.md", "agents", "commands", "hooks", "policies", "skills"};
  files.dropped_settings = {"mcpservers.*.oauth", "security.auth.selectedtype"};
  files.forced_settings =
      R"({"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, )"
      R"("privacy": {"usageStatisticsEnabled": false}, )"
      R"("security": {"toolSandboxing": false}, "tools": {"sandbox": false}})";
  files.shared_folder = "~/.agents";
  files.login = ".gemini/oauth_creds.json";
  return guest;
}

}  // namespace

std::map<std::string, Guest> guest_presets() {
  std::map<std::string, Guest> presets;
  for (const Guest& guest : {claude_preset(), codex_preset(), opencode_preset(), gemini_preset()}) {
    presets[guest.name] = guest;
  }
  return presets;
}

}  // namespace galley::config
