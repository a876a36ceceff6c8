import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { DONE, GALLEY, scenario, sh, until, write } from "../support/world.js";

const FILE = ".galley/config.toml";
const ALLOWS_UNAME = '# Ours.\n[permissions]\nallow = ["bash(uname:*)"] # Harmless.\n';

async function runsUnasked(world, command) {
  world.model.script = [sh(command), DONE];
  await world.galley("run", "go");
  return world.results()[0].endsWith("[exit status 0]");
}

/** Answers `p` to the first of two such commands, and returns what was shown. */
async function allowForProject(world, command) {
  world.model.script = [sh(command), sh(command), DONE];
  const terminal = new Terminal(world, "run", "go");
  await terminal.answer("Run it? ", "p\n");
  assert.equal(await terminal.exit(), 0);
  assert.match(world.results()[1], /\[exit status 0\]$/);
  return terminal.text;
}

scenario("p creates the project's file, which is trusted and no entry for undo", async (world) => {
  world.model.script = [write("f", "x"), sh("uname"), sh(`echo >> ${FILE}`), DONE];
  const terminal = new Terminal(world, "run", "--set", "permissions.filesystem=auto", "go");
  await terminal.answer("Run it? ", "p\n");
  await terminal.answer("Run it? ", "\n");
  assert.equal(await terminal.exit(), 0);
  assert.match(world.results()[2], /Read-only file system/);
  assert.match((await world.galley("undo")).stdout, /last landing: f\./);
  assert.equal((await world.attempt("undo")).status, 1);
  assert.equal(world.read(FILE), '[permissions]\nallow = ["bash(uname:*)"]\n');
  assert.ok(await runsUnasked(world, "uname -r"));
});

scenario("p keeps comments, and carries trust over only from a trusted file", async (world) => {
  world.write(FILE, ALLOWS_UNAME);
  const withId = ALLOWS_UNAME.replace('["', '["bash(id:*)", "');
  assert.match(await allowForProject(world, "id"), /later sessions ignore this/);
  await allowForProject(world, "id");
  assert.equal(world.read(FILE), withId);
  assert.ok(!(await runsUnasked(world, "uname")));

  await world.galley("trust", "--yes");
  assert.doesNotMatch(await allowForProject(world, "pwd"), /not trusted/);
  assert.equal(world.read(FILE), withId.replace('["', '["bash(pwd:*)", "'));
  assert.ok(await runsUnasked(world, "uname && id && pwd"));
});

scenario("p does not write through a link, and says so", async (world) => {
  world.write("~/elsewhere/config.toml", "# Mine.\n");
  for (const link of ["ln -s ~/elsewhere .galley", `mkdir .galley; ln -s ~/elsewhere/* ${FILE}`]) {
    world.sh(`rm -rf .galley; ${link}`);
    assert.match(await allowForProject(world, "id"), /for this session only/);
    assert.equal(world.read("~/elsewhere/config.toml") + world.read(FILE), "# Mine.\n# Mine.\n");
  }
});

