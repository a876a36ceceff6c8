// OpenAI's Chat Completions.
import { asEvent, callsOf, check, checkDataUrl, checkToolName, pieces } from "./common.js";
import { checkClaudeSchema, checkGeminiSchema, checkOpenAiSchema } from "./schemas.js";

function checkMessage({ role, content, tool_calls: calls }) {
  check(["system", "user", "assistant", "tool"].includes(role), `unknown role: ${role}`);
  if (!Array.isArray(content)) {
    return check(content ? typeof content === "string" : calls?.length, `empty ${role} message`);
  }
  for (const part of content) {
    if (part.type === "image_url" && role === "user") checkDataUrl(part.image_url.url);
    else check(part.type === "text" && part.text, "bad content part");
  }
}

/** The model's name says which service a gateway passes the request on to. */
function checkTool({ name, parameters }, index, model) {
  checkToolName(name);
  if (parameters === undefined) return;
  if (model.includes("gemini")) checkGeminiSchema(index, parameters);
  else if (model.includes("claude")) checkClaudeSchema(index, parameters);
  else checkOpenAiSchema(name, parameters);
}

/** A message that is text in parts, for the sake of a cache mark, reads like any other. */
function withPlainText(message) {
  const { content } = message;
  const isMarked = Array.isArray(content) && content.length === 1 && content[0].cache_control;
  return isMarked ? { ...message, content: content[0].text } : message;
}

function callDeltas({ id, name, text }, index) {
  const first = { index, id, type: "function", function: { name, arguments: "" } };
  const rest = pieces(text).map((piece) => ({ index, function: { arguments: piece } }));
  return [first, ...rest].map((delta) => ({ tool_calls: [delta] }));
}

export const chat = {
  frame: asEvent,
  isEnding: (event) => event.choices?.[0]?.finish_reason,

  messagesOf(request) {
    request.messages.forEach(checkMessage);
    request.tools?.forEach((tool, index) => checkTool(tool.function, index, request.model));
    return request.messages.map(withPlainText);
  },

  eventsOf(reply, serial, request) {
    const calls = callsOf(reply, serial);
    const deltas = [
      ...pieces(reply.thought).map((piece) => ({ reasoning_content: piece })),
      ...pieces(reply.text).map((piece) => ({ content: piece })),
      ...calls.flatMap(callDeltas),
    ];
    const finish = reply.finish ?? (calls.length > 0 ? "tool_calls" : "stop");
    const choices = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason: finish }];
    const chunks = choices.map((choice) => ({ choices: [{ index: 0, ...choice }] }));
    if (reply.usage && request.stream_options?.include_usage) {
      const { input, cached, output } = reply.usage;
      const usage = { prompt_tokens: input, completion_tokens: output };
      usage.prompt_tokens_details = { cached_tokens: cached };
      chunks.push({ choices: [], usage });
    }
    return [...chunks, "[DONE]"];
  },
};
