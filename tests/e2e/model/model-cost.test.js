// What a session has cost. A stand-in answers for the vendors' hosts, in a private network.
import "../support/network.js";
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { standInFor } from "../support/hosted-models.js";
import { lastUsage, runElsewhere } from "../support/models.js";
import { cast, start } from "../support/subagents.js";
import { Tmux } from "../support/tmux.js";
import { DONE, scenario } from "../support/world.js";

/** At `PRICES`, each such reply costs 25 cents. */
const paid = (reply = DONE) => ({ ...reply, usage: { input: 100_000, output: 5000 } });
const PRICES = "price_input = 2\nprice_output = 10.0\n";

const rounded = (dollars) => dollars && Number(dollars.toFixed(6));

async function costOf(world, reply, ...args) {
  world.model.script = [reply];
  await runElsewhere(world, ...args);
  return rounded(lastUsage(world).cost_usd);
}

scenario("a vendor's own server has list prices, for the cache and for length", async (world) => {
  await standInFor(world, ["api.anthropic.com", "api.openai.com"]);
  Object.assign(world.env, { ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o" });
  const using = (input, cached) => ({ ...DONE, usage: { input, cached, output: 1000 } });
  // The scripted server counts all but three of the uncached tokens as written to the cache.
  const claude = await costOf(
    world,
    using(110_003, 100_000),
    "--model",
    "anthropic:claude-opus-5-6",
  );
  assert.equal(claude, rounded((3 * 4 + 100_000 * 0.2 + 10_000 * 5 + 1000 * 20) / 1e6));
  assert.equal(world.model.requests[0].max_tokens, 128_000);

  const gpt = ["--model", "openai:gpt-6.2-sol"];
  assert.equal(await costOf(world, using(200_000, 100_000), ...gpt), 0.22);
  assert.equal(await costOf(world, using(300_000, 100_000), ...gpt), 0.835);
  assert.equal(await costOf(world, using(1000, 0), "--model", "openai:gpt-4o-2024-05-13"), 0.02);
  assert.equal(await costOf(world, using(1000, 0), "--model", "openai:gpt-unheard-of"), null);
  // The same name at another host may have any price.
  assert.equal(await costOf(world, using(1000, 0), "--model", "gpt-6.2-sol"), null);
});

scenario("the service's own figure wins, with the vendor's part under BYOK", async (world) => {
  world.configure(`[model]\n${PRICES}`);
  const stating = (more) => {
    const choices = [{ index: 0, delta: { content: "Done." }, finish_reason: "stop" }];
    const usage = { prompt_tokens: 900, completion_tokens: 10, ...more };
    return { events: [{ choices, usage }, "[DONE]"] };
  };
  const stated = { cost: 0.05, cost_details: { upstream_inference_cost: 1 } };
  assert.equal(await costOf(world, stating(stated)), 0.05);
  assert.equal(await costOf(world, stating({ ...stated, is_byok: true })), 1.05);
  assert.equal(await costOf(world, stating({ cost: 0 })), 0);
  const written = stating({ prompt_tokens_details: { cache_write_tokens: 900 } });
  assert.equal(await costOf(world, written, "--set", "model.price_cache_write=2.5"), 0.00235);
});

const OVERLOADED = { message: "Overloaded", type: "overloaded_error", code: 502 };
const FAILED_STREAMS = {
  anthropic: [
    { type: "message_start", message: { usage: { input_tokens: 100_000, output_tokens: 5000 } } },
    { type: "error", error: OVERLOADED },
  ],
  chat: [{ error: OVERLOADED, usage: { prompt_tokens: 100_000, completion_tokens: 5000 } }],
  responses: [
    {
      type: "response.failed",
      response: { error: OVERLOADED, usage: { input_tokens: 100_000, output_tokens: 5000 } },
    },
  ],
};

scenario("a reply that fails counts, whether or not another try works", async (world) => {
  world.configure(`[model]\n${PRICES}price_cache_write = 2\n`);
  for (const [api, events] of Object.entries(FAILED_STREAMS)) {
    world.env.GALLEY_API = api;
    world.model.script = [{ events }, { status: 401 }];
    assert.equal((await world.attempt("run", "go")).status, 1);
    world.model.script = [{ events }, paid()];
    await runElsewhere(world, "-c");
    assert.equal(rounded(lastUsage(world).cost_usd), 0.75, api);
  }
});

scenario("a profile has the prices of [model] only for the same model", async (world) => {
  world.configure(`[model]\n${PRICES}[models.deep]\neffort = "high"\n[models.other]\nname = "o"`);
  assert.equal(await costOf(world, paid(), "--model", "deep"), 0.25);
  assert.equal(await costOf(world, paid(), "--model", "other"), null);
  assert.equal(await costOf(world, paid(), "--model", "deep:o"), null);
});

scenario("a [model] that points to a profile can give its prices", async (world) => {
  const profile = `[models.far]\nbase_url = "${world.model.url}"\nname = "f"`;
  world.configure(`[model]\nname = "far"\n${PRICES}${profile}`);
  delete world.env.GALLEY_BASE_URL;
  delete world.env.GALLEY_MODEL;
  assert.equal(await costOf(world, paid()), 0.25);
  assert.equal(await costOf(world, paid(), "--model", "other"), null);
});

scenario("a plain ACP client gets the cost though the context's size is unknown", async (world) => {
  world.configure(`[model]\n${PRICES}`);
  const editor = await Editor.open(world);
  world.model.script = [paid()];
  await editor.prompt("go");
  const { size, cost } = editor.updatesOf("usage_update").at(-1);
  assert.deepEqual([size, cost.amount], [0, 0.25]);
});

scenario("sub-agents, compactions, earlier runs and rewound turns all count", async (world) => {
  world.configure(`[model]\n${PRICES}`);
  cast(world, { main: [paid(start(["a"])), paid()], a: [paid()] });
  await runElsewhere(world);
  assert.equal(rounded(lastUsage(world).cost_usd), 0.75);
  assert.equal(await costOf(world, paid(), "-c"), 1);
  await world.galley("rewind", "--yes", "2");
  assert.equal(await costOf(world, paid(), "-c"), 1.25);
  await world.galley("redo");
  world.model.script = [paid()];
  await world.galley("run", "-c", "/compact");
  assert.equal(await costOf(world, paid(), "-c"), 1.75);
});

scenario("a cost is absent while unknown, and marked while partly known", async (world) => {
  world.configure(`[models.paid]\ncontext = 900000\nname = "p"\n${PRICES}`);
  const editor = await Editor.open(world);
  const update = async (model) => {
    await editor.prompt(`/model ${model}`);
    world.model.script = [paid()];
    await editor.prompt("go");
    const { cost, _meta } = editor.updatesOf("usage_update").at(-1);
    return [cost, _meta.galley.costIsPartial];
  };
  assert.deepEqual(await update("paid:other"), [undefined, undefined]);
  assert.deepEqual(await update("paid"), [{ amount: 0.25, currency: "USD" }, true]);
});

scenario("a conversation shows the cost under its prompt, and in /usage", async (world) => {
  world.configure(`[model]\n${PRICES}`);
  world.model.script = [paid()];
  const tmux = await Tmux.converse(world);
  await tmux.type("go\r");
  await tmux.expect(/ask mode · scripted · \$0\.25/);
  await tmux.type("/usage\r");
  await tmux.expect(/out · \$0\.25/);
});
