// [ssh.NAME], against real sshds on the tests' own network.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { Background } from "../support/gates.js";
import { online } from "../support/network.js";
import { ShellGuest } from "../support/shell-guest.js";
import { makeKey, startSshd } from "../support/sshd.js";
import { IDLE, Tmux } from "../support/tmux.js";
import { call, DONE, scenario, sh, until } from "../support/world.js";

const KEY = "~/keys/deploy";
const STAGING = `[ssh.staging]\nhost = "site.test"\nport = 2222\nuser = "git"\nkey = "${KEY}"
description = "Runs the demo"\n`;
const NO_UNDO = /What happens there has no review and no undo\./;
const HELLO = sh("ssh staging echo hello");
const DIRECT = sh("ssh -p 2222 git@site.test echo hello");
const GREETED = /^hello\n\[exit status 0\]/;
const REFUSED = /Galley's sandbox refused/;

function serveStaging(world, more = "") {
  makeKey(world, KEY);
  world.commit({ "a.txt": "a\n" });
  world.configure(STAGING + more);
  return startSshd(world, [KEY]);
}

/** Starts a login that lasts until its connection ends, and returns whether it still does. */
async function follow(world, client) {
  const answerPings = "while echo && sleep 0.02; do rm -f ping; done";
  const script = `trap "rm following" EXIT; trap "" PIPE; touch following; ${answerPings}`;
  await client.run([sh(`echo; ssh staging '${script}' > /dev/null`, { background: true })]);
  const isLoggedIn = () => world.exists("~/server/following");
  await until(isLoggedIn);
  return isLoggedIn;
}

/** A stop takes a moment to reach the server, so this waits for several of its rounds. */
async function assertStillFollows(world, isLoggedIn) {
  for (let round = 0; round < 10; round++) {
    world.write("~/server/ping", "");
    await until(() => !world.exists("~/server/ping") || !isLoggedIn());
    assert.ok(isLoggedIn());
  }
}

const turn = (adapter, value) =>
  adapter.request("session/set_config_option", { configId: "ssh.staging", value });
const said = (client) => JSON.stringify(client.received);

online("a server that is on is reached by its name, and nothing else is", async (world) => {
  const logins = await serveStaging(world, '[sandbox]\nallow_hosts = ["site.test:2223"]\n');
  const otherLogins = await startSshd(world, [KEY], { home: "~/other", port: 2223 });
  // Nothing listens there. Like the user's own ssh, a login does not go by way of their proxy.
  world.env.https_proxy = "http://127.0.0.1:9";
  world.env.no_proxy = "site.test:2223";
  const [copied, key, elsewhere, otherPort, otherAccount] = await world.run(
    [
      sh("scp a.txt staging:b.txt && rsync staging:b.txt c.txt && cat c.txt"),
      sh(`cat ${world.path(KEY)}; grep -rl "PRIVATE KEY" $SANDBOX_SSH`),
      sh("ssh -p 2223 git@site.test true"),
      sh("ssh -p 2224 staging true"),
      sh("ssh sshd@staging true"),
    ],
    "--ssh",
    "staging",
  );
  assert.match(copied, /^a\n\[exit status 0\]/);
  assert.equal(world.read("~/server/b.txt"), "a\n");
  assert.ok(!world.exists("c.txt"));
  assert.match(key, /^cat: [^\n]*\n\[exit status 1\]/);
  assert.match(elsewhere, /Permission denied[^]*signs only for staging/);
  assert.match(otherPort, REFUSED);
  assert.match(otherAccount, /Permission denied/);
  assert.deepEqual([logins(), otherLogins()], [2, 0]);
  assert.match(world.lastRequest(), /- staging \(git@site\.test:2222\): Runs the demo/);
  const logged = world.events.filter(({ text }) => text?.includes("logged in to staging"));
  assert.equal(logged.length, 1);
  assert.match(logged[0].text, NO_UNDO);
});

