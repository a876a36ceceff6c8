// What the user has allowed for a session lasts as long as the session.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { online } from "../support/network.js";
import { call, DONE, scenario, sh, until, write } from "../support/world.js";

const reason = "a test";

async function kill(client) {
  client.child.kill("SIGKILL");
  await client.child.closed;
}

/** The rows of `/permissions` that come from the session, in a process of its own. */
async function allowed(world, ...args) {
  const { stdout } = await world.galley("run", ...(args.length ? args : ["-c"]), "/permissions");
  return [...stdout.matchAll(/^(.*?) +this session/gm)].map(([, row]) => row.replace(/ +/g, " "));
}

async function allowForSession(world, replies) {
  const adapter = await Adapter.open(world);
  adapter.answer = () => ({ choice: "session" });
  await adapter.run(replies);
  return adapter;
}

online("rules, hosts, ports and paths come back after a kill, and in a fork", async (world) => {
  world.write("~/notes/a", "note\n");
  world.write("~/out/keep", "");
  const first = await allowForSession(world, [
    sh("curl -fsS http://site.test"),
    sh("true", { allow_port: 5432, reason }),
    sh("true", { allow_read: "~/notes", reason }),
    sh("true", { allow_write: "~/out", reason }),
    call("web_fetch", { url: "http://other.test/" }),
    sh("cat /dev/null; touch /dev/null"),
  ]);
  await first.prompt("/allow *.example.test");
  await kill(first);

  const rows = [
    ...["allow bash(curl -fsS http://site.test)", "allow bash(cat:*)", "allow bash(touch:*)"],
    ...["host site.test", "host *.example.test", "local port 5432"],
    ...[`readable ${world.path("~/notes")}`, `writable ${world.path("~/out")}`, "host other.test"],
  ];
  const second = await Adapter.open(world, { sessionId: first.sessionId });
  const results = await second.run([
    sh("curl -fsS http://site.test"),
    sh(`cat ${world.path("~/notes/a")} && touch ${world.path("~/out/new")}`),
    call("web_fetch", { url: "http://other.test/" }),
  ]);
  assert.deepEqual(second.asked, []);
  assert.match(results.join(), /^hello from site[^]*note[^]*hello from other/);
  assert.ok(world.exists("~/out/new"));
  const { sessionId } = await second.request("session/fork", { cwd: world.project });
  await kill(second);
  assert.deepEqual(await allowed(world, "--session", sessionId), rows);

  await world.galley("run", "--session", sessionId, "/permissions reset");
  assert.deepEqual(await allowed(world, "--session", sessionId), []);
  assert.deepEqual(await allowed(world, "--session", first.sessionId), rows);
  assert.deepEqual(await allowed(world, "--mode", "ask"), []);
});

scenario(
  "an answer and a picker's choice are stored at once, and a fork has them",
  async (world) => {
    const adapter = await Adapter.open(world);
    adapter.answer = () => ({ choice: "session" });
    world.model.script = [sh("echo 1"), { hangAfter: 0 }];
    adapter.prompt("go");
    await until(() => world.model.requests.length === 2);
    await adapter.request("session/set_mode", { modeId: "draft" });
    await adapter.request("session/set_config_option", { configId: "mcp", value: "blocked" });
    await kill(adapter);

    assert.deepEqual(await allowed(world), ["mcp blocked", "allow bash(echo:*)"]);
    const fork = (await world.galley("sessions", "fork")).stdout.trim();
    assert.deepEqual(await allowed(world, "--session", fork), [
      "mcp blocked",
      "allow bash(echo:*)",
    ]);
    const editor = await Editor.start(world);
    await editor.reopen("load", adapter.sessionId);
    assert.equal(editor.session.modes.currentModeId, "draft");
  },
);

scenario("changes never land unasked in a resumed session", async (world) => {
  await world.run([]);
  await world.galley("run", "-c", "/permissions filesystem auto");
  await world.run([write("f", "x")], "-c");
  assert.ok(!world.exists("f"));
});

scenario("settings that have become stricter win over a session's", async (world) => {
  for (const name of ["hidden", "linked", "kept", "elsewhere"]) world.write(`~/${name}/a`, name);
  const adapter = await allowForSession(world, [
    sh("echo 1"),
    sh("true", { allow_write: "~/hidden", reason }),
    sh("true", { allow_write: "~/linked", reason }),
    sh("true", { allow_read: "~/kept", reason }),
  ]);
  for (const prompt of ["/allow site.test", "/permissions shell auto", "/permissions mcp auto"])
    await adapter.prompt(prompt);
  await kill(adapter);
  assert.ok(!(await allowed(world, "-c", "--set", "permissions.mcp=ask")).includes("mcp auto"));
  assert.ok((await allowed(world)).includes("mcp auto"));

  world.sh("rm -r ~/linked; ln -s ~/elsewhere ~/linked");
  world.configure(`[permissions]\nmcp = "blocked"\nweb = "blocked"\ndeny = ["bash(echo:*)"]
    [sandbox]\nhide = ["~/hidden/a"]\n`);
  world.model.script = [sh("echo 1"), DONE];
  const { stdout } = await world.galley("run", "-c", "go");
  assert.match(world.results().at(-1), /denies this/);
  assert.match(stdout.replace(/\s+/g, " "), /linked is no longer allowed for this session: it is/);
  assert.deepEqual(await allowed(world), [
    "shell auto",
    "allow bash(echo:*)",
    `readable ${world.path("~/kept")}`,
  ]);
});

scenario("a rule that was written to the project ends when it is taken out", async (world) => {
  const adapter = await Adapter.open(world);
  adapter.answer = () => ({ choice: "project" });
  await adapter.run([sh("echo 1"), sh("echo 2")]);
  assert.equal(adapter.asked.length, 1);
  await kill(adapter);
  world.write(".galley/config.toml", "");
  assert.deepEqual(await allowed(world), []);
});
