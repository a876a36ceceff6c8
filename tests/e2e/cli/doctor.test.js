import assert from "node:assert/strict";
import * as machines from "../support/machines.js";
import { Terminal } from "../support/terminal.js";
import { GALLEY, scenario } from "../support/world.js";

async function doctor(world) {
  const { status, stdout } = await world.attempt("doctor", "--json");
  const rows = stdout.trimEnd().split("\n").map(JSON.parse);
  return { exit: status, ...Object.fromEntries(rows.map((row) => [row.check, row])) };
}

scenario("on a good machine all is well, and nothing is sent or left", async (world) => {
  const { stdout } = await world.galley("doctor");
  assert.deepEqual(
    stdout.match(/^\w+ +\w+/gm).map((line) => line.replace(/ +/, " ")),
    ["config ok", "model ok", "draft ok", "sandbox ok", "ripgrep ok", "git ok", "lsp ok"],
  );
  assert.match(stdout, /scripted, at http[^]*overlay[^]*bubblewrap[^]*ripgrep \d/);
  assert.equal(world.model.requests.length, 0);
  assert.doesNotMatch(world.sh("ls ~/.local/state/galley"), /galley-/);
});

scenario("a missing program comes with the command that installs it", async (world) => {
  machines.withoutPrograms(world, "bwrap", "rg");
  const { exit, sandbox, ripgrep } = await doctor(world);
  assert.deepEqual([exit, sandbox.status, ripgrep.status], [1, "warning", "failure"]);
  assert.match(sandbox.found, /^landlock \(bubblewrap: there is no bwrap on PATH\)/);
  assert.match(sandbox.fix, /sudo apt install bubblewrap/);
  assert.match(ripgrep.fix, /sudo apt install ripgrep/);
});

scenario("forbidden namespaces come with the setting that forbids them", async (world) => {
  machines.withoutUserNamespaces(world);
  const { exit, draft, sandbox } = await doctor(world);
  assert.deepEqual([exit, draft.status, sandbox.status], [0, "warning", "warning"]);
  assert.match(draft.found, /^mirror, since this system refuses/);
  assert.match(draft.fix, /echo user.max_user_namespaces=15000 \| sudo tee/);
  assert.match(sandbox.limits.join("\n"), /another path[^]*your processes[^]*loopback/);
});

scenario("under AppArmor's restriction, the fix is a profile for this program", async (world) => {
  machines.withAppArmorRestriction(world);
  const { draft } = await doctor(world);
  assert.ok(draft.fix.includes(`profile galley-local "${world.sh(`realpath ${GALLEY}`).trim()}"`));
  assert.match(draft.fix, /userns,[^]*sudo apparmor_parser -r/);
});

scenario("no sandbox is a failure, unless the user has turned it off", async (world) => {
  machines.withoutAnySandbox(world);
  assert.equal((await doctor(world)).sandbox.status, "failure");
  world.configure('[sandbox]\nmode = "off"\n');
  const { sandbox } = await doctor(world);
  assert.equal(sandbox.status, "warning");
  assert.match(sandbox.fix, /config.toml:2/);
});

scenario("a broken config or model is named, and the rest is still checked", async (world) => {
  world.configure("[sandbox]\nnetwrok = true\n");
  const broken = await doctor(world);
  assert.match(broken.config.found, /config.toml:2.*Did you mean sandbox.network/);
  assert.deepEqual([broken.exit, broken.sandbox.status], [1, "ok"]);

  world.configure("");
  world.model.pages["/v1/models"] = { data: [{ id: "other" }] };
  assert.match((await doctor(world)).model.found, /does not list that name/);
  world.model.stop();
  const { model } = await doctor(world);
  assert.equal(model.status, "failure");
  assert.match(model.found, /Cannot reach/);
});

scenario("in a folder that cannot be a root, the machine is tried elsewhere", async (world) => {
  world.project = world.home;
  const { exit, draft } = await doctor(world);
  assert.equal(exit, 0);
  assert.match(draft.limits[0], /^Tried in an empty folder.*home folder/);
});

/**
 * Stands in for every program that a fix runs, so that none changes this machine. Each logs its
 * call to `~/calls`, and `tee` its input too. `sysctl` then runs `onSysctl`.
 */
