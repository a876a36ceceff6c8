// MCP servers for Galley to start or to reach.
import fs from "node:fs";
import path from "node:path";
import { CHECKOUT, call, until } from "./world.js";

const inTests = (name) => path.join(CHECKOUT, "tests", name);
export const SMALL = inTests("mcp/small.js");
export const STATELESS = inTests("mcp/stateless.js");
export const ON_LOOPBACK = inTests("mcp/on-loopback.js");
export const EVERYTHING = inTests(
  "node_modules/@modelcontextprotocol/server-everything/dist/index.js",
);

export const AUTO = '[permissions]\nmcp = "auto"\n';
export const WAIT = call("mcp_wait", {});
export const use = (server, tool, args = {}) => call(`mcp__${server}__${tool}`, args);

/** The table of a server that logs to `~/NAME.log`. */
export function stdio(world, name, { script = SMALL, env = {}, more = "" } = {}) {
  const variables = Object.entries({ LOG: world.path(`~/${name}.log`), ...env })
    .map(([key, value]) => `env.${key} = "${value}"\n`)
    .join("");
  return `[mcp.${name}]\ncommand = "${process.execPath}"\nargs = ["${script}"]\n${variables}${more}\n`;
}

/** The same in the sandbox. That hides /tmp, where the tests and Node may be, but for the PATH. */
export function sandboxed(world, name, { env = {}, more = "" } = {}) {
  world.env.PATH += `:${path.dirname(process.execPath)}`;
  const script = world.path("~/small.mjs");
  fs.copyFileSync(SMALL, script);
  return stdio(world, name, { script, env: { LOG: "", ...env }, more: `sandbox = true\n${more}` });
}

/** Starts a server on HTTP. Returns its URL, its table, and the table that allows its host. */
export async function listening(world, name, { args = [SMALL, "http"], env, more = "" } = {}) {
  const child = world.spawn(process.execPath, args, {
    env: { LOG: world.path(`~/${name}.log`), ...env },
  });
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  child.stderr.resume();
  await until(() => /port \d+\n/.test(output));
  const host = `127.0.0.1:${output.match(/port (\d+)/)[1]}`;
  const url = `http://${host}/mcp`;
  const table = `[mcp.${name}]\nurl = "${url}"\n${more}\n`;
  return { child, host, url, table, allowed: `[sandbox]\nallow_hosts = ["${host}"]\n` };
}

/** The settings for a server over either transport. */
export async function over(transport, world, name, { script = SMALL, env, more } = {}) {
  if (transport === "stdio") return stdio(world, name, { script, env, more });
  const { table, allowed } = await listening(world, name, { args: [script, "http"], env, more });
  return table + allowed;
}

/** What a server has logged with this method. */
export function logged(world, name, method) {
  if (!world.exists(`~/${name}.log`)) return [];
  const entries = world.read(`~/${name}.log`).split("\n").slice(0, -1).map(JSON.parse);
  return entries.filter((entry) => entry.method === method);
}

/** The MCP tools in a request to the model. */
export const offered = (world, request = world.model.requests.at(-1)) =>
  request.sent.tools.map((tool) => tool.function.name).filter((name) => name.startsWith("mcp"));

/** What a slash command answers, without Markdown's escapes. */
export async function answerTo(editor, command) {
  const before = editor.text().length;
  await editor.prompt(command);
  return editor.text().slice(before).replaceAll("\\", "");
}
