// A devcontainer.json and an environment, with real Podman.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { Editor } from "../e2e/support/editor.js";
import { engine, importBusybox, withEngine } from "../e2e/support/runtimes.js";
import { processesWith, scenario, sh, until, write } from "../e2e/support/world.js";

const BASE = "localhost/base";
const FILE = ".devcontainer/devcontainer.json";
const SECRET = ["printed", "7Qx2Lm9Vb4Zt"].join("-");

function useDevcontainer(world, files, toml = "") {
  withEngine(world);
  importBusybox(world, BASE, { "bin/bash": '#!/bin/sh\nexec sh "$@"\n' });
  world.configure(`[sandbox]\nruntime = "container"\n${toml}`);
  world.commit(files);
  return world.galley("trust", "--yes");
}

const shown = (world) => JSON.stringify(world.events);

scenario("a devcontainer gives its image and set-up, and nothing else", async (world) => {
  world.write("~/private/note", "private");
  world.env.OWN = "the user's";
  const text = `{
    // The image is local.
    "image": "${BASE}",
    "onCreateCommand": ["sh", "-c", "echo one > /etc/made"],
    "postCreateCommand": { "a": "echo two $GREETING >> /etc/made" },
    "containerEnv": { "GREETING": "$5 in \${containerWorkspaceFolderBasename}" },
    "remoteEnv": { "PATH": "\${containerEnv:PATH}:/more", "OWN": "\${localEnv:OWN:unset}" },
    "initializeCommand": "touch ${world.path("~/ran")}",
    "mounts": ["type=bind,source=${world.path("~/private")},target=/mounted"],
    "runArgs": ["--volume=${world.path("~/private")}:/mounted"],
    "capAdd": ["NET_ADMIN"],
  }`;
  await useDevcontainer(world, { [FILE]: text });
  const look = sh('cat /etc/made /mounted/note; echo "$OWN $PATH"; grep CapEff /proc/self/status');
  const [output] = await world.run([look]);
  assert.match(output, /^one\ntwo \$5 in app\n.*No such file.*\nunset \S+:\/more\nCapEff:\s0+\n/);
  assert.match(shown(world), /Ignored: capAdd, initializeCommand, mounts, runArgs/);
  assert.match(shown(world), /Set up the devcontainer/);
  assert.ok(!world.exists("~/ran"));

  assert.equal((await world.run([look], "-c")).at(-1).split("[")[0], output.split("[")[0]);
  assert.doesNotMatch(shown(world), /Set up the devcontainer/);
});