function scriptPrograms(world, onSysctl = "") {
  const bodies = {
    sudo: 'printf "password: " > /dev/tty; read -r word < /dev/tty; [ "$word" = right ] && "$@"',
    tee: "cat >> ~/calls",
    sysctl: onSysctl,
    apparmor_parser: "",
  };
  for (const [name, body] of Object.entries(bodies)) {
    world.write(`~/bin/${name}`, `#!/bin/sh\necho ${name} "$@" >> ~/calls\n${body}\n`);
  }
  world.write("~/calls", "");
  world.sh("chmod +x ~/bin/*");
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
}

const QUESTION = "Run these commands? [y/N]";
const ALLOW = "echo > ~/allow; cat ~/allowed > /dev/null";
const SETTING = "user.max_user_namespaces=15000";
const CONF = "/etc/sysctl.d/60-galley.conf";

function startFix(world, user, makeMachine, onSysctl) {
  scriptPrograms(world, onSysctl);
  machines.asUser(world, user);
  makeMachine(world);
  return new Terminal(world, "doctor", "--fix");
}

scenario("--fix shows its commands, runs them through sudo, and checks again", async (world) => {
  const terminal = startFix(world, 1000, machines.withoutUserNamespacesUntilAllowed, ALLOW);
  const shown = await terminal.expect(QUESTION);
  assert.ok(
    shown.includes(`runs:\n  echo ${SETTING} | sudo tee -a ${CONF}\n  sudo sysctl -p ${CONF}\n`),
  );
  assert.equal(world.read("~/calls"), "");
  terminal.child.stdin.write("y\n");
  await terminal.answer("password: ", "right\n");
  await terminal.answer("password: ", "right\n");
  assert.match(await terminal.expect("User namespaces work now"), /draft +ok\n +overlay/);
  assert.equal(await terminal.exit(), 0);
  assert.equal(
    world.read("~/calls"),
    `sudo tee -a ${CONF}\ntee -a ${CONF}\n${SETTING}\nsudo sysctl -p ${CONF}\nsysctl -p ${CONF}\n`,
  );
});

scenario("as root --fix needs no sudo, and it fails if the fix does not help", async (world) => {
  const terminal = startFix(world, 0, machines.withAppArmorRestriction);
  await terminal.answer(QUESTION, "y\n");
  await terminal.expect("user namespaces are still refused");
  assert.equal(await terminal.exit(), 1);
  const program = world.sh(`realpath ${GALLEY}`).trim();
  assert.deepEqual(world.read("~/calls").split("\n"), [
    "tee /etc/apparmor.d/galley-local",
    `abi <abi/4.0>, profile galley-local "${program}" flags=(unconfined) { userns, }`,
    "apparmor_parser -r /etc/apparmor.d/galley-local",
    "",
  ]);
});

scenario("root is offered the fix that only other users need", async (world) => {
  const asRootOnUbuntu = () => machines.withAppArmorRestriction(world, { isExempt: true });
  const terminal = startFix(world, 0, asRootOnUbuntu);
  assert.match(await terminal.answer(QUESTION, "n\n"), /draft +ok[^]*\n {2}apparmor_parser -r/);
  assert.equal(await terminal.exit(), 1);
});

scenario("--fix runs nothing unless the answer is yes", async (world) => {
  const terminal = startFix(world, 1000, machines.withoutUserNamespaces);
  await terminal.answer(QUESTION, "\n");
  await terminal.expect("Nothing was changed.");
  const piped = await world.attempt("doctor", "--fix");
  assert.match(piped.stderr, /needs a terminal/);
  assert.deepEqual([await terminal.exit(), piped.status, world.read("~/calls")], [1, 1, ""]);
});

scenario("--fix stops at a command that fails", async (world) => {
  const terminal = startFix(world, 1000, machines.withoutUserNamespaces);
  await terminal.answer(QUESTION, "y\n");
  await terminal.answer("password: ", "wrong\n");
  await terminal.expect(`this command failed, so none after it was run: echo ${SETTING}`);
  assert.deepEqual([await terminal.exit(), world.read("~/calls")], [1, `sudo tee -a ${CONF}\n`]);
});

scenario("--fix changes nothing on a machine that has user namespaces", async (world) => {
  const terminal = startFix(world, 1000, () => {});
  await terminal.expect("has nothing to do here");
  assert.deepEqual([await terminal.exit(), world.read("~/calls")], [0, ""]);
});
