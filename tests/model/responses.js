// OpenAI's Responses, on a server that stores nothing.
import { asNamedEvent, callsOf, chatCall, check, checkDataUrl, checkKeys } from "./common.js";
import { checkToolName, pieces, sign } from "./common.js";
import { checkOpenAiSchema } from "./schemas.js";

const FIELDS =
  "model stream store instructions include reasoning tools input max_output_tokens prompt_cache_key";
const INCOMPLETE = { length: "max_output_tokens", content_filter: "content_filter" };

function textOf({ role, content }) {
  if (typeof content === "string") return content;
  const types = role === "user" ? ["input_text", "input_image"] : ["output_text"];
  for (const part of content) {
    check(types.includes(part.type), `bad content part: ${part.type}`);
    if (part.type === "input_image") checkDataUrl(part.image_url);
  }
  return content.map(({ text }) => text ?? "").join("");
}

/** The ids of a reply's items end in that of its reasoning, if it had any. */
function checkReasoning({ model, input }) {
  input.forEach((item, at) => {
    if (item.type === "reasoning") {
      check(item.encrypted_content === sign(model, item.id), `Item with id ${item.id} not found`);
      check(input[at + 1]?.id?.endsWith(item.id), "reasoning without its following item");
    }
    const needed = item.id?.match(/_(rs_\d+)$/)?.[1];
    check(!needed || input.some(({ id }) => id === needed), "required 'reasoning' item is missing");
  });
}

function addItem(messages, item) {
  if (item.type === "function_call_output") {
    const content = textOf({ role: "user", content: item.output ?? "" });
    messages.push({ role: "tool", tool_call_id: item.call_id, content });
  } else if (item.type === "function_call") {
    check(item.call_id.length <= 64, "call_id is too long");
    if (messages.at(-1).role !== "assistant") messages.push({ role: "assistant" });
    (messages.at(-1).tool_calls ??= []).push(chatCall(item.call_id, item.name, item.arguments));
  } else if (item.type !== "reasoning") {
    check(["user", "assistant"].includes(item.role), `unknown role: ${item.role}`);
    messages.push({ role: item.role, content: textOf(item) });
  }
}

/** Each item, with the type and the text of its deltas. */
function itemsOf(reply, serial, request) {
  const items = [];
  const suffix = reply.thought === undefined ? serial : `rs_${serial}`;
  if (reply.thought !== undefined) {
    const item = { type: "reasoning", id: suffix };
    item.summary = [{ type: "summary_text", text: reply.thought }];
    if (!reply.unencrypted) item.encrypted_content = sign(request.model, item.id);
    items.push([item, "reasoning_summary_text", reply.thought]);
  }
  if (reply.text) {
    const item = { type: "message", id: `msg_${suffix}`, role: "assistant" };
    item.phase = reply.calls ? "commentary" : "final_answer";
    item.content = [{ type: "output_text", text: reply.text, annotations: [] }];
    items.push([item, "output_text", reply.text]);
  }
  callsOf(reply, serial).forEach(({ id, name, text, isFreeForm }, at) => {
    const [type, field] = isFreeForm
      ? ["custom_tool_call", "input"]
      : ["function_call", "arguments"];
    const item = { type, id: `fc${at}_${suffix}`, call_id: id, name, [field]: text };
    items.push([item, `${type}_${field}`, text]);
  });
  return items;
}

/** An item as it is announced, before its deltas. */
function started({ type, id, role, name, call_id }) {
  const empty = {
    reasoning: { summary: [] },
    message: { content: [] },
    function_call: { arguments: "" },
    custom_tool_call: { input: "" },
  };
  return { type, id, role, name, call_id, ...empty[type] };
}

export const responses = {
  frame: asNamedEvent,
  isEnding: ({ type }) => ["response.completed", "response.incomplete"].includes(type),

  messagesOf(request) {
    checkKeys(request, FIELDS.split(" "));
    check(request.store === false, "nothing may be stored");
    for (const tool of request.tools ?? []) {
      checkToolName(tool.name);
      checkOpenAiSchema(tool.name, tool.parameters);
      check(tool.strict === false, "a strict schema must require every argument");
    }
    checkReasoning(request);
    const messages = [{ role: "system", content: request.instructions }];
    for (const item of request.input) addItem(messages, item);
    return messages;
  },

  eventsOf(reply, serial, request) {
    const items = itemsOf(reply, serial, request);
    const events = items.flatMap(([item, kind, text], index) => [
      {
        type: "response.output_item.added",
        output_index: index,
        item: started(item),
      },
      ...pieces(text).map((delta) => ({
        type: `response.${kind}.delta`,
        item_id: item.id,
        output_index: index,
        delta,
      })),
      { type: "response.output_item.done", output_index: index, item },
    ]);
    const { input = 0, cached = 0, output = 0 } = reply.usage ?? {};
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    usage.input_tokens_details = { cached_tokens: cached };
    const reason = INCOMPLETE[reply.finish] ?? reply.finish;
    const head = { id: `resp_${serial}`, created_at: 0, model: request.model };
    const response = {
      ...head,
      output: items.map(([item]) => item),
      usage,
      incomplete_details: reason && { reason },
    };
    const end = { type: reason ? "response.incomplete" : "response.completed", response };
    return [{ type: "response.created", response: head }, ...events, end];
  },
};
