// A scripted model for other vendors' agents. Their requests are not Galley's to get right, so it
// checks none of them. A request that offers tools takes the next reply of the script, as in
// server.js. Any other is a side request, such as for a title or a count of tokens, and gets a
// fixed answer.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { anthropic } from "./anthropic.js";
import { chat } from "./chat.js";
import { asText } from "./common.js";
import { gemini } from "./gemini.js";
import { responses } from "./responses.js";

const SIDE_REPLY = { text: "Scripted session" };

/** By the end of the path. */
const STREAMS = {
  "/chat/completions": chat,
  "/messages": anthropic,
  "/responses": responses,
  ":streamGenerateContent": gemini,
};

/** By the end of the path. */
const PAGES = {
  "/messages/count_tokens": { input_tokens: 1 },
  ":countTokens": { totalTokens: 1 },
  ":generateContent": gemini.eventsOf({ text: "{}" }, 0)[0],
};

const byEnding = (table, path) => Object.entries(table).find(([end]) => path.endsWith(end))?.[1];

/** Codex lists its tools in an item of the conversation. */
const offersTools = ({ tools, input }) =>
  tools?.length > 0 || input?.some((item) => item.tools?.length);

/** Codex asks for a title in this way, with its tools on offer. */
const asksForJson = ({ text }) => text?.format?.type === "json_schema";

/** Claude Code's auto mode asks the service to judge each call, and says so if nothing does. */
function addVerdicts(events, { safeguards }) {
  if (!safeguards) return;
  const calls = events.filter((event) => event.content_block?.type === "tool_use");
  const verdict = { type: "evaluated", outcome: "not_flagged" };
  const verdicts = Object.fromEntries(calls.map((event) => [event.content_block.id, verdict]));
  const status = { type: "available", tool_uses: verdicts };
  const { delta } = events.find(({ type }) => type === "message_delta");
  delta.safeguard_results = safeguards.map(({ type }) => ({ type, status }));
}

function stringsIn(value) {
  if (typeof value === "string") return [value];
  return Object.values(value ?? {}).flatMap(stringsIn);
}

export class GuestModel {
  /** The replies still to come. */
  script = [];
  /** Each request that offered tools: its `path`, `headers`, `sent` JSON and the `text` of its conversation. */
  requests = [];
  /** The `path` and `headers` of every other request. */
  visits = [];
  /** What went wrong in answering. */
  faults = [];
  origin = "";
  url = "";
  #serial = 0;
  #server = createServer((message, response) =>
    this.#answer(message, response).catch((error) => {
      this.faults.push(error.message);
      response.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
    }),
  );

  static async start() {
    const model = new GuestModel();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    model.origin = `http://127.0.0.1:${model.#server.address().port}`;
    model.url = `${model.origin}/v1`;
    return model;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #replyTo(sent, path, headers) {
    if (!offersTools(sent) || asksForJson(sent)) {
      this.visits.push({ path, headers });
      return SIDE_REPLY;
    }
    const text = stringsIn(sent.messages ?? sent.input ?? sent.contents).join("\n");
    const request = { path, headers, sent, text };
    this.requests.push(request);
    if (this.script.length === 0) throw new Error("the script has no more replies");
    const step = this.script.shift();
    return typeof step === "function" ? step(request) : step;
  }

  #page({ headers }, path, response) {
    this.visits.push({ path, headers });
    const page = byEnding(PAGES, path);
    response.writeHead(page ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(page ?? { error: { message: "not found" } }));
  }

  async #answer(message, response) {
    const path = message.url.split("?")[0];
    // A guest that is stopped while it sends has done nothing wrong.
    const body = await readText(message).catch(() => "");
    const format = body && byEnding(STREAMS, path);
    if (!format) return this.#page(message, path, response);

    const sent = JSON.parse(body);
    const reply = await this.#replyTo(sent, path, message.headers);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const events = format.eventsOf(reply, ++this.#serial, sent);
    addVerdicts(events, sent);
    for (const event of events) response.write(format.frame(asText(event)));
    response.end();
  }
}
