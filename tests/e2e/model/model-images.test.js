// Images that file_read returns, in each API.
import assert from "node:assert/strict";
import { ollamaPages } from "../../model/ollama.js";
import { APIS, PIXEL, refusal, shown } from "../support/models.js";
import { read, scenario } from "../support/world.js";

const PNG = Buffer.from(PIXEL, "base64");
const URL = `data:image/png;base64,${PIXEL}`;
const TEXT = "shot.png is an image (image/png, 70 bytes).";

const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const lastSent = (world) => world.model.requests.at(-1).sent;
const hasSent = (world, base64) => JSON.stringify(lastSent(world)).includes(base64);

/** Where each API takes the image, and in what form. */
const PLACES = {
  chat: [
    ({ messages }) => messages.at(-1).content[1],
    { type: "image_url", image_url: { url: URL } },
  ],
  responses: [
    ({ input }) => input.at(-2).output[1],
    { type: "input_image", image_url: URL, detail: "auto" },
  ],
  anthropic: [
    ({ messages }) => messages.at(-1).content[0].content[0],
    { type: "image", source: { type: "base64", media_type: "image/png", data: PIXEL } },
  ],
  ollama: [({ messages }) => messages.at(-1).images, [PIXEL]],
};

for (const api of [...APIS, "ollama"]) {
  scenario(`${api}: file_read shows an image, after a resume too`, async (world) => {
    world.write("shot.png", PNG);
    world.write("notes.gif", "GIF89a is a format.\n");
    if (api === "ollama") world.model.pages = ollamaPages({ scripted: {} });
    else world.configure(`[model]\napi = "${api}"\n`);
    const results = await world.run([together(read("shot.png"), read("notes.gif"))]);
    assert.deepEqual(results, [TEXT, "1\tGIF89a is a format.\n"]);
    const [find, expected] = PLACES[api];
    assert.deepEqual(find(lastSent(world)), expected);

    const before = world.model.requests.at(-1).messages;
    await world.run([], "-c");
    assert.deepEqual(world.model.requests.at(-1).messages.slice(0, before.length), before);
    assert.ok(hasSent(world, PIXEL));
  });
}

for (const [how, pages, replies] of [
  ["refuses it", {}, [refusal("This model does not support images")]],
  ["is listed without vision", ollamaPages({ scripted: { vision: false } }), []],
]) {
  scenario(`a model that ${how} is told that it cannot see an image`, async (world) => {
    world.write("shot.png", PNG);
    world.model.pages = pages;
    await world.run([]);
    assert.doesNotMatch(shown(world, "notice"), /image/);
    const [result] = await world.run([read("shot.png"), ...replies]);
    assert.equal(result, `${TEXT}\n[Left out, since you cannot see it: 1 image.]`);
    assert.ok(!hasSent(world, PIXEL));
    assert.match(shown(world, "notice"), /cannot see images/);
  });
}

scenario("an image that is too large or damaged does not end the session", async (world) => {
  world.write("shot.png", PNG);
  world.write("damaged.png", PNG.subarray(0, 30));
  world.write("large.png", Buffer.concat([PNG, Buffer.alloc(4 << 20)]));
  const [, large, damaged] = await world.run([
    read("shot.png"),
    read("large.png"),
    read("damaged.png"),
    refusal("Could not process image"),
  ]);
  assert.match(large, /An image may have 3\.\d+ MiB\. Scale it down/);
  assert.match(damaged, /the server refused it: Could not process image/);
  assert.equal(JSON.stringify(lastSent(world)).match(/base64,/g).length, 1);
  assert.ok(hasSent(world, PIXEL));
});
