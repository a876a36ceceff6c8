// What must hold where a container or a VM meets this computer. GALLEY_TEST_MACHINE names the runtime.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { Editor } from "../e2e/support/editor.js";
import { MACHINE, scenario, sh } from "../e2e/support/world.js";

const AUTO = '[permissions]\nshell = "auto"\n';
const last = async (editor, ...calls) => (await editor.run(calls)).at(-1);

/** Debian 12's ls fails in Debian 12's gVisor. */
const listing = (folder) => `cd ${folder} && printf '%s\\n' *`;

scenario("a granted folder that the user has replaced is shared anew", async (world) => {
  world.commit({ "a.txt": "one\n" });
  world.write("~/da:ta, x/in", "old\n");
  const data = world.path("~/da:ta, x");
  world.configure(`${AUTO}[sandbox]\nwritable = ['${data}']\n`);
  const editor = await Editor.open(world);
  assert.match(await last(editor, sh(`cat '${data}/in'`)), /^old\n/);
  fs.renameSync(data, world.path("~/backup"));
  world.write("~/da:ta, x/in", "new\n");
  assert.match(await last(editor, sh(`cat '${data}/in'; echo x > '${data}/out'`)), /^new\n/);
  assert.deepEqual(fs.readdirSync(world.path("~/backup")), ["in"]);
});

scenario("going from planning to writing needs no restart", async (world) => {
  world.commit({ "a.txt": "one\n" });
  world.write("~/out/old", "old\n");
  const out = world.path("~/out");
  world.configure(`${AUTO}[sandbox]\nwritable = ['${out}']\n`);
  const editor = await Editor.open(world, { mode: "plan" });
  editor.postponeReviews();
  assert.match(await last(editor, sh(`echo up > /dev/shm/mark; echo x > ${out}/new`)), /Read-only/);
  await editor.setMode("draft");
  assert.match(await last(editor, sh(`echo x > ${out}/new && cat /dev/shm/mark`)), /^up\n/);
});

scenario("a system path and a port can be asked for, since a machine lacks them", async (world) => {
  world.commit({ "a.txt": "one\n" });
  const server = net.createServer((socket) => socket.end("from outside\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close());
  const { port } = server.address();
  world.configure(`${AUTO}[sandbox]\nnetwork = true\n`);
  const editor = await Editor.open(world);
  // Podman's settings are on this computer, and in no image.
  const list = listing("/etc/containers");
  const [lacking, granted, reached] = await editor.run([
    sh(list),
    sh(list, { allow_read: "/etc/containers", reason: "Settings." }),
    sh(`cat < /dev/tcp/127.0.0.1/${port}`, { allow_port: port, reason: "A server." }),
  ]);
  assert.match(lacking, /No such file.*\n\[exit status \d\]$/);
  assert.match(granted, /policy\.json/);
  assert.match(reached, /^from outside\n/);
});

scenario("a hidden path cannot be moved from under its cover", async (world) => {
  world.commit({ "a.txt": "one\n" });
  world.write("~/out/keys/deep/key", "hidden text\n");
  const out = world.path("~/out");
  world.configure(`[sandbox]\nwritable = ['${out}']\nhide = ['${out}/keys/deep/key']\n`);
  const results = await world.run([
    sh(`mv ${out}/keys/deep ${out}/keys/moved; mv ${out}/keys ${out}/moved`),
    sh(`cat ${out}/*/*/key; echo x > ${out}/keys/deep/other`),
  ]);
  assert.doesNotMatch(results[1], /hidden text/);
  assert.equal(world.read("~/out/keys/deep/other"), "x\n");
});

scenario("a command does not see the terminals of another", async (world) => {
  world.commit({ "a.txt": "one\n" });
  const [, listed] = await world.run([
    sh(`exec 3<>/dev/ptmx; ${listing("/dev/pts")} > /tmp/own; sleep 600`, { background: true }),
    sh(`until grep -q 0 /tmp/own 2>&-; do sleep 0.1; done; ${listing("/dev/pts")}`),
  ]);
  // The gVisor of Debian 12 has one set of terminals.
  assert.match(listed, MACHINE === "gvisor" ? /^0\n/ : /^ptmx\n/);
});

scenario("links and FIFOs that a command leaves are not followed", async (world) => {
  world.commit({ "a.txt": "one\n" });
  world.write("~/kept/file", "kept\n");
  world.write("~/.gitconfig", "[user]\nname = Me\n");
  const kept = world.path("~/kept");
  await world.run([
    sh(`for place in ~/link /tmp/link /tmp/.ssh-bin ~/.config; do rm -rf $place; ln -s ${kept} $place; done
      ln -sf ${kept}/file ~/.gitconfig; mkfifo /tmp/fifo ~/fifo; mkdir -p ~/a/b; chmod 0 ~/a/b ~/a ~`),
  ]);
  await world.run([sh("true")], "-c");
  await world.galley("sessions", "delete", "--force", world.sessionId);
  assert.deepEqual(fs.readdirSync(world.path("~/.local/state/galley/drafts")), []);
  assert.deepEqual([fs.readdirSync(kept), world.read("~/kept/file")], [["file"], "kept\n"]);
});

scenario("Galley's own folder may have an odd name", async (world) => {
  world.commit({ "a.txt": "one\n" });
  world.env.XDG_STATE_HOME = world.path('~/a, b:c="d" é');
  fs.mkdirSync(world.path("~/.local/state"), { recursive: true });
  fs.renameSync(world.path("~/.local/state"), world.env.XDG_STATE_HOME);
  const [result] = await world.run([sh("echo two >> a.txt; cat a.txt")]);
  assert.equal(result, "one\ntwo\n[exit status 0]");
});
