// Replies that break off or end oddly, rate limits, and content that a server refuses.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { APIS, failureOf, fussy, refusal, shown } from "../support/models.js";
import { IDLE, SHELL_PROMPT, Tmux } from "../support/tmux.js";
import { DONE, read, scenario, until, write } from "../support/world.js";

const HALF = { thought: "Pondering.", text: "Half a reply.\n\nAnd more", breaksOff: true };
const OVERLOADS = {
  chat: { error: { code: 502, message: "Overloaded" }, choices: [{ finish_reason: "error" }] },
  responses: { type: "response.failed", response: { error: { code: "server_error" } } },
  anthropic: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
};

const lastRaw = (world) => world.model.requests.at(-1).raw.toString();

for (const api of APIS) {
  scenario(`${api}: a reply that fails after some text is replaced`, async (world) => {
    world.env.GALLEY_API = api;
    await world.run([{ ...HALF, breaksOff: OVERLOADS[api] }, HALF]);
    const types = world.events.map(({ type }) => type).join(" ");
    assert.match(types, /(thought (text )+discard notice ){2}text usage/);
    await world.run([], "-c");
    assert.doesNotMatch(lastRaw(world), /Half|Pondering/);
  });

  scenario(`${api}: the model is told of a call that its token limit cut off`, async (world) => {
    world.env.GALLEY_API = api;
    const cut = { calls: [{ name: "file_write", arguments: '{"path":"f","co' }], finish: "length" };
    assert.deepEqual(await world.run([cut, write("f", "x")]), ["Created f."]);
    assert.match(world.model.requests[1].messages.at(-1).content, /limit on output tokens/);
    assert.match(shown(world, "notice"), /cut off a call/);
  });

  scenario(`${api}: an unknown finish reason is reported, and no call runs`, async (world) => {
    world.env.GALLEY_API = api;
    world.model.script = [{ text: "So", ...write("f", "x"), finish: "moon_phase" }];
    const { status, stdout } = await world.attempt("run", "go");
    assert.equal(status, 3);
    assert.match(stdout, /does not know: "moon_phase"/);
    assert.deepEqual(await world.run([], "-c"), []);
  });
}

scenario("a pipe and a plain ACP client are told that the text is void", async (world) => {
  const told = /Half a reply.*unfinished reply above is discarded.*Trying again.*Done/s;
  world.model.script = [HALF, DONE];
  assert.match((await world.galley("run", "go")).stdout, told);
  const editor = await Editor.open(world);
  await editor.run([HALF]);
  assert.match(editor.text(), told);
});

scenario("a terminal erases the text, or says that it is void if it is too long", async (world) => {
  const tmux = await Tmux.converse(world);
  world.model.script = [{ text: "Earlier answer." }, HALF, DONE];
  await tmux.send("first");
  await tmux.expect("Earlier answer.", IDLE);
  await tmux.send("second");
  await tmux.expect("Done.", IDLE);
  const replaced = /Earlier answer\.\n\n> second\n\nThe model's reply broke off\. .*\n\nDone\./;
  assert.match(await tmux.text(), replaced);

  world.model.script = [{ ...HALF, text: "Row.\n\n".repeat(20) }, { text: "Whole." }];
  await tmux.send("third");
  await tmux.expect(/Row\.\n\nThe unfinished reply above is discarded/, "Whole.", IDLE);

  await tmux.leave();
  await tmux.clear();
  world.model.script = [{ ...HALF, text: `Half.\n${"long ".repeat(30)}` }, DONE];
  await tmux.send("echo Above; galley run go");
  await tmux.expect("Done.", SHELL_PROMPT);
  assert.match(await tmux.text(), /\nAbove\n/);
  assert.doesNotMatch(await tmux.text(), /Half|long|Pondering|discarded/);
});

scenario("a wait of minutes is shown, and can be cancelled", async (world) => {
  const editor = await Editor.open(world);
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "300s" }];
  world.model.script = [{ status: 429, body: [{ error: { message: "Quota", details } }] }];
  const turn = editor.prompt("go");
  await until(() => /429.*Quota.*Trying again in 5 min 0 s/.test(editor.text()));
  await editor.cancel();
  assert.equal(await turn, "cancelled");
  assert.equal(world.model.requests.length, 1);
});

const hasPoison = ({ raw }) => raw.includes("POISON");

