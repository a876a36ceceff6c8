// Real VS Code, as code-server, with the packaged extension installed in a world's home folder.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CHECKOUT, until } from "../../../../tests/e2e/support/world.js";

const PREFIX = path.join(CHECKOUT, "build/tools/code-server");
const ADDRESS = "127.0.0.1:8123";

const SETTINGS = {
  "[ini]": { "files.encoding": "windows1252" },
  "chat.disableAIFeatures": true,
  "comments.openView": "never",
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.enabled": false,
  "telemetry.telemetryLevel": "off",
  "window.commandCenter": false,
  "workbench.editor.useModal": "off",
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

export class CodeServer {
  url = `http://${ADDRESS}/`;
  #world;

  static async start(world) {
    const interfaces = Object.keys(os.networkInterfaces());
    assert.deepEqual(interfaces, ["lo"], "scripts/test-vscode gives these tests their own network");
    const server = new CodeServer();
    server.#world = world;
    server.configure({});
    const vsix = path.join(CHECKOUT, "build/galley.vsix");
    const { status, stderr } = await world.finish(server.#spawn("--install-extension", vsix));
    assert.equal(status, 0, stderr);
    await server.#serve();
    return server;
  }

  /** Replaces the user's settings with the usual ones and these. */
  configure(settings) {
    this.#world.write(
      "~/.vscode/data/User/settings.json",
      JSON.stringify({ ...SETTINGS, ...settings }),
    );
  }

  /** The program that came in the package. */
  get bundledProgram() {
    const folder = this.#world.path("~/.vscode/extensions");
    const name = fs.readdirSync(folder).find((entry) => entry.startsWith("galley."));
    return path.join(folder, name, "dist/galley");
  }

  async #serve() {
    const off = ["telemetry", "update-check", "getting-started-override", "proxy"];
    const flags = ["--bind-addr", ADDRESS, "--auth", "none", ...off.map((it) => `--disable-${it}`)];
    this.process = this.#spawn(...flags);
    process.once("exit", this.stop);
    this.process.stdout.resume();
    this.process.stderr.resume();
    await until(() => fetch(`${this.url}healthz`).catch(() => false), "code-server");
  }

  #spawn(...args) {
    const world = this.#world;
    const entry = path.join(PREFIX, "share/code-server/out/node/entry.js");
    const data = ["--user-data-dir", world.path("~/.vscode/data")];
    const extensions = ["--extensions-dir", world.path("~/.vscode/extensions")];
    // The model is set up through the extension, as a user would.
    const { HOME, LANG, GIT_CONFIG_NOSYSTEM } = world.env;
    const PATH = `${world.path("~/bin")}:${world.env.PATH}`;
    const env = { HOME, LANG, PATH, GIT_CONFIG_NOSYSTEM, EXTENSIONS_GALLERY: "{}" };
    // Otherwise VS Code takes its PATH from a login shell.
    env.VSCODE_CLI = "1";
    env.GALLEY_DRAFT = world.env.GALLEY_DRAFT;
    env.GALLEY_LSP_PRESETS = world.env.GALLEY_LSP_PRESETS;
    // As at a company with a gateway. With no key beside them, these choose no model.
    env.ANTHROPIC_BASE_URL = world.model.url;
    env.ANTHROPIC_CUSTOM_HEADERS = "X-Gateway: inherited";
    const node = path.join(PREFIX, "bin/node");
    return world.spawn(node, [entry, ...data, ...extensions, ...args], { env, detached: true });
  }

  /** The ids of the `galley acp` processes of this world. */
  galleyProcesses() {
    const isOurs = (pid) => {
      try {
        const command = fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
        return command.startsWith(this.#world.home) && command.endsWith("galley\0acp\0");
      } catch {
        return false;
      }
    };
    return fs.readdirSync("/proc").filter(isOurs).map(Number);
  }

  /** It has a process group of its own, which an interrupt would not reach. */
  stop = () => {
    process.off("exit", this.stop);
    process.kill(-this.process.pid, "SIGKILL");
  };
}
