import assert from "node:assert/strict";
import fs from "node:fs";
import { scenario } from "../support/world.js";
import { asGuest, homeOf, install, program } from "./launch-support.js";

const TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
const settingsOf = (world) => JSON.parse(world.read(`${homeOf("claude")}/settings.json`));

scenario("a guest's home lasts, in plan mode too, and nobody else reaches it", async (world) => {
  install(world, "claude", "codex");
  world.configure('[sandbox]\nreadable = ["~"]\n');
  world.write("~/.claude/history.jsonl", "earlier prompts");
  const save = 'echo signed-in > "$CLAUDE_CONFIG_DIR/login"; echo x > file';
  await asGuest(world, "claude", save, "--mode", "plan");
  assert.equal(world.read(`${homeOf("claude")}/login`), "signed-in\n");

  world.project = world.path("~/w/other");
  fs.mkdirSync(world.project);
  const history = `cat ~/.claude/history.jsonl ${world.path("~/.claude/history.jsonl")}`;
  const again = await asGuest(world, "claude", `cat "$CLAUDE_CONFIG_DIR/login"; ${history}`);
  assert.equal(again.stdout, "signed-in\n");

  const look = `cat ${world.path(homeOf("claude"))}/login /run/galley-agent/login; echo looked`;
  assert.equal((await asGuest(world, "codex", look)).stdout, "looked\n");
  assert.equal((await world.galley("sandbox", "--", "sh", "-c", look)).stdout, "looked\n");
});

scenario("settings and skills come along, without credentials", async (world) => {
  install(world, "claude");
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "~/.claude/hooks/done.sh" }] }] };
  const permissions = { deny: ["Read(./secrets/**)"] };
  const settings = {
    model: "opus",
    permissions,
    hooks,
    sandbox: { enabled: true },
    env: { INNOCENT: "hunter-one" },
    apiKeyHelper: "echo hunter-two",
    mcpServers: { a: { args: ["--api-key", "hunter-three", "-v"], headers: { X: "hunter-four" } } },
  };
  world.write("~/.claude/settings.json", `\uFEFF${JSON.stringify(settings)}\r\n`);
  world.write("~/.claude/.credentials.json", "hunter-five");
  world.write("~/dotfiles/CLAUDE.md", "Be brief.\r\n");
  world.write("~/.claude/skills/a b/SKILL.md", "A skill");
  world.write("~/.claude/skills/a b/.env", "X=hunter-six");
  world.write("~/.claude/commands/leaky.md", `Use ${TOKEN}`);
  program(world, "~/.claude/hooks/done.sh", "#!/bin/sh\necho hooked\n");
  world.sh(`cd ~/.claude; ln -s ../dotfiles/CLAUDE.md; ln -s . skills/loop
    ln -s ../.credentials.json skills/login`);

  const hook = 'grep -o "/[^\\"]*done.sh" "$CLAUDE_CONFIG_DIR/settings.json" | sh';
  const { stdout, stderr } = await asGuest(world, "claude", hook);
  assert.equal(stdout, "hooked\n");
  assert.match(stderr, /leaky\.md,\s+since\s+it\s+seems\s+to\s+hold/);
  assert.match(stderr, /apiKeyHelper,\s+env,\s+mcpServers/);
  const home = homeOf("claude");
  assert.equal(
    world.sh(`cd ${home}; find . -type f | LC_ALL=C sort`),
    "./CLAUDE.md\n./hooks/done.sh\n./settings.json\n./skills/a b/SKILL.md\n",
  );
  assert.equal(world.read(`${home}/CLAUDE.md`), "Be brief.\r\n");
  assert.doesNotMatch(world.sh(`grep -r '' ${home}/..`), /hunter/);
  const copy = settingsOf(world);
  assert.deepEqual(
    [copy.model, copy.permissions, copy.sandbox, copy.mcpServers.a.args],
    ["opus", permissions, { enabled: false }, ["-v"]],
  );
  assert.doesNotMatch((await asGuest(world, "claude", "")).stderr, /leaky|apiKeyHelper/);
});

