import assert from "node:assert/strict";
import * as machines from "../support/machines.js";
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
    ["config ok", "model ok", "draft ok", "sandbox ok", "ripgrep ok"],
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
  assert.match(sandbox.limits.join("\n"), /another path[^]*hidden folders[^]*loopback/);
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
