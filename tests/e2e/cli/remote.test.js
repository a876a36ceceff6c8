// galley --remote, through the real ssh to a real sshd on the tests' own network.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import { pathToFileURL } from "node:url";
import { Editor } from "../support/editor.js";
import { online, PUBLIC } from "../support/network.js";
import { makeKey, startSshd } from "../support/sshd.js";
import { IDLE, SHELL_PROMPT, Tmux } from "../support/tmux.js";
import { DONE, GALLEY, processesWith, sh, until, write } from "../support/world.js";

const NAME = "it's $HOME `x` é";
const PROJECT = `~/server/${NAME}`;
const REMOTE = ["--remote", `box:${NAME}`];

/** Carries connections to the sshd, and can drop them as a network does. */
class Link {
  #pairs = [];

  async open(internet) {
    const carry = (near) => {
      const far = net.connect(2222, PUBLIC).on("error", () => {});
      this.#pairs.push({ near, far });
      near.pipe(far).pipe(near);
    };
    const server = await internet.listen(net.createServer(carry), 2200, "127.0.0.1");
    server.on("close", () => this.cut());
    return this;
  }

  cut() {
    for (const { near, far } of this.#pairs) [near, far].forEach((socket) => socket.destroy());
  }

  /** Only the user's side notices, as when a laptop sleeps. */
  cutUnnoticed() {
    for (const { near, far } of this.#pairs) {
      near.unpipe(far);
      far.unpipe(near).resume();
      near.destroy();
    }
  }
}

/** The other machine has Galley in ~/.local/bin, its model in ~/.profile, and a project. */
async function serveProject(world, internet) {
  makeKey(world, "~/.ssh/id_ed25519");
  await startSshd(world, ["~/.ssh/id_ed25519"], { shell: "/bin/bash" });
  world.write(`${PROJECT}/a.txt`, "a\n");
  world.sh("git init -q; git add -A; git commit -qm start", { cwd: world.path(PROJECT) });
  const variables = Object.entries(world.env).filter(([name]) => name.startsWith("GALLEY_"));
  const exports = variables.map(([name, value]) => `export ${name}=${value}\n`).join("");
  for (const [name] of variables) delete world.env[name];
  world.write("~/server/.profile", `${exports}echo Welcome; read answer\n`);
  world.write("~/server/.bashrc", "printf Hello\n");
  world.sh(`mkdir -p ~/server/.local/bin; ln -s ${GALLEY} ~/server/.local/bin/galley`);

  // ssh takes its settings from the account's home folder, whatever HOME says.
  const own = world.path("~/.ssh");
  world.write("~/bin/ssh", `#!/bin/sh\nexec /usr/bin/ssh -F ${own}/config "$@"\n`);
  fs.chmodSync(world.path("~/bin/ssh"), 0o755);
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
  world.write(
    "~/.ssh/config",
    `Host box\n Port 2200\nHost *\n HostName 127.0.0.1\n User git\n HostKeyAlias [site.test]:2222
    IdentityFile ${own}/id_ed25519\n UserKnownHostsFile ${own}/known_hosts\n`,
  );
  const isServing = (pid) => spawnSync("readlink", [`/proc/${pid}/cwd`]).stdout.includes(world.top);
  world.cleanups.push(() => until(() => !processesWith("__remote").some(isServing)));
  return new Link().open(internet);
}

/** A command that runs until it is stopped, and whether it runs. */
function endlessCommand(world) {
  const marker = `endless-${world.top.slice(-6)}`;
  return [
    sh(`echo b > b.txt; exec -a ${marker.replace("-", '"-"')} sleep 600`),
    () => processesWith(marker).length > 0,
  ];
}

online(
  "a task, its input and the draft commands work there, and all stays text",
  async (world, internet) => {
    await serveProject(world, internet);
    const task = "say '$(touch pwned)' \"`id`\" \\ ! *\nand é [a,b]";
    world.model.script = [write("b.txt", "b\n"), DONE];
    world.write(".env", "PASSWORD=correct-horse\nNOTE=plain\n");
    const redirected = world.spawn("sh", [
      "-c",
      '"$@" < .env',
      "sh",
      GALLEY,
      "run",
      "--json",
      ...REMOTE,
      task,
    ]);
    const { status, stdout, stderr } = await world.finish(redirected);
    assert.equal(status, 0, stderr);
    const events = stdout.trimEnd().split("\n").map(JSON.parse);
    assert.deepEqual(events[0].roots, [world.path(PROJECT)]);
    assert.ok(world.lastRequest().includes(task));
    assert.match(world.lastRequest(), /NOTE=/);
    assert.doesNotMatch(world.lastRequest(), /correct-horse/);

    assert.ok(!world.exists(`${PROJECT}/b.txt`));
    assert.match((await world.galley("diff", ...REMOTE)).stdout, /^diff --git a\/b\.txt[^]*\+b\n$/);
    const unread = world.spawn(GALLEY, ["diff", ...REMOTE]);
    unread.stdout.destroy();
    assert.equal((await world.finish(unread)).status, 0);
    await world.galley("--remote", `ssh://box:2200/~/${NAME}`, "land", "b.txt");
    assert.equal(world.read(`${PROJECT}/b.txt`), "b\n");
    assert.ok(!world.exists("b.txt"));
    assert.equal((await world.attempt("redo", ...REMOTE)).status, 1);
  },
);

online("what keeps it from starting is named, with the fix", async (world, internet) => {
  await serveProject(world, internet);
  const fails = async (address, status, fault) => {
    const result = await world.attempt("status", "--remote", address);
    assert.match(result.stderr, fault);
    assert.deepEqual([result.status, result.stdout], [status, ""]);
  };
  for (const address of ["box", "box:", ":app", "./a:b", "a;b:c", "-oProxyCommand=x:app"])
    await fails(address, 2, /write it as HOST:PATH/);
  await fails("box:nowhere", 1, /box: cannot enter \/.*\/server\/nowhere: No such file/);
  await fails("ssh://box:2200/~", 1, /there is no session in \/.*\/server\. /);
  await fails("closed:app", 1, /Connection refused[^]*ssh could not connect to closed/);
  world.sh("rm ~/server/.local/bin/galley");
  await fails("box:app", 1, /not installed on box\. Install it there, as ~\/\.local\/bin\/galley/);
  await assert.rejects(Editor.start(world, { args: REMOTE }), /not installed on box/);
});

online(
  "a conversation goes on after a drop that the server has not noticed",
  async (world, internet) => {
    const link = await serveProject(world, internet);
    const [endless, isRunning] = endlessCommand(world);
    world.sh(`cd ~/server; ln -s it* app`);
    const tmux = await Tmux.converse(world, "galley --remote box:app --mode draft");
    world.model.script = [endless];
    await tmux.send("make b");
    await until(isRunning);
    link.cutUnnoticed();
    const lost = await tmux.expect("The connection to box was lost.", SHELL_PROMPT);
    assert.match(lost, /If you had sent no message yet, leave out -c/);
    assert.ok(isRunning());
    await tmux.clear();

    await tmux.send(/Go on with: (.*)/.exec(lost)[1]);
    await tmux.expect("make b", "1 change to review", IDLE);
    assert.ok(!isRunning());
    world.model.script = [DONE];
    await tmux.send("/retry");
    await tmux.expect("Done.", IDLE);
    await tmux.send("/land");
    await until(() => world.exists(`${PROJECT}/b.txt`));
    await tmux.expect(IDLE);
    const left = await tmux.leave();
    assert.match(left, /That was on box, so each such command needs --remote box:app/);
  },
);

online(
  "without a terminal, a drop or Ctrl-C stops the turn and keeps the draft",
  async (world, internet) => {
    const link = await serveProject(world, internet);
    const [endless, isRunning] = endlessCommand(world);
    for (const [end, status] of [
      [() => link.cut(), 255],
      [(child) => child.kill("SIGINT"), 130],
    ]) {
      world.model.script = [endless];
      const child = world.spawn(GALLEY, ["run", ...REMOTE, "--json", "--mode", "draft", "go"]);
      const finished = world.finish(child);
      await until(isRunning);
      end(child);
      const ended = await finished;
      assert.equal(ended.status, status);
      assert.equal(JSON.parse(ended.stdout.trimEnd().split("\n").at(-1)).type, "error");
      await until(() => !isRunning());
      assert.match((await world.galley("diff", ...REMOTE)).stdout, /^\+b$/m);
    }
  },
);

online(
  "a landing that is under way when the connection drops is finished",
  async (world, internet) => {
    const link = await serveProject(world, internet);
    world.model.script = [write("a.txt", "new\n"), write("z.txt", "z\n"), DONE];
    await world.galley("run", ...REMOTE, "go");
    const [program, log] = ["~/server/.local/bin/galley", "~/strace.log"].map((it) =>
      world.path(it),
    );
    const renames = "?renameat,renameat2";
    const halt = `-P a.txt '--trace=${renames}' '--inject=${renames}:signal=STOP:when=1'`;
    fs.rmSync(program);
    fs.writeFileSync(
      program,
      `#!/bin/sh\necho $$ > ~/pid; exec strace -Dfq -o ${log} ${halt} ${GALLEY} "$@"\n`,
      { mode: 0o755 },
    );
    const landing = world.attempt("land", ...REMOTE);
    await until(() => world.exists(log) && world.read(log).includes("stopped"));
    link.cut();
    const pid = Number(world.read("~/server/pid"));
    const tracer = /TracerPid:\s*([1-9]\d*)/.exec(
      fs.readFileSync(`/proc/${pid}/status`, "utf8"),
    )[1];
    assert.ok(!world.exists(`${PROJECT}/z.txt`));
    process.kill(Number(tracer), "SIGKILL");
    await until(() => /TracerPid:\s*0/.test(fs.readFileSync(`/proc/${pid}/status`, "utf8")));
    process.kill(pid, "SIGCONT");
    assert.match(
      (await landing).stderr,
      /See where things stand with: galley status --remote 'box:/,
    );
    assert.match((await world.galley("status", ...REMOTE)).stdout, /last landing: a\.txt, z\.txt/);
    assert.equal(world.read(`${PROJECT}/a.txt`) + world.read(`${PROJECT}/z.txt`), "new\nz\n");
  },
);

online(
  "an editor's folder stands for the project, and it reconnects by itself",
  async (world, internet) => {
    const link = await serveProject(world, internet);
    const [endless, isRunning] = endlessCommand(world);
    const editor = await Editor.start(world, { args: REMOTE });
    const local = { name: "local", command: "/usr/bin/touch", args: [world.path("ran")], env: [] };
    ({ sessionId: editor.sessionId } = await editor.newSession({ mcpServers: [local] }));
    await editor.setMode("draft");
    // Nothing is stored yet, so the session is made again, in its mode.
    link.cut();
    await editor.request("session/list", {}).catch(() => {});
    world.model.script = [endless];
    const mention = {
      type: "resource_link",
      name: "a.txt",
      uri: pathToFileURL(world.path("a.txt")).href,
    };
    const prompt = [{ type: "text", text: `see ${world.project}` }, mention];
    const cutOff = editor.request("session/prompt", { sessionId: editor.sessionId, prompt });
    await until(isRunning);
    const modes = editor.received.map(({ params }) => params?.update?.currentModeId);
    assert.equal(modes.findLast(Boolean), "draft");
    assert.ok(world.lastRequest().includes(`see ${world.project}`));
    assert.match(world.lastRequest(), /server\/it.*\/a\.txt/);
    link.cutUnnoticed();
    await assert.rejects(cutOff, /connection to box was lost.*\/retry/);

    world.model.script = [DONE];
    assert.equal(await editor.prompt("/retry"), "end_turn");
    assert.ok(!isRunning());
    assert.equal(editor.reviewed()[0].locations[0].path, world.path("b.txt"));
    assert.equal(world.read(`${PROJECT}/b.txt`), "b\n");
    assert.ok(!world.exists("b.txt") && !world.exists("ran"));
    const { sessions } = await editor.request("session/list", { cwd: world.project });
    assert.deepEqual(
      sessions.map(({ cwd }) => cwd),
      [world.project],
    );
    const extended = {
      protocolVersion: 1,
      clientCapabilities: { _meta: { galley: { version: 1 } } },
    };
    await assert.rejects(editor.request("initialize", extended), /must run where the files are/);
    editor.child.stdin.end();
    assert.equal((await editor.child.closed)[0], 0);
  },
);
