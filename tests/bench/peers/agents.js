// How each agent is started against the scripted model, with its updates and telemetry turned off.
// Native programs start directly, since npm's launchers would add Node's time and memory.
import fs from "node:fs";
import path from "node:path";
import { CHECKOUT, GALLEY, sh, call } from "../../e2e/support/world.js";
import { GUESTS, KEY } from "../../guests/guests.js";
import { SETTINGS } from "../support/client.js";

const PLATFORM = `linux-${process.arch}`;
const RUST_TARGET = `${{ x64: "x86_64", arm64: "aarch64" }[process.arch]}-unknown-linux-musl`;

const installed = (folder, name) => path.join(CHECKOUT, "build", folder, "node_modules", name);
const CODEX_ACP = installed("bench/codex-acp", "@zed-industries/codex-acp");
const CODEX = installed("guests/codex", "@openai/codex");
const OPENCODE = installed("guests/opencode", "opencode-ai");
const GEMINI = installed("guests/gemini", "@google/gemini-cli");

const versionOf = (folder) => JSON.parse(fs.readFileSync(`${folder}/package.json`)).version;

function setUpCodex(world) {
  world.env.OPENAI_API_KEY = KEY;
  const settings = `model = "gpt-5.5"
model_provider = "scripted"
sandbox_mode = "workspace-write"
approval_policy = "on-request"
check_for_update_on_startup = false
web_search = "disabled"
[model_providers.scripted]
name = "Scripted"
base_url = "${world.model.url}"
env_key = "OPENAI_API_KEY"
[analytics]
enabled = false
[feedback]
enabled = false
[otel]
metrics_exporter = "none"
[features]
`;
  const online = ["api_key_model_discovery", "apps", "plugins", "remote_plugin"];
  const features = [...online, "daemon_auto_start", "daemon_updates"];
  const turnedOff = features.map((feature) => `${feature} = false\n`).join("");
  world.write("~/.codex/config.toml", settings + turnedOff);
}

function setUpOpencode(world) {
  for (const download of ["AUTOUPDATE", "LSP_DOWNLOAD", "MODELS_FETCH"]) {
    world.env[`OPENCODE_DISABLE_${download}`] = "1";
  }
  const write = (name, value) => world.write(`~/.config/opencode/${name}`, JSON.stringify(value));
  const options = { baseURL: world.model.url, apiKey: KEY };
  write("opencode.json", {
    provider: { scripted: { npm: "@ai-sdk/openai-compatible", options, models: { model: {} } } },
    enabled_providers: ["scripted"],
    model: "scripted/model",
    share: "disabled",
  });
  // Unless its plugin library seems to be installed, opencode waits for npm at each start.
  write("package-lock.json", {
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  });
  fs.mkdirSync(world.path("~/.config/opencode/node_modules"));
}

function setUpGemini(world) {
  Object.assign(world.env, GUESTS.gemini.env(world.model));
  const settings = {
    // Its loop detection would question the scripted model about so many similar commands.
    model: { name: "gemini-2.5-pro", disableLoopDetection: true },
    security: {
      toolSandboxing: true,
      folderTrust: { enabled: false },
      auth: { selectedType: "gemini-api-key" },
    },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    telemetry: { enabled: false },
    privacy: { usageStatisticsEnabled: false },
  };
  world.write("~/.gemini/settings.json", JSON.stringify(settings));
}

const codexShell = (cmd) => call("exec_command", { cmd });

/** `shell` returns the reply that runs a command. All but Codex's app-server speak ACP. */
export const AGENTS = [
  {
    name: "Galley",
    command: [GALLEY, "acp"],
    setUp: (world) => world.configure(SETTINGS),
    shell: sh,
  },
  {
    name: `codex-acp ${versionOf(CODEX_ACP)}`,
    command: [`${CODEX_ACP}-${PLATFORM}/bin/codex-acp`],
    setUp: setUpCodex,
    shell: codexShell,
  },
  {
    name: `Codex app-server ${versionOf(CODEX)}`,
    command: [`${CODEX}-${PLATFORM}/vendor/${RUST_TARGET}/bin/codex`, "app-server"],
    setUp: setUpCodex,
    shell: codexShell,
    isAppServer: true,
  },
  {
    name: `opencode ${versionOf(OPENCODE)}`,
    command: [`${OPENCODE}/bin/opencode.exe`, "acp"],
    setUp: setUpOpencode,
    shell: GUESTS.opencode.shell,
  },
  {
    name: `Gemini CLI ${versionOf(GEMINI)}`,
    command: [`${CHECKOUT}/build/tools/node22/bin/node`, `${GEMINI}/bundle/gemini.js`, "--acp"],
    setUp: setUpGemini,
    shell: GUESTS.gemini.shell,
  },
];
