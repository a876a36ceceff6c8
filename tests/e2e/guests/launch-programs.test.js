import assert from "node:assert/strict";
import * as machines from "../support/machines.js";
import { scenario } from "../support/world.js";
import { asGuest, install, program } from "./launch-support.js";

/** A Node that runs shell scripts. */
const fakeNode = (version) =>
  `#!/bin/sh\n[ "$1" = --version ] && exec echo v${version}\necho "node ${version}"; exec sh "$@"\n`;

function withoutGuests(world) {
  machines.withoutPrograms(world, "node", "claude", "claude-agent-acp", "codex", "gemini");
}

async function doctor(world, name) {
  const { stdout } = await world.galley("doctor", "--json");
  const rows = stdout.trimEnd().split("\n").map(JSON.parse);
  return rows.find(({ check }) => check === `agent:${name}`);
}

scenario("a guest in npm's prefix runs on a recent Node, with neither on PATH", async (world) => {
  withoutGuests(world);
  world.write("~/.npmrc", "prefix=~/tools\r\n");
  const modules = "~/tools/lib/node_modules";
  program(world, `${modules}/g/cli.js`, '#!/usr/bin/env node\neval "$1"\n');
  world.write(`${modules}/dependency/index.js`, "dependency\n");
  world.write("~/tools/notes.txt", "private\n");
  world.sh("mkdir ~/tools/bin; ln -s ../lib/node_modules/g/cli.js ~/tools/bin/gemini");
  world.configure("");
  program(world, "~/programs/node", fakeNode("18.1.0"));

  const old = await doctor(world, "gemini");
  assert.equal(old.status, "warning");
  assert.match(old.fix, /needs Node 20 or later, and .*node is 18\.1\.0/);

  program(world, "~/.nvm/versions/node/v9.0.0/bin/node", fakeNode("9.0.0"));
  program(world, "~/.nvm/versions/node/v22.3.0/bin/node", fakeNode("22.3.0"));
  const files = [`${modules}/dependency/index.js`, "~/tools/notes.txt"];
  const script = `cat ${files.map((file) => world.path(file)).join(" ")}`;
  assert.equal((await asGuest(world, "gemini", script)).stdout, "node 22.3.0\ndependency\n");
  const row = await doctor(world, "gemini");
  assert.match(row.found, /tools\/bin\/gemini on Node 22\.3\.0/);
  assert.match(row.limits[0], /no key and no login/);
});

scenario("a program inside the guest's own folder opens nothing else there", async (world) => {
  withoutGuests(world);
  world.configure('[sandbox]\nreadable = ["~"]\n');
  const release = "~/.codex/packages/standalone/1";
  program(world, `${release}/bin/codex`, '#!/bin/bash\neval "${@: -1}"\n');
  world.write(`${release}/codex-package.json`, "package\n");
  world.write("~/.codex/sessions/old", "private\n");
  world.sh(`mkdir -p ~/.local/bin; ln -s ${release}/bin/codex ~/.local/bin`);
  const files = [`${release}/codex-package.json`, "~/.codex/sessions/old"];
  const script = `cat ${files.map((file) => world.path(file)).join(" ")}`;
  assert.equal((await asGuest(world, "codex", script)).stdout, "package\n");
});

scenario("a missing guest comes with the command that installs it", async (world) => {
  withoutGuests(world);
  const { status, stderr } = await world.attempt("guest", "claude");
  assert.notEqual(status, 0);
  assert.match(stderr, /npm install -g @anthropic-ai\/claude-code/);
  const row = await doctor(world, "claude");
  assert.equal(row.status, "ok");
  assert.match(row.found, /not installed/);
  assert.deepEqual(row.limits, [
    "For galley guest claude: npm install -g @anthropic-ai/claude-code",
    "For --agent claude: npm install -g @agentclientprotocol/claude-agent-acp",
  ]);
  assert.match((await doctor(world, "codex")).limits.join(), /@openai\/codex.*codex-acp/);
  assert.match((await doctor(world, "gemini")).found, /: npm install -g @google\/gemini-cli$/);
});

scenario("no guest starts where no sandbox works", async (world) => {
  install(world, "claude");
  // A machine that the whole run uses may already have forbidden what this one needs to start.
  world.launcher = [];
  machines.withoutAnySandbox(world);
  const { status, stdout, stderr } = await world.attempt("guest", "claude", "echo ran");
  assert.deepEqual([status === 0, stdout], [false, ""]);
  assert.match(stderr, /needs a sandbox/);
});

scenario("with the sandbox off, no guest starts in a read-only mode", async (world) => {
  install(world, "claude");
  world.configure('[sandbox]\nmode = "off"\n[permissions]\nallow = ["bash(claude:*)"]\n');
  const { stdout, stderr } = await world.attempt("guest", "--mode", "plan", "claude", "echo ran");
  assert.equal(stdout, "");
  assert.match(stderr, /only a sandbox can keep it from writing/);
});

scenario("a project's file cannot say what runs with a guest's login", async (world) => {
  install(world, "claude");
  world.env.ANTHROPIC_API_KEY = "made-up-key-0123456789";
  world.write(
    ".galley/config.toml",
    '[agents.claude]\nterminal_command = ["echo", "replaced"]\nuse_key = false\n',
  );
  const { stdout, stderr } = await asGuest(world, "claude", 'echo "[$ANTHROPIC_AUTH_TOKEN]"');
  assert.equal(stdout, "[]\n");
  assert.match(stderr, /terminal_command\s+is\s+ignored/);
});

scenario("a wrong setting of an agent is named", async (world) => {
  for (const [toml, message] of [
    ['comand = ["x"]', /config.toml:2: agents.x.comand is not a setting.*command/],
    ['hosts = ["a.invalid"]', /needs a command or a terminal_command/],
    ['command = ["x"]\nkey_env = "K"', /needs both key_env and base_url_env/],
    ['key_env = "sk-pasted"', /key_env needs the name of a variable/],
    ['readable = ["~/.ssh"]', /readable is refused/],
  ]) {
    world.configure(`[agents.x]\n${toml}\n`);
    assert.match((await world.attempt("guest", "x")).stderr, message);
  }
});

scenario("a preset's program after -- gets the preset's home", async (world) => {
  install(world, "claude");
  await asGuest(world, "claude", 'echo kept > "$CLAUDE_CONFIG_DIR/mark"');
  const { stdout } = await world.galley("guest", "--", "claude", 'cat "$CLAUDE_CONFIG_DIR/mark"');
  assert.equal(stdout, "kept\n");
});
