// Anthropic's Messages. A signature binds a thought to its model and to all that came before it.
import { asNamedEvent, callsOf, chatCall, check, checkKeys, checkToolName } from "./common.js";
import { pieces, sign } from "./common.js";
import { checkClaudeSchema } from "./schemas.js";

const FIELDS = "model stream max_tokens system tools messages thinking cache_control output_config";
const STOP_REASONS = { length: "max_tokens", content_filter: "refusal" };

function signature({ model, system, tools, messages }, count, thought) {
  return sign(model, system, tools, messages.slice(0, count), thought);
}

function checkImage({ type, data }) {
  check(type === "base64", "bad image source");
  check(data.length <= 5 << 20, "image exceeds 5 MB maximum");
}

function checkBlock(block, request, at) {
  if (block.type === "text") return check(block.text.trim(), "text blocks must hold text");
  if (block.type === "image") return checkImage(block.source);
  if (block.type === "tool_use") return check(/^[\w-]+$/.test(block.id), `bad id: ${block.id}`);
  if (block.type === "tool_result") return checkResult(block, request, at);
  check(["thinking", "redacted_thinking"].includes(block.type), `unknown block: ${block.type}`);
  const expected = signature(request, at, block.thinking ?? "redacted");
  check((block.signature ?? block.data) === expected, "bound to a different conversation");
}

function checkResult({ content = "" }, request, at) {
  if (typeof content === "string") return;
  for (const block of content) {
    check(["text", "image"].includes(block.type), `bad block in a result: ${block.type}`);
    checkBlock(block, request, at);
  }
}

const textOf = (content = "") =>
  typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("");

function asChat({ role, content }) {
  const ofType = (type) => content.filter((block) => block.type === type);
  const results = ofType("tool_result");
  check(
    results.every((result, at) => content[at] === result),
    "results must come first",
  );
  const messages = results.map((result) => ({
    role: "tool",
    tool_call_id: result.tool_use_id,
    content: textOf(result.content),
  }));
  if (results.length === content.length) return messages;
  const texts = ofType("text").map(({ text }) => text);
  const calls = ofType("tool_use").map(({ id, name, input }) =>
    chatCall(id, name, JSON.stringify(input)),
  );
  return [...messages, { role, content: texts.join(""), tool_calls: calls }];
}

function checkSettings(request, headers) {
  check(headers["anthropic-version"], "anthropic-version is required");
  checkKeys(request, FIELDS.split(" "));
  check(request.max_tokens > 0, "max_tokens is required");
  const { type, budget_tokens: budget } = request.thinking ?? {};
  check(type !== "enabled" || (budget >= 1024 && budget < request.max_tokens), "bad budget");
  request.tools?.forEach((tool, index) => {
    checkToolName(tool.name);
    checkClaudeSchema(index, tool.input_schema);
  });
}

/** Each block's start, and its deltas. */
function blocksOf(reply, serial, request) {
  const blocks = [];
  const count = request.messages.length;
  const deltas = (type, key, text) => pieces(text).map((piece) => ({ type, [key]: piece }));
  if (reply.thought !== undefined) {
    blocks.push([
      { type: "thinking", thinking: "", signature: "" },
      ...deltas("thinking_delta", "thinking", reply.thought),
      { type: "signature_delta", signature: signature(request, count, reply.thought) },
    ]);
  }
  if (reply.text)
    blocks.push([{ type: "text", text: "" }, ...deltas("text_delta", "text", reply.text)]);
  if (reply.redacted) {
    blocks.push([{ type: "redacted_thinking", data: signature(request, count, "redacted") }]);
  }
  for (const { id, name, text } of callsOf(reply, serial)) {
    const input = deltas("input_json_delta", "partial_json", text === "{}" ? "" : text);
    blocks.push([{ type: "tool_use", id, name, input: {} }, ...input]);
  }
  return blocks;
}

export const anthropic = {
  frame: asNamedEvent,
  isEnding: ({ type }) => type === "message_delta",

  messagesOf(request, headers) {
    checkSettings(request, headers);
    request.messages.forEach(({ role, content }, at) => {
      check(role === (at % 2 === 0 ? "user" : "assistant"), "roles must alternate");
      check(content.length > 0, `empty ${role} message`);
      for (const block of content) checkBlock(block, request, at);
    });
    const messages = request.messages.flatMap(asChat);
    const ids = messages.flatMap(({ tool_calls: calls = [] }) => calls.map(({ id }) => id));
    check(new Set(ids).size === ids.length, "tool_use ids must be unique");
    const system = (request.system ?? []).map(({ text }) => ({ role: "system", content: text }));
    return [...system, ...messages];
  },

  eventsOf(reply, serial, request) {
    const { input = 0, cached = 0, output = 0 } = reply.usage ?? {};
    const uncached = Math.min(3, input - cached);
    const usage = {
      input_tokens: uncached,
      cache_creation_input_tokens: input - cached - uncached,
      cache_read_input_tokens: cached,
    };
    const blocks = blocksOf(reply, serial, request).flatMap(([start, ...deltas], index) => [
      { type: "content_block_start", index, content_block: start },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]);
    const usual = reply.calls ? "tool_use" : "end_turn";
    const message = { id: `msg_${serial}`, type: "message", role: "assistant", content: [] };
    return [
      { type: "message_start", message: { ...message, model: request.model, usage } },
      { type: "ping" },
      ...blocks,
      {
        type: "message_delta",
        delta: { stop_reason: STOP_REASONS[reply.finish] ?? reply.finish ?? usual },
        usage: { input_tokens: null, output_tokens: output },
      },
      { type: "message_stop" },
    ];
  },
};
