// Sets up language servers, which tests otherwise have none of.
import path from "node:path";
import { CHECKOUT } from "./world.js";

const FAKE = path.join(CHECKOUT, "tests/lsp/fake-server.js");

/** The settings of the fake, which handles `.fake` files. */
export function fakeServer(...flags) {
  const command = JSON.stringify([process.execPath, FAKE, ...flags]);
  return `[lsp.fake]\ncommand = ${command}\nextensions = [".fake"]\n`;
}

/** The wait is long, so that a loaded machine changes nothing. */
export function withServers(world, toml, { wait = 60_000 } = {}) {
  world.configure(`[lsp]\nwait_ms = ${wait}\n${toml}`);
}

/** The errors that a tool's result reports. */
export function errorsIn(result) {
  const [, list = ""] = result.split("New errors since the user's version:\n");
  return list.split("\n").filter((line) => /^.+:\d+: .*\]$/.test(line));
}
