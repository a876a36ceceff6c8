// `galley guest`, with ordinary programs as guests.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { Adapter } from "../support/adapter.js";
import { withMirror, withoutUserNamespaces } from "../support/machines.js";
import { ShellGuest } from "../support/shell-guest.js";
import { SHELL_PROMPT, Tmux } from "../support/tmux.js";
import { DONE, GALLEY, numbered, processesWith, scenario, until } from "../support/world.js";

const TEXT = numbered(30);
const EDIT = "sed -i -e 2s/.*/first/ -e 25s/.*/second/ a";
const MACHINES = { overlay: () => {}, mirror: withMirror, Landlock: withoutUserNamespaces };

/** Takes over the screen as an agent's interface does, and suspends itself on `z`. */
const FULL_SCREEN = `
import os, signal, sys, tty
def say(text): os.write(1, f"{text}\\r\\n".encode())
def hang_up(*_):
    open("saved", "w").write("state")
    os._exit(1)
signal.signal(signal.SIGHUP, hang_up)
signal.signal(signal.SIGWINCH, lambda *_: say("size %d %d" % os.get_terminal_size()))
signal.signal(signal.SIGCONT, lambda *_: say("continued"))
keys = os.open("/dev/tty", os.O_RDWR)
tty.setraw(keys)
say("\\x1b[?1049h\\x1b[?25l\\x1b[?1000h\\x1b[31mready")
while (key := os.read(keys, 1)) != b"q":
    say(f"key {key[0]}")
    if key == b"z": os.kill(0, signal.SIGTSTP)
sys.exit(7)
`;

const isSane = async (tmux) => {
  const format = "#{alternate_on} #{cursor_flag} #{mouse_any_flag}";
  return (await tmux.command("display", "-p", format)).stdout === "0 1 0\n";
};

for (const [name, prepare] of Object.entries(MACHINES)) {
  scenario(`a full-screen guest gets keys, sizes and job control (${name})`, async (world) => {
    prepare(world);
    world.commit({ "screen.py": FULL_SCREEN });
    const tmux = await Tmux.start(world);
    await tmux.send("before=$(stty -g); galley guest -- python3 screen.py");
    await tmux.expect("ready");
    assert.ok((await tmux.text("-e")).includes("\x1b[31mready"));
    await tmux.press("C-c");
    await tmux.command("resize-window", "-x", "100", "-y", "30");
    await tmux.expect("key 3", "size 100 30");
    await tmux.press("z");
    await tmux.expect("Stopped", SHELL_PROMPT);
    await tmux.send('fg; echo "status $?"; [ "$before" = "$(stty -g)" ] && echo same settings');
    await tmux.expect("continued");
    await tmux.press("q");
    await tmux.expect("status 7\nsame settings");
    assert.ok(await isSane(tmux));
  });

  scenario(`a shell as a guest controls its own jobs (${name})`, async (world) => {
    prepare(world);
    world.commit({ a: TEXT });
    const tmux = await Tmux.start(world);
    await tmux.send("galley guest -- env PS1='guest> ' bash --norc");
    await tmux.expect(/\nguest>$/);
    await tmux.send("sh -c 'echo $((6 * 7)); exec cat'");
    await tmux.expect("42");
    await tmux.press("C-z");
    await tmux.expect(/Stopped.*\nguest>$/);
    await tmux.send("kill -9 %1; sh -c 'echo $((6 * 8)); exec cat'");
    await tmux.expect("48");
    await tmux.press("C-c");
    await tmux.expect(/\^C[^]*\nguest>$/);
    // No process in the sandbox has the user's terminal open.
    const users = (await tmux.command("display", "-p", "#{pane_tty}")).stdout.trim();
    const device = world.sh(`stat -c %d:%i ${users}`).trim();
    await tmux.send(`stat -Lc %d:%i /proc/{$$,$PPID}/fd/* 2>&- | grep -cx ${device}; exit`);
    await tmux.expect(/\n0\nexit\n/, SHELL_PROMPT);
  });
}

scenario("Ctrl-C ends a guest that does not catch it, and the review follows", async (world) => {
  world.commit({ a: TEXT });
  const tmux = await Tmux.start(world, { rows: 50 });
  await tmux.send(`galley guest -- sh -c '${EDIT}; echo $((6 * 7)); exec cat'; echo "status $?"`);
  await tmux.expect("42");
  await tmux.press("C-c");
  await tmux.expect("+first", /\?.*$/);
  await tmux.send("y");
  await tmux.expect(/\+second[^]*\?.*$/);
  await tmux.send("keep this line");
  await tmux.expect("paste this", "The user's note: keep this line", "status 130");
  assert.equal(world.read("a"), TEXT.replace("line 2\n", "first\n"));
});

for (const signal of ["SIGTERM", "SIGHUP", "SIGQUIT"]) {
  scenario(`${signal} to Galley restores the terminal, and keeps the draft`, async (world) => {
    world.commit({ "screen.py": FULL_SCREEN });
    const tmux = await Tmux.start(world);
    const guest = `sh -c 'echo new > file; exec python3 screen.py' ${world.top}`;
    const compare = '[ "$before" = "$(stty -g)" ] && echo same settings';
    // Unlike bash at its prompt, a script does not repair the terminal.
    world.write("~/run", `ulimit -c 0; before=$(stty -g)\ngalley guest -- ${guest}\n${compare}\n`);
    await tmux.send("sh ~/run");
    await tmux.expect("ready");
    const own = processesWith(`${GALLEY}\0guest\0`);
    process.kill(Number(processesWith(world.top).find((pid) => own.includes(pid))), signal);
    await tmux.expect("same settings");
    assert.ok(await isSane(tmux));
    await world.galley("land");
    assert.equal(world.read("file"), "new\n");
    if (signal !== "SIGQUIT") assert.equal(world.read("saved"), "state");
  });
}

