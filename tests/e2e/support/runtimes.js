// Each function makes a world's galley run its commands in a container or a VM.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { installVmSystem } from "./vm.js";

export const BUSYBOX = "/usr/bin/busybox";
export const BUSYBOX_IMAGE = "localhost/galley-test-busybox";
/** scripts/test-runtimes builds this image, in the store that the variable names. */
export const DEBIAN_IMAGE = "localhost/galley-test-debian";
const IMAGE_STORE = process.env.GALLEY_TEST_IMAGE_STORE;
/** If this is set, the engine is Docker, with the daemon that scripts/test-runtimes has started. */
const DOCKER_HOST = process.env.GALLEY_TEST_DOCKER_HOST;
const ENGINE = DOCKER_HOST ? "docker" : "podman";

/** Adds to the `[sandbox]` of the user's settings, whatever else a test writes there. */
export function withSettings(world, settings) {
  world.sandboxSettings = { ...world.sandboxSettings, ...settings };
  world.configure(world.configuration);
}

/** Runs the container engine that is under test. */
export function engine(world, ...args) {
  return execFileSync(ENGINE, args, { env: world.env, encoding: "utf8", stdio: "pipe" });
}

/** Builds an image that has busybox and `files`, which maps paths to the texts of programs. */
export function importBusybox(world, name, files = {}) {
  const root = fs.mkdtempSync(`${world.top}/image-`);
  for (const folder of ["bin", "etc", "tmp"]) fs.mkdirSync(`${root}/${folder}`);
  fs.copyFileSync(BUSYBOX, `${root}/bin/busybox`);
  for (const applet of execFileSync(BUSYBOX, ["--list"], { encoding: "utf8" }).match(/.+/g)) {
    if (applet !== "busybox") fs.symlinkSync("busybox", `${root}/bin/${applet}`);
  }
  for (const [file, text] of Object.entries(files)) {
    fs.writeFileSync(`${root}/${file}`, text, { mode: 0o755 });
  }
  execFileSync("tar", ["-C", root, "--owner=0", "--group=0", "-cf", `${root}.tar`, "."]);
  engine(world, "import", "--change=ENV PATH=/usr/bin:/bin", `${root}.tar`, name);
}

/** Gives the world a Podman of its own, which knows no registry and leaves nothing behind. */
export function withPodman(world, { store = `${world.top}/podman/store` } = {}) {
  const folder = `${world.top}/podman`;
  fs.mkdirSync(`${folder}/run`, { recursive: true, mode: 0o700 });
  const stores = IMAGE_STORE ? `additionalimagestores = ["${IMAGE_STORE}"]` : "";
  const files = {
    CONTAINERS_STORAGE_CONF: `[storage]\ndriver = "overlay"\ngraphroot = "${store}"
rootless_storage_path = "${store}"
runroot = "${folder}/run/store"\n[storage.options]\n${stores}\n`,
    CONTAINERS_CONF: `[containers]\ndefault_ulimits = []
[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"
events_logger = "none"\nlock_type = "file"\ntmp_dir = "${folder}/run/libpod/tmp"\n`,
    CONTAINERS_REGISTRIES_CONF: '[[registry]]\nlocation = "localhost"\nblocked = true\n',
  };
  for (const [variable, text] of Object.entries(files)) {
    world.env[variable] = `${folder}/${variable}`;
    fs.writeFileSync(world.env[variable], text);
  }
  world.env.XDG_RUNTIME_DIR = `${folder}/run`;
  // It goes first, since another cleanup may remove the files that it needs.
  world.cleanups.unshift(() => stopPodman(world, folder, store));
}

async function stopPodman(world, folder, store) {
  // This may fail where a test has broken Podman on purpose, and the rest must still be done.
  spawnSync("podman", ["rm", "--all", "--force", "--time=0"], { env: world.env });
  // Rootless Podman keeps its namespaces in a process, and Podman as root keeps a mount.
  const pause = `${folder}/run/libpod/tmp/pause.pid`;
  if (fs.existsSync(pause)) process.kill(Number(fs.readFileSync(pause, "utf8")), "SIGKILL");
  if (process.getuid() !== 0) return;
  // Podman's own clean-up after a container would mount it again.
  const isBusy = () => spawnSync("pgrep", ["--full", `(podman|conmon) .*${store}`]).status === 0;
  while (isBusy()) await sleep(20);
  spawnSync("umount", [`${store}/overlay`]);
}

/** All worlds share the daemon, one after another, so each removes what it has made there. */
function withDocker(world) {
  world.env.DOCKER_HOST = DOCKER_HOST;
  world.env.PATH += `:${process.env.PATH}`;
  const listed = (...args) => engine(world, ...args).match(/.+/g) ?? [];
  const images = () => listed("images", "--all", "--quiet");
  const earlier = images();
  world.cleanups.unshift(() => {
    const remove = (what, ids) =>
      spawnSync("docker", [what, "--force", ...ids], { env: world.env });
    remove("rm", listed("ps", "--all", "--quiet"));
    remove(
      "rmi",
      images().filter((id) => !earlier.includes(id)),
    );
  });
}

export function withEngine(world) {
  (DOCKER_HOST ? withDocker : withPodman)(world);
  withSettings(world, { engine: ENGINE });
}

export function withContainer(world) {
  const image = IMAGE_STORE || DOCKER_HOST ? DEBIAN_IMAGE : BUSYBOX_IMAGE;
  withEngine(world);
  if (image === BUSYBOX_IMAGE) importBusybox(world, image);
  withSettings(world, { runtime: "container", image });
}

export function withGvisor(world) {
  withContainer(world);
  withSettings(world, { oci_runtime: "runsc" });
}

export function withVm(world) {
  installVmSystem(world);
  withSettings(world, { runtime: "vm" });
}

/** What GALLEY_TEST_MACHINE can name besides the kinds of machine. */
export const RUNTIMES = { container: withContainer, gvisor: withGvisor, vm: withVm };
