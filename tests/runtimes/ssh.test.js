// [ssh.NAME] in the runtime that GALLEY_TEST_MACHINE names, whose system must have OpenSSH.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { makeKey, startSshd } from "../e2e/support/sshd.js";
import { scenario, sh } from "../e2e/support/world.js";

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

scenario("commands log in to a server that is on, and never see its key", async (world) => {
  const [key, host, port] = [world.path("~/keys/deploy"), "127.0.0.1", await freePort()];
  makeKey(world, key);
  world.commit({ "a.txt": "copied\n" });
  world.configure(
    `[ssh.staging]\nhost = "${host}"\nport = ${port}\nuser = "git"\nkey = "${key}"\n`,
  );
  const logins = await startSshd(world, [key], { host, port });
  const commands = [sh("scp a.txt staging:b.txt && ssh staging cat b.txt"), sh(`cat ${key}`)];
  const [copied, read] = await world.run(commands, "--ssh", "staging");
  assert.match(copied, /^copied\n\[exit status 0\]/);
  assert.match(read, /^cat: /);
  const [refused] = await world.run([sh(`ssh -p ${port} git@${host} true`)]);
  assert.match(refused, /Galley's sandbox refused/);
  assert.equal(logins(), 2);
});