for (const [how, answer] of [
  ["by its policy", refusal("Invalid prompt: flagged as violating our usage policy")],
  ["in words of its own", refusal("Nope")],
  ["by OpenRouter's moderation", refusal("x requires moderation. Your input was flagged", 403)],
  ["by withholding its reply", { finish: "content_filter" }],
]) {
  scenario(`a prompt that is refused ${how} stays out, after a resume too`, async (world) => {
    const reply = (request) => (hasPoison(request) ? answer : DONE);
    world.model.script = [Object.assign(reply, { repeat: true })];
    const first = await world.attempt("run", "POISON");
    assert.notEqual(first.status, 0);
    assert.doesNotMatch(first.stderr, /API key/);
    const { stdout } = await world.galley("run", "-c", "next");
    assert.match(stdout, /refused 1 unanswered message, which the conversation goes on without/);
    assert.match(world.model.requests.at(-1).messages[1].content, /^<galley>.*was left out/s);

    const before = world.model.requests.length;
    const editor = await Editor.start(world);
    const [{ id }] = await world.sessions();
    await editor.reopen("load", id);
    assert.match(editor.text(id), /goes on without/);
    for (const prompt of ["more", "/compact", "again"]) await editor.prompt(prompt, id);
    assert.deepEqual(world.model.requests.slice(before).map(hasPoison), [false, false, false]);
  });
}

scenario("of several results, only the one that is refused is left out", async (world) => {
  world.write("bad", "POISON\n");
  world.write("good", "fine\n");
  const calls = [...read("bad").calls, ...read("good").calls];
  fussy(world, (request) => hasPoison(request) && "Content Exists Risk: POISON", [{ calls }, DONE]);
  assert.match((await world.galley("run", "go")).stdout, /refused 1 tool result/);
  const [bad, good] = await world.run([], "-c");
  assert.match(bad, /was left out/);
  assert.equal(good, "1\tfine\n");
});

scenario("a 400 for a bad setting loses nothing", async (world) => {
  world.write("f", "precious\n");
  world.model.script = [read("f"), { ...refusal("Unsupported value: 'effort'"), repeat: true }];
  assert.match(await failureOf(world), /Unsupported value.*the settings/);
  assert.match(await failureOf(world, "-c", "second"), /Unsupported value/);
  assert.deepEqual(await world.run([], "-c"), ["1\tprecious\n"]);
  assert.match(lastRaw(world), /second/);
  assert.doesNotMatch(lastRaw(world), /left out, since/i);
});

scenario("a refusal that does not come again loses nothing", async (world) => {
  world.write("f", "precious\n");
  assert.deepEqual(await world.run([read("f"), refusal("Provider returned error")]), [
    "1\tprecious\n",
  ]);
  assert.equal(shown(world, "notice"), "");
});

scenario("a compaction does not copy a prompt that may yet be refused", async (world) => {
  world.configure("[model]\ncontext = 20000");
  await world.run([{ text: "word ".repeat(2000), usage: { input: 15_000, output: 2000 } }]);
  const reply = (request) => (hasPoison(request) ? { finish: "content_filter" } : DONE);
  world.model.script = [Object.assign(reply, { repeat: true })];
  assert.match((await world.attempt("run", "-c", "POISON")).stdout, /Compacted.*withheld/s);
  assert.match((await world.galley("run", "-c", "next")).stdout, /refused 1 unanswered message/);
});

const TOO_LONG = refusal("This model's maximum context length is 20000 tokens.");
const isSummary = ({ messages }) => messages[0].content.startsWith("You write the notes");

for (const [how, answer] of [
  ["refused", refusal("Nope")],
  ["withheld", { finish: "content_filter" }],
]) {
  scenario(`a long prompt is left out if its summary is ${how} too`, async (world) => {
    await world.run([{ text: "Worth keeping. ".repeat(200) }]);
    const reply = (request) => {
      if (request.bytes > 80_000) return TOO_LONG;
      if (hasPoison(request)) return answer;
      return isSummary(request) ? { text: "The summary." } : DONE;
    };
    world.model.script = [Object.assign(reply, { repeat: true })];
    assert.equal((await world.attempt("run", "-c", "POISON ".repeat(15_000))).status, 1);
    const { stdout } = await world.galley("run", "-c", "next");
    assert.match(stdout, /refused 1 unanswered message.*Compacted.*Done/s);
    assert.match(lastRaw(world), /The summary\..*next/);
  });
}

scenario("a compaction waits while no summary is to be had, unless it must be", async (world) => {
  world.configure("[model]\ncontext = 20000");
  await world.run([{ text: "word ".repeat(2000), usage: { input: 15_000, output: 2000 } }]);
  fussy(world, (request) => isSummary(request) && "Nope", [DONE, TOO_LONG, DONE]);
  assert.match((await world.galley("run", "-c", "next")).stdout, /compaction is put off/);
  const { stdout } = await world.galley("run", "-c", "more");
  assert.match(stdout, /only the start and the end.*Nope.*Compacted.*Done/s);
});

