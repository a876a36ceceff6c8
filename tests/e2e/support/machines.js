// Each function makes a world's galley find itself on another kind of machine. What it forbids is
// forbidden only in a user namespace of that galley's own.
import fs from "node:fs";

/** Runs `script` with the rights of root in new namespaces, and then galley without them. */
function within(world, flags, script) {
  const drop = "--ambient-caps=-all --inh-caps=-all --bounding-set=-all,+dac_override,+fowner";
  const line = `${script} && exec /usr/bin/setpriv ${drop},+setfcap "$@"`;
  const unshare = ["/usr/bin/unshare", "--map-current-user", "--keep-caps", ...flags];
  world.launcher.push(...unshare, "/bin/sh", "-c", line, "sh");
}

const forbid = (kind) => `echo 0 > /proc/sys/user/max_${kind}_namespaces`;

export function withMirror(world) {
  world.env.GALLEY_DRAFT = "mirror";
}

export function withoutWatches(world) {
  const others = world.launcher.splice(0);
  within(world, [], "echo 0 > /proc/sys/user/max_inotify_watches");
  world.launcher.push(...others);
}

export function withoutUserNamespaces(world) {
  within(world, [], forbid("user"));
}

/** Galley then gets no namespaces, while bubblewrap gets those that it asks for. */
export function withoutNetworkNamespaces(world) {
  // As root, bubblewrap would make no user namespace of its own.
  const asOrdinaryUser = ["/usr/bin/unshare", "--map-user=1000", "--map-group=1000"];
  within(world, [], forbid("net"));
  world.launcher.push(...asOrdinaryUser);
}

/** Mounts a folder of the home folder at a path. */
export function withMount(world, source, target) {
  for (const name of [source, target]) fs.mkdirSync(world.path(name), { recursive: true });
  within(
    world,
    ["--mount"],
    `/usr/bin/mount --bind '${world.path(source)}' '${world.path(target)}'`,
  );
}

export function withSmallDisk(world, folder, size) {
  fs.mkdirSync(world.path(folder), { recursive: true });
  within(
    world,
    ["--mount"],
    `/usr/bin/mount -t tmpfs -o size=${size} small '${world.path(folder)}'`,
  );
}

/** As Ubuntu 24.04 describes itself. Root `isExempt` there. */
export function withAppArmorRestriction(world, { isExempt = false } = {}) {
  const kernel = "/proc/sys/kernel";
  const describe = `/usr/bin/mount -t tmpfs none ${kernel} && echo 1 > ${kernel}/apparmor_restrict_unprivileged_userns`;
  within(world, ["--mount"], isExempt ? describe : `${forbid("mnt")} && ${describe}`);
}

/**
 * Forbids user namespaces until something writes a line to the FIFO `~/allow`, and then says so on
 * `~/allowed`. /etc/sysctl.d is an empty folder of that galley's own.
 */
export function withoutUserNamespacesUntilAllowed(world) {
  const [allow, allowed] = [world.path("~/allow"), world.path("~/allowed")];
  world.sh(`mkfifo '${allow}' '${allowed}'`);
  const limit = "/proc/sys/user/max_user_namespaces";
  const lift = `read -r _ < '${allow}' && echo 15000 > ${limit} && echo > '${allowed}'`;
  const cover = "{ ! [ -d /etc/sysctl.d ] || /usr/bin/mount -t tmpfs none /etc/sysctl.d; }";
  const wait = `{ /usr/bin/setpriv --pdeathsig KILL /bin/sh -c "${lift}" >&- 2>&- & }`;
  within(world, ["--mount"], `${cover} && ${forbid("user")} && ${wait}`);
}

/** Galley then has this user id, whoever runs the tests. Call it before the others. */
export function asUser(world, id) {
  world.launcher.push("/usr/bin/unshare", `--map-user=${id}`, `--map-group=${id}`);
}

export function withoutPrograms(world, ...missing) {
  const folder = world.path("~/programs");
  fs.mkdirSync(folder);
  for (const name of fs.readdirSync("/usr/bin")) {
    if (!missing.includes(name)) fs.symlinkSync(`/usr/bin/${name}`, `${folder}/${name}`);
  }
  world.env.PATH = folder;
}

/** A process can be in at most 16 Landlock domains, so after these galley can enter none. */
const USE_UP_LANDLOCK = `
import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
NO_NEW_PRIVS, CREATE_RULESET, ADD_RULE, RESTRICT_SELF, REFER = 38, 444, 445, 446, 1 << 13
libc.prctl(NO_NEW_PRIVS, 1, 0, 0, 0)
ruleset = libc.syscall(CREATE_RULESET, struct.pack("Q", REFER), 8, 0)
libc.syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", REFER, os.open("/", os.O_PATH)), 0)
for _ in range(16):
    libc.syscall(RESTRICT_SELF, ruleset, 0)
os.execv(sys.argv[1], sys.argv[1:])`;

export function withoutAnySandbox(world) {
  withoutUserNamespaces(world);
  world.launcher.push("/usr/bin/python3", "-c", USE_UP_LANDLOCK);
}

/** What GALLEY_TEST_MACHINE can name, to run any test there. */
export const MACHINES = { mirror: withMirror, landlock: withoutUserNamespaces };
