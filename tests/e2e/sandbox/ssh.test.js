// Git over SSH, against a real sshd on the tests' own network.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { online } from "../support/network.js";
import { makeKey, startAndWait, startSshd } from "../support/sshd.js";
import { Terminal } from "../support/terminal.js";
import { DONE, sh } from "../support/world.js";

/** Serves `~/server/repo` for these keys. Returns a function that counts the logins. */
function serveSsh(world, ...keys) {
  world.sh("git init -q ~/server/repo; git -C ~/server/repo commit -q --allow-empty -m served");
  return startSshd(world, keys);
}

const URL = "ssh://git@site.test:2222/~/repo";
const fetchFrom = (url) => sh(`git fetch -q ${url} && git log -1 --format=%s FETCH_HEAD`);
const SERVED = /^served\n\[exit status 0\]$/m;

function open(Client, world, sandbox = 'allow_hosts = ["site.test"]') {
  world.commit();
  world.configure(`[sandbox]\n${sandbox}\n[permissions]\nshell = "auto"\n`);
  return Client.open(world, { mode: "bypass" });
}

online("git fetches with a key file: each login asks, until the session's yes", async (world) => {
  makeKey(world, "~/.ssh/id_ed25519");
  const logins = await serveSsh(world, "~/.ssh/id_ed25519");
  const fingerprint = world
    .sh("ssh-keygen -lf ~/.ssh/id_ed25519.pub; rm ~/.ssh/id_ed25519.pub")
    .split(" ")[1];
  const adapter = await open(Adapter, world);
  const answers = ["refuse", "once", "session"];
  adapter.answer = () => ({ choice: answers.shift() });
  const results = await adapter.run([
    ...Array(4).fill(fetchFrom(URL)),
    sh('cat ~/.ssh/id_ed25519; grep -rl "PRIVATE KEY" $SANDBOX_SSH'),
  ]);
  assert.match(results[0], /Permission denied[^]*the user refused the key/);
  for (const result of results.slice(1, 4)) assert.match(result, SERVED);
  assert.match(results[4], /^cat: [^\n]*\n\[exit status 1\]/);
  assert.equal(adapter.asked.length, 3);
  assert.equal(adapter.asked[0].subject, `${world.path("~/.ssh/id_ed25519")} (${fingerprint})`);
  assert.match(adapter.asked[0].detail, /log in as "git" on \[site\.test\]:2222\./);

  await adapter.request("session/set_mode", { modeId: "review" });
  const [reviewing] = await adapter.run([sh(`git ls-remote ${URL}`)]);
  assert.match(reviewing, /Permission denied[^]*could not be asked/);
  assert.equal(logins(), 3);
});