scenario("a Dockerfile is built again only when it changes or the user asks", async (world) => {
  const dockerfile = `FROM ${BASE} AS dev\nARG WORD\nCOPY data /data\nRUN echo $WORD >> /data
    FROM dev\nRUN rm /data\n`;
  const build = { dockerfile: "Dockerfile", context: "..", target: "dev", args: { WORD: "a b" } };
  const file = JSON.stringify({ build, postCreateCommand: "echo set up >> /data" });
  await useDevcontainer(
    world,
    {
      [FILE]: file,
      ".devcontainer/Dockerfile": dockerfile,
      data: "copied\n",
    },
    '[checks]\nlook = "cat /data; false"',
  );
  assert.match((await world.run([sh("cat /data")]))[0], /^copied\na b\nset up\n/);
  assert.match(shown(world), /Build the devcontainer's image.*STEP/i);
  await world.run([sh("echo installed >> /data")]);
  assert.doesNotMatch(shown(world), /Set up the devcontainer/);

  world.write("data", "changed\n");
  assert.match((await world.run([sh("cat /data")], "-c")).at(-1), /^copied\n[^]*installed/);
  assert.doesNotMatch(shown(world), /Build the devcontainer's image/);
  await world.run([write("a.txt", "a")], "-c");
  assert.match((await world.attempt("check")).stdout, /copied/);
  assert.match((await world.run([sh("cat /data")]))[0], /^copied\na b\nset up\n\[/);
  assert.doesNotMatch(shown(world), /Build the devcontainer's image/);

  const editor = await Editor.open(world, { mode: "draft" });
  await editor.run([sh("cat /data")]);
  await editor.prompt("/environment --again");
  assert.match((await editor.run([sh("cat /data")])).at(-1), /^changed\na b\nset up\n\[/);
  editor.child.stdin.end();
  await editor.child.closed;

  world.write(".devcontainer/Dockerfile", dockerfile.replace("$WORD >>", "other >>"));
  await world.galley("trust", "--yes");
  assert.match((await world.run([sh("cat /data")], "-c")).at(-1), /^changed\nother\nset up\n/);

  world.write(".devcontainer/Dockerfile", `FROM ${BASE} AS dev\nRUN echo broken; false\n`);
  await world.galley("trust", "--yes");
  const { stdout, stderr } = await world.attempt("run", "go");
  assert.match(stdout + stderr, /broken[^]*image was not built/);
});

scenario("a build leaves out what its ignore file names, and prints no secret", async (world) => {
  await useDevcontainer(world, {
    ".devcontainer.json": '{"build": {"dockerfile": "dev.Dockerfile"}}',
    "dev.Dockerfile": `FROM ${BASE}\nCOPY . /app\nRUN cat /app/.env\n`,
    "dev.Dockerfile.dockerignore": "private\n",
    ".env": `API_TOKEN=${SECRET}\n`,
    private: "",
  });
  if (world.sandboxSettings.engine === "docker") {
    assert.match((await world.attempt("run", "go")).stderr, /Move that list to the context's/);
    world.sh("mv dev.Dockerfile.dockerignore .dockerignore");
  }
  const [listing] = await world.run([sh("ls /app")]);
  assert.match(listing, /dev.Dockerfile/);
  assert.doesNotMatch(listing, /private/);
  assert.match(shown(world), /API_TOKEN=\[secret:API_TOKEN\]/);
  assert.ok(!shown(world).includes(SECRET));
});

/** Starts the user's own proxy, which answers for every name. Returns the addresses it is asked. */
async function serveUsersProxy(world) {
  const asked = [];
  const server = http.createServer((request, response) => {
    asked.push(request.url);
    response.end(`hello from ${request.headers.host}\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close().closeAllConnections());
  world.env.http_proxy = `http://me:${SECRET}@127.0.0.1:${server.address().port}`;
  world.env.no_proxy = "127.0.0.1";
  return asked;
}

const FETCHING = {
  ".devcontainer.json": '{"build": {"dockerfile": "Dockerfile"}}',
  Dockerfile: `FROM ${BASE}\nCOPY install.sh /\nRUN sh -e /install.sh > /log\n`,
  "install.sh": "grep -o '[a-z0-9]*:' /proc/net/dev; wget -qO- http://site.test/; env",
};

scenario("a build reaches only the allowed hosts", async (world) => {
  const asked = await serveUsersProxy(world);
  await useDevcontainer(world, FETCHING, 'allow_hosts = ["site.test"]');
  const [log] = await world.run([sh("cat /log")]);
  assert.match(log, /^lo:\nhello from site.test\n/);
  assert.doesNotMatch(log, /me:/);

  world.write("install.sh", "wget -qO- http://other.test/");
  const { status, stderr } = await world.attempt("run", "/environment --again");
  assert.notEqual(status, 0);
  assert.match(stderr, /not built.*refused other.test.*sandbox.allow_hosts/);
  assert.deepEqual(asked, ["http://site.test/"]);
  assert.doesNotMatch(engine(world, "ps", "--all", "--format={{.Image}}"), /galley-empty/);
});

scenario(
  "a build asks for a host, even in plan mode, unless no prompt starts it",
  async (world) => {
    const asked = await serveUsersProxy(world);
    await useDevcontainer(world, FETCHING);
    assert.match((await world.attempt("doctor")).stdout, /refused\s+site.test/);

    const editor = await Editor.open(world, { mode: "plan" });
    editor.answer = () => "reject_once";
    await assert.rejects(editor.prompt("go"), /refused site.test/);
    assert.match(JSON.stringify(editor.asked), /site.test/);
    assert.deepEqual(asked, []);

    const second = await Editor.open(world, { mode: "draft" });
    assert.match((await second.run([sh("cat /log")]))[0], /hello from site.test/);
  },
);

scenario("a build leaves nothing running when it is stopped or Galley is killed", async (world) => {
  await useDevcontainer(world, { ...FETCHING, "install.sh": "echo going >&2; sleep 6047" });
  const isOver = () =>
    engine(world, "ps", "--all", "--quiet") + processesWith("6047").join() === "";
  for (const end of [(editor) => editor.cancel(), (editor) => editor.child.kill("SIGKILL")]) {
    const editor = await Editor.open(world, { mode: "draft" });
    editor.prompt("go").catch(() => {});
    await editor.output("going");
    await end(editor);
    await until(isOver);
  }
});

scenario("an environment works in a container, for checks too", async (world) => {
  world.write("~/vault", SECRET);
  const toml = `[environments.default]
    setup = "mkdir -p /etc/tools; cp /bin/busybox /etc/tools/true"
    variables.PATH = "/etc/tools:$PATH"
    secrets.API.command = "cat ~/vault"
    [checks]
    tool = 'test -x /etc/tools/true && test \${#API} = ${SECRET.length}'`;
  await useDevcontainer(world, { [FILE]: `{"image": "${BASE}"}` }, toml);
  const inArguments = [];
  const look = () => {
    inArguments.push(...processesWith(SECRET));
    return write("a.txt", "a");
  };
  const waiting = sh("sleep 600", { background: true });
  const [output] = await world.run([sh("which true; echo $API"), waiting, look]);
  assert.match(output, /^\/etc\/tools\/true\n\[secret:API\]/);
  assert.deepEqual(inArguments, []);
  await world.galley("check");
  const stores = `~/.local/state/galley ${world.top}/podman`;
  assert.equal(world.sh(`grep -rlsaF ${SECRET} ${stores} || true`), "");
});