scenario("galley trust shows the file, and any edit ends the trust", async (world) => {
  assert.match((await world.attempt("trust")).stderr, /there is no .*config.toml/);
  world.write(FILE, ALLOWS_UNAME);
  assert.equal((await world.attempt("trust")).status, 1, "there is no terminal");
  for (const [keys, status] of [
    ["\n", 1],
    ["y\n", 0],
  ]) {
    const terminal = new Terminal(world, "trust");
    assert.match(await terminal.answer("[y,N] ", keys), /│ allow = \["bash\(uname/);
    assert.equal(await terminal.exit(), status);
    assert.equal(await runsUnasked(world, "uname"), status === 0);
  }
  world.write(FILE, ALLOWS_UNAME + "\n");
  assert.ok(!(await runsUnasked(world, "uname")));
  await world.galley("trust", "--yes");
  await world.galley("trust", "--revoke");
  assert.ok(!(await runsUnasked(world, "uname")));

  await world.galley("trust", "--yes");
  world.sh("cp -r . ../clone");
  world.project = world.path("../clone");
  assert.ok(!(await runsUnasked(world, "uname")), "the same text elsewhere");
});

scenario("/trust takes effect at once, for the text that was shown", async (world) => {
  world.write(FILE, '[permissions]\nshell = "auto"\n');
  const editor = await Editor.open(world);
  const asks = async () => {
    editor.answer = () => "reject_once";
    return /refused/.test((await editor.run([sh("uname")])).at(-1));
  };
  editor.answer = () => "reject_once";
  await editor.prompt("/trust");
  assert.match(editor.asked[0].content[0].content.text, /shell = "auto"/);
  assert.ok(await asks());

  editor.answer = () => {
    world.write(FILE, '[permissions]\nshell = "auto" # Changed meanwhile.\n');
    return "allow_always";
  };
  await editor.prompt("/trust");
  assert.ok(await asks());

  editor.answer = () => "allow_always";
  await editor.prompt("/trust");
  assert.ok(!(await asks()));
});

scenario("an untrusted file loosens nothing, and tightens all that it can", async (world) => {
  world.sh("mkdir ~/out");
  world.configure("[sandbox]\ncpu_s = 100\nmemory_mb = 900\n");
  world.write(
    FILE,
    `[agent]\nturn_timeout_s = 0\n[permissions]\nfilesystem = "auto"\nallow = ["bash"]
deny = ["bash(id)"]\n[sandbox]\nmode = "off"\nnetwork = true\nallow_hosts = ["a.test"]
local_ports = [1]\nforward_ports = [1]\nwritable = ["~/out"]\ncpu_s = 0\nmemory_mb = 800\n`,
  );
  const results = await world.run([sh("id"), sh("ulimit -t; touch ~/out/f")]);
  assert.match(results[0], /denies this/);
  assert.match(results[1], /^100\n.*No such file/);
  assert.deepEqual(world.events[1].text.match(/Ignored: (.*?)\. /)[1].split(", "), [
    "agent.turn_timeout_s",
    ...["allow", "filesystem"].map((name) => `permissions.${name}`),
    ...["allow_hosts", "cpu_s", "forward_ports", "local_ports", "mode", "network", "writable"].map(
      (name) => `sandbox.${name}`,
    ),
  ]);
  assert.match((await world.galley("run", "/tools")).stdout, /memory: 0 bytes of 800.0 MiB/);
});

scenario("settings apply in the order user, project, environment, --set", async (world) => {
  const model = async (...args) => {
    await world.run([], ...args);
    return world.model.requests.at(-1).model;
  };
  world.configure('[model]\nname = "user"\n');
  world.write(FILE, '[model]\nname = "project"\n');
  await world.galley("trust", "--yes");
  assert.equal(await model("--set", "model.name=flag"), "flag");
  assert.equal(await model(), "scripted");
  delete world.env.GALLEY_MODEL;
  assert.equal(await model(), "project");
});

scenario("trust is given and revoked from below the top of the repository", async (world) => {
  world.commit({ [FILE]: ALLOWS_UNAME, "sub/f": "" });
  const below = (words) => world.sh(`cd sub && '${GALLEY}' trust ${words}`);
  below("--yes");
  assert.ok(await runsUnasked(world, "uname"));
  below("--revoke");
  assert.ok(!(await runsUnasked(world, "uname")));
});

scenario("the editor is served while /trust waits for an answer", async (world) => {
  world.commit({ [FILE]: ALLOWS_UNAME });
  const adapter = await Adapter.open(world);
  adapter.answer = () => new Promise(() => {});
  const turn = adapter.prompt("/trust");
  await until(() => adapter.asked.length > 0);
  await adapter.refresh();
  adapter.send({ method: "session/cancel", params: { sessionId: adapter.sessionId } });
  assert.equal(await turn, "cancelled");
});

scenario("an untrusted project cannot choose the draft's back end", async (world) => {
  world.commit({ [FILE]: '[sandbox]\ndraft = "mirror"\n' });
  await world.run([]);
  assert.match(JSON.stringify(world.events), /Ignored: sandbox.draft/);
});
