// Images that file_read returns, in each API.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { deflateSync, gzipSync } from "node:zlib";
import { ollamaPages } from "../../model/ollama.js";
import { Editor } from "../support/editor.js";
import { APIS, PIXEL, fussy, refusal, shown } from "../support/models.js";
import { DONE, read, scenario } from "../support/world.js";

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

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  // Gzip ends in the same checksum, with its bytes reversed.
  const checksum = gzipSync(body, { level: 0 }).subarray(-8, -4).reverse();
  const size = Buffer.alloc(4);
  size.writeUInt32BE(data.length);
  return Buffer.concat([size, body, checksum]);
}

/** An RGB image. `rows` has a filter byte before each row. */
function png(width, height, rows = Buffer.alloc((width * 3 + 1) * height)) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const data = deflateSync(rows, { level: 1 });
  const chunks = [chunk("IHDR", header), chunk("IDAT", data), chunk("IEND", Buffer.alloc(0))];
  return Buffer.concat([PNG.subarray(0, 8), ...chunks]);
}

function noise(side) {
  const rows = randomBytes((side * 3 + 1) * side);
  for (let row = 0; row < side; row++) rows[row * (side * 3 + 1)] = 0;
  return png(side, side, rows);
}

const sentImages = (world) =>
  [...JSON.stringify(lastSent(world)).matchAll(/data:(image\/\w+);base64,([^"]+)/g)].map(
    ([, type, base64]) => ({ type, bytes: Buffer.from(base64, "base64") }),
  );
const sizeOf = ({ bytes }) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];

scenario(
  "a large image is scaled down, and one that claims to be huge is not decoded",
  async (world) => {
    world.write("wide.png", png(9000, 90));
    world.write("noise.png", noise(1200));
    world.write("bomb.png", png(60_000, 60_000, Buffer.alloc(10)));
    world.write("large.gif", Buffer.concat([Buffer.from("GIF89a"), Buffer.alloc(4 << 20)]));
    const reads = ["noise.png", "bomb.png", "large.gif"].map((name) => read(name));
    const [, bomb, gif] = await world.run([together(...reads)], "--image", "wide.png");
    assert.match(bomb, /64 megapixels, and this one is 60000 by 60000/);
    assert.match(gif, /damaged, may have 3\.\d+ MiB/);
    const [wide, noisy] = sentImages(world);
    assert.deepEqual(sizeOf(wide), [2000, 20]);
    assert.equal(noisy.type, "image/jpeg");
    assert.ok(noisy.bytes.length < 3.75 * 2 ** 20);
  },
);

scenario("a WebP of 4000 by 8 pixels is scaled down", async (world) => {
  world.write(
    "wide.webp",
    Buffer.from("UklGRiIAAABXRUJQVlA4TBUAAAAvn88BEAcQ/Y8CBgAU6f9/iuh/6jkA", "base64"),
  );
  await world.run([read("wide.webp")]);
  assert.deepEqual(sentImages(world).map(sizeOf), [[2000, 4]]);
});

scenario("an editor's image is scaled down too", async (world) => {
  const editor = await Editor.open(world);
  world.model.script = [DONE];
  const image = { type: "image", mimeType: "image/png", data: png(10, 4000).toString("base64") };
  await editor.request("session/prompt", { sessionId: editor.sessionId, prompt: [image] });
  assert.deepEqual(sentImages(world).map(sizeOf), [[5, 2000]]);
});

const DAMAGED = PNG.subarray(0, 30);
const objection = ({ raw }) =>
  raw.includes(`${DAMAGED.toString("base64")}"`) && "Could not process image";

scenario("only the image that is refused is left out, after a resume too", async (world) => {
  world.write("shot.png", PNG);
  world.write("damaged.png", DAMAGED);
  fussy(world, objection, [together(read("damaged.png"), read("shot.png")), DONE]);
  assert.match((await world.galley("run", "go")).stdout, /refused 1 image/);
  const [damaged] = await world.run([], "-c");
  assert.match(damaged, /the server refused it: 1 image.*Could not process image/);
  assert.deepEqual(sentImages(world), [{ type: "image/png", bytes: PNG }]);
});

scenario("a prompt goes on without its refused image", async (world) => {
  world.write("damaged.png", DAMAGED);
  fussy(world, objection, [DONE]);
  assert.match((await world.galley("run", "--image", "damaged.png", "look")).stdout, /1 image/);
  await world.run([], "-c");
  assert.match(world.model.requests.at(-1).messages[1].content, /look\n\[Left out/);
  assert.deepEqual(sentImages(world), []);
});

scenario(
  "when images are too large together, the older go, and nothing is compacted",
  async (world) => {
    world.write("old.png", png(1, 1));
    world.write("new.png", png(2, 2));
    await world.run([read("old.png"), read("new.png"), { status: 413, body: "<html>" }]);
    assert.deepEqual(sentImages(world).map(sizeOf), [[2, 2]]);
    assert.doesNotMatch(shown(world, "notice"), /Compacted/);
  },
);
