// A real sshd. Its default host exists only in files that have imported network.js.
import assert from "node:assert/strict";
import { until } from "./world.js";

export const makeKey = (world, path, passphrase = "") =>
  world.sh(
    `mkdir -p $(dirname ${path}); ssh-keygen -qt ed25519 -C mine -N '${passphrase}' -f ${path}`,
  );

export async function startAndWait(world, program, args, stream, text) {
  let shown = "";
  const child = world.spawn(program, args);
  child[stream].on("data", (chunk) => (shown += chunk));
  await until(() => shown.includes(text) || child.exitCode !== null);
  assert.equal(child.exitCode, null, shown);
  return () => shown;
}

/**
 * Serves the account `git` at `host`, for these keys, and adds the server to `known_hosts`. That
 * account exists only in the server's own namespace. Returns a function that counts the logins.
 */
export async function startSshd(
  world,
  keys,
  { home = "~/server", host = "site.test", port = 2222, shell = "/bin/sh" } = {},
) {
  const folder = world.path(home);
  makeKey(world, `${folder}/host`);
  world.sh(`mkdir -p ~/.ssh; cd ${folder}
    cat ${keys.map((key) => `${key}.pub`).join(" ")} > authorized
    echo "[${host}]:${port} $(cat host.pub)" >> ~/.ssh/known_hosts
    ssh-keygen -qHf ~/.ssh/known_hosts`);
  world.write(
    `${home}/passwd`,
    `git:*:1000:1000::${folder}:${shell}\nsshd:*:99:99::/:/bin/false\n`,
  );
  // sshd would give each terminal to the group tty, which the namespace does not have.
  world.write(`${home}/group`, "git:x:1000:\n");
  world.write(
    `${home}/config`,
    `ListenAddress ${host}:${port}\nHostKey ${folder}/host\nAuthorizedKeysFile ${folder}/authorized
    PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no
    Subsystem sftp internal-sftp\n`,
  );
  const script = `mount --bind ${folder}/passwd /etc/passwd; mount --bind ${folder}/group /etc/group
    mount -t devpts -o ptmxmode=666 devpts /dev/pts; mount --bind /dev/pts/ptmx /dev/ptmx
    exec setpriv --ambient-caps=-all --inh-caps=-all /usr/sbin/sshd -Def ${folder}/config`;
  const asGit = ["--map-user=1000", "--map-group=1000", "--keep-caps", "--mount"];
  const log = await startAndWait(
    world,
    "unshare",
    [...asGit, "sh", "-ec", script],
    "stderr",
    "listening",
  );
  return () => log().match(/Accepted publickey/g)?.length ?? 0;
}