online("the user's agent signs logins, and is out of reach for all else", async (world) => {
  makeKey(world, "~/elsewhere/key");
  await serveSsh(world, "~/elsewhere/key");
  world.env.SSH_AUTH_SOCK = `${world.top}/agent`;
  await startAndWait(world, "ssh-agent", ["-da", world.env.SSH_AUTH_SOCK], "stderr", "new_socket");
  world.sh("ssh-add ~/elsewhere/key; rm -r ~/elsewhere");
  const editor = await open(Editor, world, "");
  const results = await editor.run([
    fetchFrom(URL),
    sh(
      "ssh-add -D; cd $TMPDIR; ssh-add -L > key.pub; ssh-keygen -Y sign -n git -f key.pub key.pub",
    ),
  ]);
  assert.match(results[0], SERVED);
  assert.match(results[1], /Failed to remove all[^]*agent refused[^]*keys sign only logins/);
  assert.deepEqual(
    editor.asked.map(({ title }) => title.replace(/ \(SHA256.*/, "")),
    ["Allow this host? site.test:2222", "Use this SSH key? mine"],
  );
  assert.match(world.sh("ssh-add -l"), /mine/);
});

online("aliases, includes and core.sshCommand choose the host and the key", async (world) => {
  const keys = ["id_ed25519", "work", "deploy"].map((name) => `~/.ssh/${name}`);
  for (const key of keys) makeKey(world, key);
  await serveSsh(world, ...keys);
  world.write(
    "~/.ssh/config",
    'Include conf.d/*\r\nMatch exec "true hunter2"\r\n  Port 1\r\nHost *\r\n  SetEnv A=hunter2\r\n' +
      "  ControlMaster auto\r\n  ControlPath ~/.ssh/%C\r\n  ProxyCommand false hunter2\r\n",
  );
  world.write(
    "~/.ssh/conf.d/work",
    `Host work # the office\n\tHostName=site.test\n\tuser git\n\tPort = 2222
    IdentityFile "~/.ssh/work"\n IdentitiesOnly yes\nHost hop\n HostName site.test\n Port 2222
    User git\n ProxyJump work\n`,
  );
  const adapter = await open(Adapter, world);
  const [secrets, ...results] = await adapter.run([
    sh("grep -rs hunter2 $SANDBOX_SSH ~/.ssh"),
    fetchFrom("work:repo"),
    fetchFrom("hop:repo"),
  ]);
  assert.doesNotMatch(secrets, /hunter2/);
  for (const program of ["ssh -F /dev/null", "/usr/bin/ssh"]) {
    world.sh(`git config core.sshCommand '${program} -i ~/.ssh/deploy -o IdentitiesOnly=yes'`);
    results.push(...(await adapter.run([fetchFrom(URL)])));
  }
  for (const result of results) assert.match(result, SERVED);
  assert.deepEqual(
    adapter.asked.map(({ subject }) => /\.ssh\/(\w+)/.exec(subject)[1]),
    ["work", "work", "id_ed25519", "deploy", "deploy"],
  );
});

online("the terminal asks, and names no host that known_hosts lacks", async (world) => {
  makeKey(world, "~/.ssh/id_ed25519");
  await serveSsh(world, "~/.ssh/id_ed25519");
  world.sh("mv ~/.ssh/known_hosts ~/.ssh/known_hosts.old");
  world.configure('[sandbox]\nnetwork = true\n[permissions]\nshell = "auto"\n');
  const login = "ssh -p 2222 git@site.test";
  world.model.script = [
    sh(`${login} true`),
    sh(`${login} -o StrictHostKeyChecking=no echo in`),
    DONE,
  ];
  const terminal = new Terminal(world, "run", "go");
  const shown = await terminal.answer("Use this SSH key? ", "y\r");
  assert.match(shown, /Host key verification failed[^]*not in your known_hosts \(SHA256:/);
  assert.equal(await terminal.exit(), 0);
  assert.match(world.results()[1], /^in$/m);
  assert.ok(!world.exists("~/.ssh/known_hosts"));
});

/** Asks the agent to sign a login, with a binding to the server that the server never signed. */
const UNPROVED_LOGIN = `
import base64, os, socket, struct, sys
string = lambda text: struct.pack(">I", len(text)) + text
agent = socket.socket(socket.AF_UNIX)
agent.connect(os.environ["SSH_AUTH_SOCK"])
def ask(message):
    agent.sendall(string(message))
    return agent.recv(9999)[4]
key, host = map(base64.b64decode, sys.argv[1:])
signature = string(b"ssh-ed25519") + string(bytes(64))
ask(b"\\x1b" + b"".join(map(string, [b"session-bind@openssh.com", host, b"id", signature])) + bytes(1))
login = string(b"id") + b"2" + string(b"git") + string(b"ssh-connection")
print(ask(b"\\x0d" + string(key)[:9]), ask(b"\\x0d" + string(key) + string(login) + bytes(4)))
`;

online("a session's yes does not cover a login whose host is not proved", async (world) => {
  makeKey(world, "~/.ssh/id_ed25519");
  await serveSsh(world, "~/.ssh/id_ed25519");
  world.write("login.py", UNPROVED_LOGIN);
  const keys = ["~/.ssh/id_ed25519.pub", "~/server/host.pub"].map(
    (it) => world.read(it).split(" ")[1],
  );
  const adapter = await open(Adapter, world);
  adapter.answer = () => ({ choice: "session" });
  const [copied, unproved] = await adapter.run([
    sh("scp -O -P 2222 git@site.test:passwd $TMPDIR && cat $TMPDIR/passwd"),
    sh(`python3 login.py ${keys.join(" ")}`),
  ]);
  assert.match(copied, /^git:/);
  const AGENT_FAILURE = 5;
  assert.ok(unproved.startsWith(`${AGENT_FAILURE} ${AGENT_FAILURE}\n`), unproved);
  assert.match(adapter.asked[1].detail, /on any host, since it has not proved which/);
  assert.deepEqual(
    adapter.asked[1].choices.map(({ id }) => id),
    ["once", "refuse", "stop"],
  );
});

online("with nobody there, a locked key or another host, it fails and says why", async (world) => {
  makeKey(world, "~/.ssh/id_ed25519", "passphrase");
  const logins = await serveSsh(world, "~/.ssh/id_ed25519");
  const adapter = await open(Adapter, world);
  assert.match((await adapter.run([fetchFrom(URL)]))[0], /must first run ssh-add/);
  const [unattended, elsewhere] = await world.run(
    [URL, "git@other.test:repo"].map((url) => sh(`git ls-remote ${url}`)),
  );
  assert.match(unattended, /Permission denied[^]*needs the user's approval/);
  assert.match(elsewhere, /Galley's sandbox refused other\.test:22/);
  assert.equal(logins(), 0);
});

online("a key without a .pub file is read once for each of its versions", async (world) => {
  const renewKey = () => {
    world.sh("rm -f ~/.ssh/id_ed25519");
    makeKey(world, "~/.ssh/id_ed25519");
    return world.sh("cat ~/.ssh/id_ed25519.pub; rm ~/.ssh/id_ed25519.pub").split(" ")[1];
  };
  const keygen = world.sh("command -v ssh-keygen").trim();
  const log = world.path("~/keygen.log");
  world.write(
    "~/bin/ssh-keygen",
    `#!/bin/sh\n[ "$1" != -y ] || echo >> ${log}\nexec ${keygen} "$@"\n`,
  );
  world.sh("chmod +x ~/bin/ssh-keygen");
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
  const first = renewKey();
  const editor = await open(Editor, world);
  const shownKeys = async () => {
    const results = await editor.run([sh("ssh-add -L"), sh("ssh-add -L; true")]);
    return results.slice(-2).map((result) => result.split(" ")[1]);
  };
  assert.deepEqual(await shownKeys(), [first, first]);
  const second = renewKey();
  assert.deepEqual(await shownKeys(), [second, second]);
  assert.equal(world.read(log), "\n\n");
});