scenario("later edits follow, and what the guest saved stays", async (world) => {
  install(world, "claude");
  const home = homeOf("claude");
  const mine = (settings) => world.write("~/.claude/settings.json", JSON.stringify(settings));
  mine({ model: "opus", theme: "dark", verbose: true, permissions: { allow: ["a", "b"] } });
  for (const name of ["edited", "removed", "both"]) world.write(`~/.claude/agents/${name}`, "one");
  await asGuest(world, "claude", "");

  const saved = { ...settingsOf(world), theme: "light", permissions: { allow: ["a", "b", "own"] } };
  world.write(`${home}/settings.json`, JSON.stringify(saved));
  world.write(`${home}/agents/both`, "the guest's");
  mine({ model: "sonnet", theme: "dark", permissions: { allow: ["a", "c"] } });
  for (const name of ["edited", "both"]) world.write(`~/.claude/agents/${name}`, "two");
  fs.rmSync(world.path("~/.claude/agents/removed"));
  const { stderr } = await asGuest(world, "claude", "");
  const merged = {
    model: "sonnet",
    theme: "light",
    permissions: { allow: ["a", "c", "own"] },
    sandbox: { enabled: false },
  };
  assert.deepEqual(settingsOf(world), merged);
  assert.equal(world.sh(`cd ${home}/agents; grep '' *`), "both:the guest's\nedited:two\n");
  assert.match(stderr, /agents\/both,\s+since\s+it\s+has\s+saved\s+its\s+own/);

  world.write("~/.claude/settings.json", '{"model": ');
  assert.match((await asGuest(world, "claude", "")).stderr, /not\s+valid\s+JSON/);
  assert.deepEqual(settingsOf(world), merged);
});

scenario("Galley writes through no link that the guest has made", async (world) => {
  install(world, "claude");
  world.write("~/mine/file", "{}");
  const mine = world.path("~/mine");
  const links = `cd "$CLAUDE_CONFIG_DIR"; ln -sf ${mine}/file settings.json
    ln -s ${mine}/file CLAUDE.md; ln -s ${mine} skills`;
  await asGuest(world, "claude", links);
  world.write("~/.claude/settings.json", '{"model": "opus"}');
  for (const name of ["CLAUDE.md", "skills/file", "skills/new/x"]) {
    world.write(`~/.claude/${name}`, "text");
  }
  const { stderr } = await asGuest(world, "claude", "");
  assert.equal(world.sh("cd ~/mine; find . -mindepth 1; cat file"), "./file\n{}");
  assert.match(stderr, /not\s+a\s+plain\s+file/);
});

scenario("TOML and JSON with comments come from where the variables point", async (world) => {
  install(world, "codex", "opencode");
  world.env.CODEX_HOME = world.path("~/moved");
  world.write(
    "~/moved/config.toml",
    `model = "m" # hunter\nmodel_auto_compact_token_limit = 9\nsandbox_mode = "read-only"
    [mcp_servers."a.b"]\nargs = ["x"]\nenv = { A = "hunter" }\nhttp_headers = { B = "hunter" }`,
  );
  world.write("~/.agents/skills/shared/SKILL.md", "shared skill");
  const codex = await asGuest(world, "codex", 'cd "$CODEX_HOME"; cat config.toml skills/*/*');
  assert.doesNotMatch(codex.stdout, /hunter/);
  assert.match(codex.stdout, /limit = 9[^]*danger-full-access[^]*a\.b[^]*shared skill/);

  world.write(
    "~/.config/opencode/opencode.jsonc",
    `{ // hunter\n"$schema": "https://a/b", "permission": {"read": {"*.env": "deny",},},
      "provider": {"p": {"options": {"apiKey": "hunter"}}} }`,
  );
  const { stdout } = await asGuest(world, "opencode", 'cat "$OPENCODE_CONFIG_DIR/opencode.jsonc"');
  assert.deepEqual(JSON.parse(stdout), {
    $schema: "https://a/b",
    permission: { read: { "*.env": "deny" } },
    provider: { p: { options: {} } },
  });
});
