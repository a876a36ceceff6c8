// Fake guests that are shell scripts, and a fake provider.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { GALLEY, until } from "../support/world.js";

export const homeOf = (name) => `~/.local/state/galley/agents/${name}/home`;

export function program(world, file, text) {
  world.write(file, text);
  fs.chmodSync(world.path(file), 0o755);
}

/** Installs a program that runs its last argument as a script. */
export function install(world, ...names) {
  for (const name of names) {
    program(world, `~/.local/bin/${name}`, '#!/bin/bash\neval "${@: -1}"\n');
  }
}

/** Runs a script as a guest. Its status does not count, so that a refusal shows in the output. */
export const asGuest = (world, name, script, ...options) =>
  world.galley("guest", ...options, name, `${script}\ntrue`);

/** Starts a script as a guest. `printed` waits for a text in its output. */
export function startGuest(world, name, script) {
  const child = world.spawn(GALLEY, ["guest", name, script]);
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  const printed = (text) => until(() => output.includes(text), text);
  return { child, printed, output: () => output };
}

/** A server that records its requests. */
export async function provider(world, answer = (request, response) => response.end("answer")) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { requests, host, url: `http://${host}` };
}