scenario("in a pipeline, only the streams that are terminals are replaced", async (world) => {
  const tmux = await Tmux.start(world);
  const guest = "sh -c 'read line; echo got $line; test -t 0 -a ! -t 1 -a -t 2 && echo fine >&2'";
  await tmux.send(`galley guest -- ${guest} | tr a-z A-Z`);
  await tmux.send("words");
  await tmux.expect("GOT WORDS", /^fine$/m, SHELL_PROMPT);
});

scenario("without a terminal, a guest gets its words, and -c its draft", async (world) => {
  world.commit({ a: TEXT });
  world.configure(`[agents.mine]\nterminal_command = ["/bin/sh", "-c", 'eval "$1"; echo "$@"']`);
  const first = await world.galley("guest", "mine", "-p", EDIT, "--mode", "--", "[a,b]");
  assert.equal(first.stdout, `${EDIT} --mode -- [a,b]\n`);
  assert.match(first.stderr, /galley guest -c mine goes on/);
  assert.equal(world.read("a"), TEXT);
  const second = await world.attempt("guest", "-c", "--", "sh", "-c", "sed -n 2p a; exit 9");
  assert.deepEqual([second.stdout, second.status], ["first\n", 9]);
  await world.galley("guest", "--", "true");
  assert.match((await world.galley("diff")).stdout, /\+first/);
  assert.match((await world.galley("guest")).stdout, /^mine .*installed$/m);
  assert.match((await world.attempt("guest", "nope")).stderr, /there is no guest "nope"/);
});

scenario("plan and review only read, and bypass lands", async (world) => {
  world.commit({ a: TEXT });
  const edit = (mode) => world.attempt("guest", "--mode", mode, "--", "sh", "-c", EDIT);
  for (const mode of ["plan", "review"])
    assert.match((await edit(mode)).stderr, /Read-only file system|Permission denied/);
  assert.equal(world.read("a"), TEXT);
  assert.equal((await edit("bypass")).status, 0);
  assert.match(world.read("a"), /first/);
});

scenario("a refused host is reported, and can be allowed meanwhile", async (world) => {
  const server = http.createServer((_, response) => response.end("hello")).listen(0, "127.0.0.1");
  world.cleanups.push(() => server.close());
  await once(server, "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const guest = await ShellGuest.start(world);
  const fetch = `curl -sf --noproxy '' http://${host}/`;
  assert.notEqual((await guest.attempt(fetch)).status, 0);
  assert.ok((await world.galley("status")).stdout.includes(`galley guest --allow-host ${host}`));
  await world.galley("guest", "--allow-host", host);
  assert.equal(await guest.run(fetch), "hello");
  await guest.exit();
  assert.ok(guest.errors.includes(`${host} refused`), guest.errors);
  assert.match((await world.attempt("guest", "--allow-host", host)).stderr, /no guest runs/);
});

scenario("with --login, a browser reaches the guest's port", async (world) => {
  // The number is free on this machine, and so the same on both sides.
  const probe = http.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  world.write("callback", "logged in");
  const guest = await ShellGuest.start(world, "--login");
  await guest.run(`python3 -m http.server -b 127.0.0.1 ${port} >/dev/null 2>&1 &`);
  const get = async () => (await fetch(`http://127.0.0.1:${port}/callback`)).text();
  await until(async () => (await get().catch(() => "")) === "logged in");
  await guest.exit();
});

scenario("an editor reviews while the guest runs, and takes over afterwards", async (world) => {
  world.commit({ a: TEXT });
  const guest = await ShellGuest.start(world);
  const [{ id: sessionId }] = await world.sessions();
  const adapter = await Adapter.open(world, { sessionId });
  await guest.run(`${EDIT}; echo new > b`);
  await until(() => adapter.change("a") && adapter.change("b"));
  assert.equal((await adapter.content("a")).hunks.length, 2);
  await adapter.decide("a", "reject", { hunks: [1] });
  await adapter.propose("b", "edited\n");
  assert.equal(await guest.run("sed -n 25p a; cat b"), "line 25\nedited\n");

  adapter.type("a", `${TEXT}typed\n`);
  assert.match((await adapter.decide("a", "accept")).failures[0].reason, /save it first/);
  await adapter.save("a");
  await adapter.decide("a", "accept");
  assert.equal(world.read("a"), `${TEXT.replace("line 2\n", "first\n")}typed\n`);
  assert.ok(adapter.status.canUndo);
  await assert.rejects(adapter.prompt("hello"), /bash has this session open in a terminal/);

  await guest.exit();
  await adapter.request("_galley/undo");
  assert.equal(world.read("a"), `${TEXT}typed\n`);
  await world.galley("guest", "-c", "--", "rm", "b");
  world.model.script = [DONE];
  assert.equal(await adapter.prompt("go on"), "end_turn");
  assert.deepEqual(
    [...adapter.changes.values()].map(({ name }) => name),
    ["a"],
  );
});
