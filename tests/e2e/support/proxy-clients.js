// Commands and sessions that use the sandbox's proxy.
import assert from "node:assert/strict";
import { Editor } from "./editor.js";
import { sh } from "./world.js";

export const inSandbox = (world, script, ...options) =>
  world.attempt("sandbox", "--draft", ...options, "--", "bash", "-c", script);

/** Asserts the status with which each URL is answered, through the proxy. */
export async function assertStatuses(world, expected, ...options) {
  const urls = Object.keys(expected);
  const script = urls.map(
    (url) => `curl -gs --noproxy '' -o /dev/null -w '%{http_code} ' '${url}'`,
  );
  const result = await inSandbox(world, script.join("\n"), ...options);
  const statuses = result.stdout.split(" ").map(Number);
  assert.deepEqual(Object.fromEntries(urls.map((url, at) => [url, statuses[at]])), expected);
  return result;
}

/** Sends bytes to the proxy, and prints all that comes back. */
export const talkToProxy = (bytes) =>
  `exec 3<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; printf '${bytes}' >&3; cat <&3`;

export const get = (url, more) => sh(`curl -fsS ${url}`, more && { reason: "a test", ...more });
export const HELLO = /^hello from /;

export async function openEditor(world, toml = "") {
  world.configure(`${toml}\n[permissions]\nshell = "auto"\n`);
  return Editor.open(world);
}

/** The results of this turn alone. */
export async function turn(editor, replies) {
  return (await editor.run(replies)).slice(-replies.length);
}