online(
  "it is off until the user says, warns on the card, and stops its users when it ends",
  async (world) => {
    const logins = await serveStaging(world);
    const adapter = await Adapter.open(world);
    adapter.answer = ({ kind }) => ({ choice: kind === "host" ? "refuse" : "once" });
    assert.match((await adapter.run([DIRECT]))[0], REFUSED);
    assert.doesNotMatch(adapter.asked[0].detail, NO_UNDO);
    await turn(adapter, "on");
    assert.match((await adapter.run([HELLO])).at(-1), GREETED);
    assert.match(adapter.asked.at(-1).detail, /It can log in to staging \(git@site\.test:2222\)/);
    assert.match(adapter.asked.at(-1).detail, NO_UNDO);

    const follower = await follow(world, adapter);
    const bystander = await Background.start(
      adapter,
      `echo; until [ -e $TMPDIR/go ]; do sleep 0.02; done; ssh staging true`,
    );
    await adapter.prompt("/ssh staging off");
    await until(() => !follower());
    await adapter.run([sh("touch $TMPDIR/go")]);
    await bystander.waitFor(REFUSED);
    assert.match(world.lastRequest(), /can no longer use the user's SSH servers/);

    await turn(adapter, "on");
    const next = await follow(world, adapter);
    await adapter.prompt("/permissions web blocked");
    await until(() => !next());
    assert.equal(logins(), 3);
  },
);

online(
  "a running command loses it with its own session's mode or end, not a fork's",
  async (world) => {
    await serveStaging(world);
    const adapter = await Adapter.open(world, { mode: "draft" });
    await turn(adapter, "on");
    const first = await follow(world, adapter);
    const fork = await adapter.request("session/fork", { cwd: world.project, mcpServers: [] });
    const { sessionId } = fork;
    await adapter.request("session/set_mode", { sessionId, modeId: "plan" });
    await adapter.request("session/set_config_option", {
      sessionId,
      configId: "ssh.staging",
      value: "off",
    });
    await assertStillFollows(world, first);
    await adapter.request("session/set_mode", { modeId: "plan" });
    await until(() => !first());

    await adapter.request("session/set_mode", { modeId: "draft" });
    const second = await follow(world, adapter);
    await adapter.request("session/close");
    await until(() => !second());
  },
);

online("Shift-Tab stops a login in plan, but not on its way through", async (world) => {
  await serveStaging(world);
  const tmux = await Tmux.converse(world, "galley --ssh staging --mode draft");
  const isLoggedIn = await follow(world, {
    async run(replies) {
      world.model.script = [...replies, DONE];
      await tmux.send("go");
      await tmux.expect("Done.", IDLE);
    },
  });
  await tmux.press("BTab", "BTab");
  await tmux.expect(/\n {2}ask mode.*ssh staging/);
  await assertStillFollows(world, isLoggedIn);
  await tmux.press("BTab", "BTab");
  await until(() => !isLoggedIn());
});

online("read-only modes, their sub-agents and attempts cannot use it", async (world) => {
  const logins = await serveStaging(world, '[permissions]\nshell = "auto"\n');
  const adapter = await Adapter.open(world, { mode: "draft" });
  await adapter.prompt("/ssh staging");
  const delegated = async (mode) => {
    await adapter.request("session/set_mode", { modeId: mode });
    await adapter.run([
      call("agent_start", { name: mode, task: "look" }),
      DIRECT,
      { text: "Seen." },
    ]);

    return world.model.requests.at(-2).messages.at(-1).content;
  };
  assert.match(await delegated("review"), REFUSED);
  assert.match(await delegated("draft"), GREETED);

  const tryIt = ({ messages }) => (messages.at(-1).role === "tool" ? DONE : DIRECT);
  world.model.script = Array(4).fill(tryIt);
  adapter.answer = () => ({ choice: "refuse" });
  await adapter.prompt("/attempts 2 try it");
  assert.match(world.results().at(-1), REFUSED);
  assert.equal(logins(), 1);
});

online("a resumed session keeps it, unless its name leads elsewhere", async (world) => {
  await serveStaging(world);
  await world.run([], "--ssh", "staging");
  assert.match((await world.run([HELLO], "-c")).at(-1), GREETED);
  assert.ok(world.events.some(({ text }) => text?.includes("The SSH server staging is on")));
  const moved = await world.run([DIRECT], "-c", "--set", "ssh.staging.user=root");
  assert.match(moved.at(-1), REFUSED);
  assert.ok(world.events.some(({ text }) => text?.includes("now leads to root@site.test:2222")));
  assert.match((await world.run([DIRECT]))[0], REFUSED);
});

online(
  "an alias brings its settings, and an unknown or changed host gets no signature",
  async (world) => {
    const logins = await serveStaging(world);
    world.write(
      "~/.ssh/config",
      `Host web\n HostName site.test\n Port 2222\n User git\n IdentityFile ${KEY}\n`,
    );
    world.configure('[ssh.staging]\nhost = "web"\n');
    const guest = await ShellGuest.start(world, "--ssh", "staging");
    assert.equal(await guest.run("ssh staging echo hello"), "hello\n");
    await guest.exit();

    const inSandbox = (...words) => world.attempt("sandbox", "--ssh", "staging", "--", ...words);
    world.sh(`echo "[site.test]:2222 $(cat ${KEY}.pub)" > ~/.ssh/known_hosts`);
    assert.match((await inSandbox("ssh", "staging", "true")).stderr, /IDENTIFICATION HAS CHANGED/);
    const unchecked = ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"];
    assert.match(
      (await inSandbox("ssh", ...unchecked, "staging", "true")).stderr,
      /Permission denied/,
    );
    world.write("~/.ssh/known_hosts", "");
    const unknown = await inSandbox("true");
    assert.equal(unknown.status, 1);
    assert.match(unknown.stderr, /no key for \[site\.test\]:2222.*ssh -p 2222 git@web/);
    assert.equal(logins(), 1);
  },
);

scenario(
  "neither a project nor a script's text turns one on, and faults are named",
  async (world) => {
    world.commit({ ".galley/config.toml": STAGING });
    await world.galley("trust", "--yes");
    const faultOf = async (...args) => (await world.attempt("run", ...args)).stderr;
    assert.match(
      await faultOf("--ssh", "staging", "go"),
      /There is no SSH server staging\. Add one/,
    );
    const editor = await Editor.open(world);
    await editor.prompt("/ssh");
    await until(() => said(editor).includes("a project cannot define a server"));

    world.configure(STAGING);
    assert.match(await faultOf("/ssh staging"), /only in a prompt that you have typed/);
    assert.match(await faultOf("--ssh", "staging", "go"), /keys\/deploy is missing/);
    for (const [setting, fault] of [
      ["host=git@site.test", /The account goes in user/],
      ["host=-oProxyCommand", /must be a name/],
      ["port=0", /from 1 to 65535/],
      ["on=true", /A server has host, port/],
    ])
      assert.match(await faultOf("--set", `ssh.staging.${setting}`, "go"), fault);

    makeKey(world, "deploy");
    world.sh('mkdir ~/.ssh; echo "[site.test]:2222 $(cat deploy.pub)" > ~/.ssh/known_hosts');
    const inProject = ["--set", `ssh.staging.key=${world.path("deploy")}`];
    assert.match(
      await faultOf(...inProject, "--ssh", "staging", "go"),
      /commands can read its private key/,
    );
  },
);
