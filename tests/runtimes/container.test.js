// What only the container has, with real Podman and mostly an image of busybox.
import assert from "node:assert/strict";
import { Editor } from "../e2e/support/editor.js";
import { withoutPrograms } from "../e2e/support/machines.js";
import { BUSYBOX_IMAGE, importBusybox, engine, withSettings } from "../e2e/support/runtimes.js";
import { scenario, sh, write } from "../e2e/support/world.js";
import { serveArchive } from "./debian-archive.js";

const AUTO = '[permissions]\nshell = "auto"\n';

function useImage(world, files = {}) {
  importBusybox(world, BUSYBOX_IMAGE, files);
  withSettings(world, { image: BUSYBOX_IMAGE });
  world.commit({ "a.txt": "one\n" });
}

scenario("commands have the image's tools, one container, and no way out", async (world) => {
  useImage(world, { "bin/tool": "#!/bin/sh\necho from the image\n" });
  Object.assign(world.env, { HOST_ONLY: "1", https_proxy: "http://me:pass@127.0.0.1:9" });
  world.configure("[sandbox]\ncpus = 1\n");
  const results = await world.run([
    sh('tool; ls /usr/bin/git; echo "[$HOST_ONLY]"; cat /proc/*/environ 2>&- | grep -c me:pass'),
    sh("grep -E '^(Cap(Prm|Eff|Bnd)|NoNewPrivs)' /proc/self/status; ls /.galley /sys/class/net"),
    sh("mount -o remount,rw .git/hooks || unshare -rm true || echo confined"),
    sh("nproc; taskset 0xffff nproc"),
  ]);
  assert.match(results[0], /^from the image\n.*No such file.*\n\[\]\n0\n/);
  assert.match(results[1], /^(Cap...:\s+0+\n){3}NoNewPrivs:\s+1\n\/.galley:\ntools\n\n.*:\nlo\n/);
  assert.match(results[2], /confined/);
  assert.match(results[3], /^1\n1\n/);
  const states = engine(world, "ps", "--all", "--format={{.State}}");
  assert.match(states, /^exited.*\n$/i);
});

scenario("apt and tar work for a root without capabilities", async (world) => {
  const host = await serveArchive(world, "greeter");
  world.sh("echo packed > f && tar --owner=1234 --group=1234 -cf f.tar f && rm f");
  world.configure(`[sandbox]\nallow_hosts = ["${host}"]\n`);
  const [, installed, unpacked] = await world.run([
    // In most images, root cannot write these folders, which belong to apt's own user.
    sh(`echo 'deb [trusted=yes] http://${host}/ ./' > /etc/apt/sources.list
      for f in /var/{cache/apt/archives,lib/apt/lists}/partial; do rm -rf $f; touch $f; done`),
    sh("apt-get update && apt-get install -y greeter"),
    sh("tar -xf f.tar -C /opt && cat /opt/f"),
  ]);
  assert.match(installed, /^hello\s[^]*\[exit status 0\]$/m);
  assert.match(unpacked, /^packed\n/);
});

scenario("what was installed stays when mounts change, and goes with the image", async (world) => {
  useImage(world);
  world.write("~/data/in", "data\n");
  await world.run([sh("mkdir /opt && echo 'echo installed' > /bin/added; chmod +x /bin/added")]);
  const again = ["--session", world.sessionId];
  world.configure(`[sandbox]\nreadable = ["~/data"]\n`);
  const read = `cat ${world.path("~/data/in")}`;
  assert.match((await world.run([sh(`added; ${read}`)], ...again)).at(-1), /^installed\ndata\n/);
  assert.match((await world.run([sh("added")])).at(-1), /not found/);

  importBusybox(world, BUSYBOX_IMAGE, { "bin/newer": "#!/bin/sh\necho newer\n" });
  assert.match((await world.run([sh("newer; added")], ...again)).at(-1), /^newer\n.*not found/);
  assert.doesNotMatch(engine(world, "images", "--format={{.Repository}}"), /galley-[0-9a-f]{16}/);
});

scenario(
  "a new path waits for background commands, and a dead container restarts",
  async (world) => {
    useImage(world);
    world.write("~/data/in", "data\n");
    world.configure(AUTO);
    const editor = await Editor.open(world);
    const read = sh(`cat ${world.path("~/data/in")}`, {
      allow_read: world.path("~/data"),
      reason: "Data.",
    });
    const busy = await editor.run([sh("sleep 600", { background: true }), read]);
    assert.match(
      busy[1],
      /To reach .*data, the container .* has to start again.*sandbox\.readable/,
    );
    engine(world, "stop", "--all", "--time=0");
    assert.match((await editor.run([read])).at(-1), /^data\n/);
  },
);

scenario("a container that cannot start names the fix, and runs nothing", async (world) => {
  useImage(world);
  const run = async (setting) => (await world.run([sh("echo ran")], "--set", setting)).at(-1);
  const absent = await run("sandbox.image=localhost/absent");
  assert.match(absent, /could not start, so nothing was run[^]*Check sandbox\.image/);
  assert.match(await run("sandbox.oci_runtime=absent"), /could not start[^]*sandbox\.oci_runtime/);

  const failure = async (...args) => {
    const { status, stderr } = await world.attempt("run", ...args, "go");
    assert.notEqual(status, 0);
    return stderr;
  };
  await world.run([write("b.txt", "native\n")], "--set", "sandbox.runtime=native");
  assert.match(await failure("--session", world.sessionId), /began with the native runtime/);
  assert.match(await failure("--set", "sandbox.image=--privileged"), /not start with a hyphen/);
  assert.match(await failure("--set", 'sandbox.image=""'), /Set sandbox\.image/);
  withoutPrograms(world, "podman");
  assert.match(await failure(), /podman is not on PATH.*Install it/);
  world.env.PATH = "/usr/bin:/bin";
});

scenario("a project cannot weaken the runtime, even when it is trusted", async (world) => {
  useImage(world, { "bin/tool": "#!/bin/sh\necho from the image\n" });
  const settings =
    'runtime = "native"\nmode = "off"\nengine = "docker"\noci_runtime = "/bin/false"';
  world.write(".galley/config.toml", `[sandbox]\n${settings}\n`);
  await world.galley("trust", "--yes");
  assert.match((await world.run([sh("tool")]))[0], /^from the image\n/);
  const told = JSON.stringify(world.events);
  for (const key of ["runtime", "engine", "oci_runtime"])
    assert.ok(told.includes(`sandbox.${key} is ignored, since a project cannot`), told);
});
