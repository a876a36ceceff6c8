// Environments: a set-up script, variables and secrets, picked for a session.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { GuestEditor } from "../support/fake-guest.js";
import { processesWith, read, scenario, sh, write } from "../support/world.js";

const PRINTED = ["printed", "7Qx2Lm9Vb4Zt"].join("-");
const INHERITED = ["inherited", "3Kd8Wp5Rn1Yc"].join("-");

const TOOLS = `[environments.dev]
description = "With the tools"
inputs = ["version.txt"]
setup = '''
echo installing
mkdir -p "$TOOLS"
printf '#!/bin/sh\\necho tool %s\\n' "$(cat version.txt)" > "$TOOLS/tool"
chmod +x "$TOOLS/tool"
'''
variables = { TOOLS = "~/tools", PATH = "\${TOOLS}:$PATH", ODD = '$$HOME "\`id\`" $(id) \\' }
`;

const SECRETS = `[environments.live]
setup = 'echo "set up with $API"'
variables.ADDRESS = "db://app:\${DB}@localhost"
secrets.API = { command = "cat ~/vault" }
secrets.DB = { env = "LIVE_DB" }
`;

const setUps = ({ events }) => events.filter((event) => /# Set up/.test(JSON.stringify(event)));

/** With a draft at another path, each session runs the script for itself. */
const sharesResults = async (world) =>
  !/at another path/.test((await world.galley("run", "/tools")).stdout);

function addSecrets(world) {
  world.write("~/vault", `${PRINTED}\n`);
  world.env.LIVE_DB = INHERITED;
}

scenario("the set-up runs once, and a resumed session keeps its environment", async (world) => {
  world.commit({ "version.txt": "1" });
  world.configure(TOOLS);
  const [first] = await world.run([sh('tool; echo "$ODD"')], "--environment", "dev");
  assert.ok(first.startsWith('tool 1\n$HOME "`id`" $(id) \\\n'), first);
  assert.match(JSON.stringify(setUps(world)), /installing/);
  assert.match(world.lastRequest(), /environment dev.*TOOLS, PATH, ODD/);
  assert.ok(!world.exists("~/tools"));

  assert.match((await world.run([sh("tool")], "-c")).at(-1), /^tool 1/);
  assert.deepEqual(setUps(world), []);
  assert.match((await world.run([sh("tool")], "--environment", "dev"))[0], /^tool 1/);
  if (await sharesResults(world)) assert.deepEqual(setUps(world), []);

  world.write("version.txt", "2");
  assert.match((await world.run([sh("tool")], "--own-draft")).at(-1), /^tool 2/);
  assert.match((await world.run([sh("tool")]))[0], /tool: command not found/);
});

scenario("a folder among the inputs stands for its files", async (world) => {
  world.commit({ "pins/deep/a": "1" });
  world.configure(`[environments.default]\ninputs = ["pins/"]\nsetup = "cp pins/deep/a ~/pin"`);
  await world.run([]);
  world.write("pins/deep/a", "2");
  assert.match((await world.run([sh("cat ~/pin")], "-c")).at(-1), /^2/);
});

scenario("what the set-up writes in the project is the draft's, and comes back", async (world) => {
  world.commit({ ".gitignore": "deps/\n" });
  world.configure("[environments.default]\nsetup = 'mkdir -p deps; echo lib > deps/lib'");
  for (const [args, runs] of [
    [[], true],
    [["-c"], false],
    [[], !(await sharesResults(world))],
  ]) {
    assert.match((await world.run([sh("cat deps/lib")], ...args)).at(-1), /^lib/);
    assert.equal(setUps(world).length > 0, runs);
  }
  assert.ok(!world.exists("deps"));
  await world.run([sh("rm -r deps")], "-c");
  assert.match((await world.run([sh("cat deps/lib")], "-c")).at(-1), /^lib/);

  assert.match((await world.run([sh("cat deps/lib")], "--mode", "plan"))[0], /No such file/);
  assert.match(JSON.stringify(world.events), /failed while the workspace is read-only/);
});

scenario("a set-up shows its progress, stops, and asks before unreviewed code", async (world) => {
  world.commit({ "setup.sh": "echo going; sleep 600" });
  world.configure('[environments.default]\nsetup = "sh setup.sh"');
  const editor = await Editor.open(world);
  const answered = editor.prompt("go");
  await editor.output("going");
  await editor.cancel();
  assert.equal(await answered, "cancelled");

  world.write("setup.sh", "true");
  editor.answer = ({ kind }) => (kind === "execute" ? "reject_once" : undefined);
  await editor.run([read("setup.sh"), write("setup.sh", "echo mine")]);
  assert.ok(!editor.asked.some(({ kind }) => kind === "execute"));
  await assert.rejects(editor.prompt("go"), /not allowed to run/);
  assert.match(editor.asked.at(-1).title, /sh setup.sh/);
});

scenario("secrets reach commands, and are masked and stored nowhere", async (world) => {
  world.commit();
  world.configure(SECRETS);
  addSecrets(world);
  const editor = await Editor.open(world, { mode: "draft" });
  const option = editor.session.configOptions.find(({ id }) => id === "environment");
  assert.deepEqual([option.currentValue, option.options.length], ["none", 2]);
  assert.match((await editor.run([sh('echo "<$API$DB$LIVE_DB>"')]))[0], /^<>/);

  const { sessionId } = editor;
  const pick = { sessionId, configId: "environment", value: "live" };
  await editor.request("session/set_config_option", pick);
  const results = await editor.run([
    sh('echo "$API $ADDRESS <$LIVE_DB>" ${#API}; seq 20000; echo "$DB" | base64'),
    sh("sleep 600", { background: true }),
  ]);
  assert.match(results[1], new RegExp(`^\\S+API\\S+ db://app:\\S+DB\\S+ <> ${PRINTED.length}\n`));
  assert.match(results[2], /running in the background/);
  assert.match(JSON.stringify(editor.updates), /set up with [^ ]+API/);
  const state = world.path("~/.local/state/galley");
  for (const secret of [PRINTED, INHERITED]) {
    assert.deepEqual(processesWith(secret), []);
    assert.ok(!JSON.stringify([editor.received, world.model.requests]).includes(secret));
    assert.equal(world.sh(`grep -rlsaF ${secret} ${state} || true`), "");
  }
  await editor.prompt("/environment none");
  assert.match((await editor.run([sh('echo "<$API$ADDRESS>"')])).at(-1), /^<>/);
});

scenario("a fault in an environment stops the prompt, and names its cause", async (world) => {
  world.commit();
  const fails = async (toml, cause, name = "x") => {
    world.configure(toml);
    const { status, stdout, stderr } = await world.attempt("run", "--environment", name, "go");
    assert.notEqual(status, 0);
    assert.match(stdout + stderr, cause);
    return stdout + stderr;
  };
  const head = "[environments.x]\n";
  await fails(`${head}setup = "echo half; false; echo whole"`, /half[^]*exit status 1/);
  await fails(`${head}setup = "true"`, /no environment y. Pick x or none/, "y");
  await fails(`${head}secrets.A = { env = "UNSET" }`, /secret A, since \$UNSET was not set/);
  await fails(`${head}secrets.A.command = "echo locked >&2; false"`, /secret A.*locked/);
  await fails(`${head}variables."a b" = "c"`, /config.toml:2.*variable's name/);
  const said = await fails(`${head}secrets.A = "${PRINTED}"`, /does not belong in a file/);
  assert.ok(!said.includes(PRINTED));
  assert.deepEqual(world.model.requests, []);
});

scenario("a project's environment needs trust", async (world) => {
  const toml = `[environments.default]\nsecrets.A.command = "touch ~/ran; echo ${PRINTED}"\n`;
  world.commit({ ".galley/config.toml": toml });
  assert.match((await world.run([sh("echo ${#A}")]))[0], /^0/);
  const { stderr } = await world.attempt("run", "--environment", "default", "go");
  assert.match(stderr, /not trusted/);
  assert.ok(!world.exists("~/ran"));
  await world.galley("trust", "--yes");
  assert.match((await world.run([sh("echo ${#A}")]))[0], new RegExp(`^${PRINTED.length}`));
});

scenario("checks run in the session's environment, set up for their files", async (world) => {
  world.commit({ "version.txt": "1" });
  addSecrets(world);
  const secret = 'secrets.API.command = "cat ~/vault"';
  world.configure(`${TOOLS}${secret}\n[checks]\ntool = 'echo "$API"; tool | grep -v 2'`);
  await world.run([write("version.txt", "2")], "--environment", "dev");
  const { status, stdout } = await world.attempt("check");
  assert.notEqual(status, 0);
  assert.match(stdout, /API/);
  assert.match(stdout, /pass.* without/i);
  assert.ok(!stdout.includes(PRINTED));
});

scenario("hooks run in the environment, and their output is masked", async (world) => {
  world.commit({ "version.txt": "1" });
  addSecrets(world);
  const hook = `[hooks.look]\nevent = "before_tool"\ncommand = 'tool; echo "$API"; exit 2'`;
  world.configure(`${TOOLS}secrets.API.command = "cat ~/vault"\n${hook}`);
  const [refusal] = await world.run([read("version.txt")], "--environment", "dev");
  assert.match(refusal, /tool 1\n\[secret:API\]/);
  assert.ok(!JSON.stringify([world.events, world.model.requests]).includes(PRINTED));
});

scenario("a guest gets the environment, and is restarted for another", async (world) => {
  world.commit({ "version.txt": "1" });
  const guest = await GuestEditor.open(world, { toml: TOOLS });
  const lastOutput = async () => {
    await guest.run({ sh: "tool || echo missing" });
    return JSON.stringify(guest.editor.updatesOf("tool_call_update").at(-1));
  };
  assert.match(await lastOutput(), /missing/);
  await guest.set("environment", "dev");
  assert.match(await lastOutput(), /tool 1/);
  for (const command of ["sandbox", "guest"]) {
    const { stdout } = await world.galley(
      command,
      "--environment",
      "dev",
      "--",
      "sh",
      "-c",
      "tool",
    );
    assert.match(stdout, /^tool 1$/m);
  }
});
