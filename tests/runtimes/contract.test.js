// What holds for every runtime. GALLEY_TEST_MACHINE names one, and without it this tests the native
// one. Commands use only a shell and busybox, which the project has, so any image will do.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { Adapter } from "../e2e/support/adapter.js";
import { Editor } from "../e2e/support/editor.js";
import { BUSYBOX } from "../e2e/support/runtimes.js";
import { ShellGuest } from "../e2e/support/shell-guest.js";
import { SHELL_PROMPT, Tmux } from "../e2e/support/tmux.js";
import { DONE, MACHINE, call, processesWith, scenario, sh, until } from "../e2e/support/world.js";

const AUTO = '[permissions]\nshell = "auto"\n';
const OK = /\[exit status 0\]/;
const start = (command) => sh(command, { background: true });

function commit(world, files = {}) {
  fs.copyFileSync(BUSYBOX, world.path("busybox"));
  world.commit({ "a.txt": "one\n", ...files });
}

/** Serves on this machine's loopback. `/big` has 5 MB. */
async function serve(world) {
  const paths = [];
  const server = http.createServer((request, response) => {
    paths.push(request.url);
    response.end(request.url === "/big" ? "x".repeat(5_000_000) : "from outside\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close().closeAllConnections());
  return { port: server.address().port, paths };
}

scenario("main: commands change only the draft, which lands and is undone", async (world) => {
  commit(world, { "gone.txt": "x\n", ".claude/settings.json": "{}\n" });
  world.write("~/private.txt", "private\n");
  const before = world.snapshot();
  const [edited, bounds, found, output] = await world.run([
    sh("pwd; echo two >> a.txt; rm gone.txt; mkdir d; echo new > 'd/é b'; echo err >/dev/stderr"),
    sh(`grep CapEff /proc/self/status; cat ${world.path("~/private.txt")}
      echo x > .claude/settings.json; echo x > .git/hooks/pre-commit; exit 3`),
    call("file_search", { pattern: "two" }),
    sh("./busybox seq 500000 | ./busybox tee /tmp/numbers; wc -l < /tmp/numbers"),
  ]);
  assert.ok(edited.startsWith(`${world.project}\nerr\n[exit status 0]`), edited);
  assert.match(
    bounds,
    /^CapEff:\s+0+[0b]\n.*No such file.*\n.*Read-only.*\n.*Read-only.*\n.*status 3/,
  );
  assert.match(found, /a\.txt:2:two/);
  assert.match(output, /^1\n2\n[^]*499999\n500000\n500000\n/);
  assert.deepEqual(world.snapshot(), before);

  await world.galley("land");
  assert.deepEqual([world.read("a.txt"), world.read("d/é b")], ["one\ntwo\n", "new\n"]);
  assert.ok(!world.exists("gone.txt"));
  await world.galley("undo");
  assert.deepEqual(world.snapshot(), before);
});

scenario("main: a command cannot write while planning, and follows the user", async (world) => {
  commit(world);
  world.configure(AUTO);
  const editor = await Editor.open(world, { mode: "plan" });
  editor.postponeReviews();
  const [refused] = await editor.run([sh("cat a.txt; echo two >> a.txt")]);
  assert.match(refused, /^one\n.*Read-only file system/);
  world.save("a.txt", "saved\n");
  await editor.setMode("draft");
  const written = (await editor.run([sh("echo two >> a.txt; cat a.txt")])).at(-1);
  assert.match(written, /^saved\ntwo\n\[exit status 0\]/);
  assert.equal(world.read("a.txt"), "saved\n");
});

scenario("main: the host list holds, and a new host is asked about", async (world) => {
  commit(world);
  const [listed, asked, refused, local] = await Promise.all([1, 2, 3, 4].map(() => serve(world)));
  world.configure(
    `${AUTO}[sandbox]\nallow_hosts = ["localhost:${listed.port}"]\nlocal_ports = [${local.port}]\n`,
  );
  const adapter = await Adapter.open(world);
  adapter.answer = ({ subject }) => ({ choice: subject.includes(asked.port) ? "once" : "no" });
  const get = ({ port }, page = "") => `./busybox wget -qO- http://localhost:${port}/${page}`;
  const direct = (server) => `http_proxy= ${get(server).replace("localhost", "127.0.0.1")}`;
  const results = await adapter.run(
    [`${get(listed, "big")} | wc -c`, direct(local), direct(listed), get(refused)].map((c) =>
      sh(c),
    ),
  );
  assert.match(results[0], /^5000000\n/);
  assert.match(results[1], /^from outside\n/);
  assert.match(results[2], /Connection refused/);
  assert.match(results[3], /403/);
  assert.deepEqual([listed.paths, refused.paths], [["/big"], []]);
});

scenario("main: a background server is reached, offered, forwarded and stopped", async (world) => {
  commit(world);
  world.configure(AUTO);
  const adapter = await Adapter.open(world);
  const get = "./busybox wget -Y off -qO- http://127.0.0.1:3000/a.txt";
  const [, fetched] = await adapter.run([
    start("./busybox httpd -f -p 127.0.0.1:3000"),
    sh(`until ${get} 2>/dev/null; do sleep 0.1; done`),
  ]);
  assert.match(fetched, /^one\n/);
  await until(() => adapter.sent("_galley/listening").some(({ port }) => port === 3000));
  const { url } = await adapter.request("_galley/forward", { port: 3000 });
  assert.equal(await (await fetch(`${url}/a.txt`)).text(), "one\n");
  const results = await adapter.run([call("shell_stop", { id: 1 }), sh(get)]);
  assert.match(results.at(-1), /Connection refused/);
});

scenario("a command's end, timeout or cancellation ends all that it started", async (world) => {
  commit(world);
  world.configure(AUTO);
  const editor = await Editor.open(world);
  const escape =
    "./busybox setsid sh -c 'while echo >> /tmp/beat; do sleep 0.05; done' >/dev/null 2>&1 &";
  const leave = `rm -f /tmp/beat; ${escape} until [ -e /tmp/beat ]; do sleep 0.05; done`;
  const isQuiet = sh("rm /tmp/beat && sleep 0.5 && [ ! -e /tmp/beat ]");
  const results = await editor.run([
    sh(leave),
    isQuiet,
    sh(`${leave}; sleep 600`, { timeout_s: 3 }),
    isQuiet,
  ]);
  assert.match(results[0], /stopped/);
  assert.match(results[2], /timed out/i);
  assert.match(results[1], OK);
  assert.match(results[3], OK);

  world.model.script = [sh(`${leave}; echo under''way; sleep 600`), DONE];
  const turn = editor.prompt("go");
  await editor.output("underway");
  await editor.cancel();
  assert.equal(await turn, "cancelled");
  assert.match((await editor.run([isQuiet])).at(-1), OK);
});

scenario("main: secrets stay out, and a killed Galley leaves nothing running", async (world) => {
  commit(world, { ".env": "API_TOKEN=zq81hfk29dl0asm3\n", "hidden/key": "hidden text\n" });
  Object.assign(world.env, { MY_SECRET: "kept-outside", MY_TOKEN: "passed" });
  world.configure(
    `${AUTO}[sandbox]\nenv_pass = ["MY_TOKEN"]\nhide = ["${world.path("hidden")}"]\n`,
  );
  const editor = await Editor.open(world);
  const seconds = randomInt(1e8, 1e9);
  const [shown] = await editor.run([
    sh('cat .env hidden/key; echo "[$MY_SECRET] ${#MY_TOKEN}"'),
    start(`sleep ${seconds}`),
  ]);
  assert.match(shown, /^API_TOKEN=.*\n.*hidden\/key.*\n\[\] 6\n/);
  assert.doesNotMatch(world.lastRequest(), /zq81hfk29dl0asm3|hidden text/);

  // Podman, the VM and bubblewrap all have the world's folder in their arguments.
  const running = () => [world.top, `${seconds}`].flatMap(processesWith);
  assert.notDeepEqual(running(), []);
  editor.child.kill("SIGKILL");
  await until(() => running().length === 0);
});

scenario("limits on memory and processes hold for all commands together", async (world) => {
  commit(world);
  world.configure("[sandbox]\nmemory_mb = 400\nprocesses = 40\n");
  const hold = (megabytes) => `./busybox dd if=/dev/zero bs=${megabytes}M count=1`;
  const [, memory, processes, after] = await world.run([
    start(`${hold(250)} | { head -c 1 > /tmp/held; sleep 600; }`),
    sh(`until [ -s /tmp/held ]; do sleep 0.1; done; ${hold(250)} | sleep 60`),
    sh("for n in $(./busybox seq 60); do sleep 60 & done; wait"),
    call("shell_output", { id: 1 }),
  ]);
  assert.match(memory, /together use 400 MiB of memory.*Others held 2\d\d MiB.*sandbox\.memory_mb/);
  assert.match(processes, /together use 40 processes.*sandbox\.processes/);
  assert.match(after, /running/);
});

scenario("granted paths are shown, and only a writable one is written", async (world) => {
  commit(world);
  for (const name of ['da,t"a/in', "out/old", "file", "later/in"])
    world.write(`~/${name}`, `${name}\n`);
  const [data, out, file, later] = ['da,t"a', "out", "file", "later"].map((name) =>
    world.path(`~/${name}`),
  );
  world.configure(`${AUTO}[sandbox]\nreadable = ['${data}', '${file}']\nwritable = ['${out}']\n`);
  const editor = await Editor.open(world);
  const results = await editor.run([
    sh(
      `cat '${data}/in' ${file}; echo new > ${out}/new; echo kept > ~/mark; echo x > '${data}/in'`,
    ),
    sh(`cat ${later}/in ~/mark`, { allow_read: later, reason: "Data." }),
    sh(`cat ${later}/in`),
  ]);
  assert.match(results[0], /^da,t"a\/in\nfile\n.*Read-only file system/);
  assert.equal(world.read("~/out/new"), "new\n");
  assert.match(results[1], /^later\/in\nkept\n/);
  assert.match(results[2], /No such file/);
});

scenario("a check runs on what would land", async (world) => {
  commit(world);
  world.configure('[checks]\nclean = "! grep bad a.txt"\n');
  await world.run([sh("echo bad >> a.txt")]);
  const { status, stdout } = await world.attempt("check");
  assert.equal(status, 1);
  assert.match(stdout, /clean[^]*\bbad\b/);
});

scenario("a guest works on the draft, follows saves, and has a home of its own", async (world) => {
  commit(world);
  const guest = await ShellGuest.start(world);
  assert.equal(await guest.run("echo guest > b.txt; pwd"), `${world.project}\n`);
  world.save("a.txt", "saved\n");
  await guest.sees("cat a.txt", "saved\n");
  await guest.run("echo login > /run/galley-agent/token");
  await guest.exit();
  assert.ok(!world.exists("b.txt"));
  assert.match((await world.galley("diff")).stdout, /\+guest/);
  assert.match((await world.run([sh("cat /run/galley-agent/token")]))[0], /No such file/);
});

scenario("a guest on a terminal gets keys, its size and job control", async (world) => {
  const script = `trap 'echo interrupted' INT; echo ready
    while :; do read -r word && case $word in size) ./busybox stty size;; quit) exit 7;; esac; done`;
  commit(world, { "guest.sh": script });
  const tmux = await Tmux.start(world);
  await tmux.send('galley guest -- sh guest.sh; echo "status $?"');
  await tmux.expect("ready");
  await tmux.command("resize-window", "-x", "100", "-y", "30");
  await until(async () => {
    await tmux.send("size");
    return (await tmux.text()).includes("30 100");
  });
  // The terminals of Debian 12's gVisor send no signals.
  if (MACHINE !== "gvisor") {
    await tmux.press("C-c");
    await tmux.expect("interrupted");
    await tmux.press("C-z");
    await tmux.expect("Stopped", SHELL_PROMPT);
    await tmux.send('fg; echo "status $?"');
  }
  await until(async () => {
    await tmux.send("quit");
    return (await tmux.text()).includes("status 7");
  });
});