scenario("a summary that is withheld is not asked for again before each step", async (world) => {
  world.configure("[model]\ncontext = 20000");
  world.write("f", "fine\n");
  const usage = { input: 16_100, output: 10 };
  await world.run([{ text: "word ".repeat(2000), usage }]);
  const steps = [1, 2, 3, 4].map(() => ({ ...read("f"), usage }));
  const replies = [...steps, { ...read("f"), usage: { ...usage, input: 18_500 } }, DONE];
  const asked = [0];
  const reply = (request) => {
    if (isSummary(request)) {
      asked[asked.length - 1]++;
      return { finish: "content_filter" };
    }
    asked.push(0);
    return replies.shift();
  };
  world.model.script = [Object.assign(reply, { repeat: true })];
  await world.galley("run", "-c", "next");
  assert.deepEqual(asked.map(Boolean), [true, false, false, false, false, true, false]);
});

scenario("Claude is told which calls failed, after a resume too", async (world) => {
  world.env.GALLEY_API = "anthropic";
  world.write("f", "fine\n");
  const errors = () =>
    world.model.requests.at(-1).sent.messages[2].content.map(({ is_error: isError }) => isError);
  await world.run([{ calls: [...read("missing").calls, ...read("f").calls] }]);
  assert.deepEqual(errors(), [true, undefined]);
  await world.run([], "-c");
  assert.deepEqual(errors(), [true, undefined]);
});

scenario("a prompt of too many bytes costs no history, and the next goes on", async (world) => {
  await world.run([{ text: "Worth keeping." }]);
  const reply = ({ bytes }) => (bytes > 50_000 ? { status: 413, body: "<html>" } : DONE);
  world.model.script = [Object.assign(reply, { repeat: true })];
  assert.match(await failureOf(world, "-c", "word ".repeat(20_000)), /413.*more bytes/);
  assert.match((await world.galley("run", "-c", "next")).stdout, /1 unanswered message/);
  assert.equal(world.model.requests.at(-1).messages[2].content, "Worth keeping.");
});

scenario("each service's words for no credit get that advice, and no retry", async (world) => {
  for (const answer of [
    refusal("Your credit balance is too low to access the Anthropic API."),
    refusal("Your team has used all available credits.", 403),
    { status: 429, body: { error: { code: "insufficient_quota" } } },
  ]) {
    world.model.script = [answer];
    assert.match(await failureOf(world), /Check the account's credit/);
  }
});

scenario("OpenRouter shows its provider's error, and caches Claude", async (world) => {
  world.env.GALLEY_MODEL = "anthropic/claude-x";
  const raw = JSON.stringify({ type: "error", error: { message: "The real cause" } });
  const error = { message: "Provider returned error", metadata: { raw, provider_name: "Acme" } };
  world.model.script = [{ status: 400, body: { error } }];
  assert.match(await failureOf(world), /"Acme: The real cause"/);

  await world.run([read("f")]);
  const { messages } = world.model.requests.at(-1).sent;
  const marks = messages.map(({ content }) => content?.at(-1).cache_control?.type);
  assert.deepEqual(marks, ["ephemeral", undefined, undefined, "ephemeral"]);
});

for (const env of [{ GALLEY_API: "anthropic" }, { GALLEY_MODEL: "anthropic/claude-x" }]) {
  scenario(`Claude's think tags are text, with ${Object.keys(env)}`, async (world) => {
    Object.assign(world.env, env);
    const text = "The parser stops at </think> and so on.";
    await world.run([
      { text, ...read("f") },
      { text: "<think>Quoted</think>", ...read("g") },
    ]);
    assert.equal(shown(world, "text"), `${text}<think>Quoted</think>Done.`);
    assert.ok(lastRaw(world).includes(text));
  });
}

scenario("Claude may write as much as the service lists, or names in an error", async (world) => {
  world.env.GALLEY_API = "anthropic";
  world.model.pages["/v1/models"] = { data: [{ id: "scripted", max_tokens: 128_000 }] };
  await world.run([
    refusal("max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens"),
    refusal("cache_control: Extra inputs are not permitted"),
  ]);
  const sent = world.model.requests.map((request) => request.sent);
  assert.deepEqual(
    sent.map(({ max_tokens: most }) => most),
    [128_000, 64_000, 64_000],
  );
  assert.equal(sent[2].cache_control, undefined);
  assert.equal(sent[2].messages[0].content.at(-1).cache_control.type, "ephemeral");
});

scenario("a made-up tool name and a malformed call do not end the session", async (world) => {
  const results = await world.run([
    { finish: "function_call_filter: MALFORMED_FUNCTION_CALL" },
    { calls: [{ name: "functions.read file", arguments: {} }] },
  ]);
  assert.match(results[0], /functions\.read file/);
  assert.match(shown(world, "notice"), /Trying again/);
});
