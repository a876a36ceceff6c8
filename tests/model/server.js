// A strict, scripted stand-in for a model's server, which speaks each API at that API's path. It
// needs nothing but Node.
//
// A script is a list of replies, one for each request. A reply, or a function of the request that
// returns one, may have:
//   text, thought, calls: [{name, arguments, id}], finish   what to stream
//   usage: {input, cached, output}                           what to count
//   status, headers, body                                    a plain response instead
//   events                                                   raw payloads instead
//   cutAfter, hangAfter                                      break off or stall after so many events
//   breaksOff                                                true, or an event to send, in place of the ending
//   repeat                                                   answer all later requests too
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropic } from "./anthropic.js";
import { chat } from "./chat.js";
import { asText, check, checkPairing } from "./common.js";
import { ollama } from "./ollama.js";
import { responses } from "./responses.js";

const FORMATS = {
  "/v1/chat/completions": chat,
  "/v1/messages": anthropic,
  "/v1/responses": responses,
  "/api/chat": ollama,
};

/**
 * Returns the request, or throws what a real server would reject it for. In every format its
 * `messages` are in the form of Chat Completions, and `sent` has it as it came.
 */
export function parseRequest(bytes, path = "/v1/chat/completions", headers = {}) {
  const sent = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  check(sent.model && sent.stream === true, "model and stream are required");
  const messages = FORMATS[path].messagesOf(sent, headers);
  checkPairing(messages);
  return { ...sent, messages, sent, path, headers, bytes: bytes.length, raw: bytes };
}

async function stream(response, reply, events, pace) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.flushHeaders();
  for (const event of events.slice(0, reply.cutAfter ?? reply.hangAfter)) {
    response.write(event);
    if (pace) await sleep(pace);
  }
  if (reply.cutAfter !== undefined) response.write("\n", () => response.destroy());
  else if (reply.hangAfter === undefined) response.end();
}

async function readBody(message) {
  const chunks = [];
  for await (const chunk of message) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export class ScriptedModel {
  /** The replies still to come. */
  script = [];
  /** Each accepted request, with its `headers`, `time` and size in `bytes`. */
  requests = [];
  /** Why requests were rejected. */
  faults = [];
  /** By path, the JSON of other pages, or a function of the request's JSON that returns it.
   * One with a `status` and a `body` is a whole response. */
  pages = {};
  /** The `path` and `headers` of each request for such a page, whether or not it exists. */
  visits = [];
  connections = 0;
  url = "";
  #server = createServer((message, response) => this.#answer(message, response));
  #pace;

  /** `pace` is the pause between events, in milliseconds. */
  static async start({ pace = 0, port = 0 } = {}) {
    const model = new ScriptedModel();
    model.#pace = pace;
    model.#server.keepAliveTimeout = 0;
    model.#server.on("connection", () => model.connections++);
    await once(model.#server.listen(port, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${model.#server.address().port}/v1`;
    return model;
  }

  dropConnections() {
    this.#server.closeAllConnections();
  }

  stop() {
    this.#server.close();
    this.dropConnections();
  }

  #page({ method, headers }, path, bytes) {
    this.visits.push({ path, headers });
    const page = this.pages[path];
    check(page || method === "GET", `unknown path: ${path}`);
    if (!page) return { status: 404, body: { error: { message: "not found" } } };
    if (page.body) return page;
    return { status: 200, body: typeof page === "function" ? page(JSON.parse(bytes)) : page };
  }

  /** Unless the reply is a plain response, it comes with its `frames`. */
  async #next(message) {
    const path = message.url.split("?")[0];
    // A client that is killed while it sends has done nothing wrong.
    const bytes = await readBody(message).catch(() => undefined);
    if (!bytes) return { status: 400 };
    const format = FORMATS[path];
    if (!format) return this.#page(message, path, bytes);

    const request = { ...parseRequest(bytes, path, message.headers), time: Date.now() };
    const serial = this.requests.push(request);
    check(this.script.length > 0, "the script has no more replies");
    const step = this.script[0].repeat ? this.script[0] : this.script.shift();
    const reply = typeof step === "function" ? await step(request) : step;
    if (reply.status) return reply;
    const events = reply.events ?? format.eventsOf(reply, serial, request.sent);
    if (reply.breaksOff) events.length = events.findIndex(format.isEnding);
    if (typeof reply.breaksOff === "object") events.push(reply.breaksOff);
    return { ...reply, frames: events.map((event) => format.frame(asText(event))) };
  }

  async #answer(message, response) {
    let reply;
    try {
      reply = await this.#next(message);
    } catch (error) {
      this.faults.push(error.message);
      reply = { status: 400, body: { error: { message: error.message } } };
    }
    if (reply.frames) return stream(response, reply, reply.frames, this.#pace);
    response.writeHead(reply.status, reply.headers).end(asText(reply.body ?? {}));
  }
}
