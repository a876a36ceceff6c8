// What the tests about models share.
import assert from "node:assert/strict";
import { ScriptedModel } from "../../model/server.js";
import { scenario } from "./world.js";

export const APIS = ["chat", "responses", "anthropic"];
export const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export const refusal = (message, status = 400) => ({ status, body: { error: { message } } });

/** A server that refuses whatever `objection` has words for, and else gives these replies. */
export function fussy(world, objection, script) {
  const answer = (request) => {
    const words = objection(request);
    return words ? refusal(words) : script.shift();
  };
  world.model.script = [Object.assign(answer, { repeat: true })];
}

/** The text of one type of event in the last `world.run`. */
export function shown(world, type) {
  const events = world.events.filter((event) => event.type === type);
  return events.map(({ text }) => text).join("");
}

export const lastUsage = (world) => world.events.findLast(({ type }) => type === "usage");

/** The arguments that show the model a picture. */
export function imageArguments(world) {
  world.write("~/pixel.png", Buffer.from(PIXEL, "base64"));
  return ["--image", world.path("~/pixel.png")];
}

/** One more scripted server, until the test ends. */
export async function anotherModel(world, { port, pages = {}, script = [] } = {}) {
  const model = Object.assign(await ScriptedModel.start({ port }), { pages, script });
  world.cleanups.push(() => model.stop());
  world.checks.push(() => assert.deepEqual(model.faults, []));
  return model;
}

/** Runs a task that has to succeed, with no script for the world's own model. */
export async function runElsewhere(world, ...args) {
  const { stdout } = await world.galley("run", "--json", ...args, "go");
  world.events = stdout.trimEnd().split("\n").map(JSON.parse);
}

export async function failureOf(world, ...args) {
  const { status, stderr } = await world.attempt("run", ...args, "go");
  assert.equal(status, 1, stderr);
  return stderr;
}

/** A scenario in which no variable names a model. */
export const unconfigured = (name, body) =>
  scenario(name, (world) => {
    delete world.env.GALLEY_BASE_URL;
    delete world.env.GALLEY_MODEL;
    return body(world);
  });
