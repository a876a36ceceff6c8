// What the formats of the scripted model share.
import { createHash } from "node:crypto";

export function check(condition, problem) {
  if (!condition) throw new Error(problem);
}

export function checkKeys(object, allowed) {
  for (const key of Object.keys(object)) check(allowed.includes(key), `unknown field: ${key}`);
}

export function checkToolName(name) {
  check(/^[A-Za-z0-9_-]{1,64}$/.test(name ?? ""), `bad tool name: ${name}`);
}

export function checkDataUrl(url) {
  check(/^data:image\/(png|jpeg|gif|webp);base64,[\w+/=]+$/.test(url), "bad image URL");
}

/** Takes messages in the form of Chat Completions. */
export function checkPairing(messages) {
  const open = new Set();
  for (const message of messages) {
    if (message.role === "tool") {
      check(open.delete(message.tool_call_id), `result for no open call: ${message.tool_call_id}`);
      continue;
    }
    check(open.size === 0, `calls without results: ${[...open]}`);
    for (const call of message.tool_calls ?? []) {
      check(call.id && !open.has(call.id), `missing or repeated call id: ${call.id}`);
      check(typeof JSON.parse(call.function.arguments) === "object", "arguments are no object");
      checkToolName(call.function.name);
      open.add(call.id);
    }
  }
  check(open.size === 0, `calls without results: ${[...open]}`);
  check(["user", "tool"].includes(messages.at(-1).role), "nothing to answer");
}

export const chatCall = (id, name, text) => ({ id, function: { name, arguments: text } });

export const sign = (...values) => createHash("sha1").update(JSON.stringify(values)).digest("hex");

export function pieces(text = "") {
  const size = Math.max(12, Math.ceil(text.length / 50));
  return text.match(new RegExp(`.{1,${size}}`, "gsu")) ?? [];
}

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/**
 * The calls of a scripted reply, each with an id and its arguments as text. A call of a free-form
 * tool has an `input` in place of `arguments`.
 */
export function callsOf(reply, serial) {
  return (reply.calls ?? []).map((call, index) => ({
    id: call.id ?? `call_${serial}_${index}`,
    name: call.name,
    isFreeForm: call.input !== undefined,
    text: call.input ?? asText(call.arguments),
  }));
}

export const asEvent = (text) => `data: ${text}\n\n`;
export const asNamedEvent = (text) => `event: ${JSON.parse(text).type}\n${asEvent(text)}`;
