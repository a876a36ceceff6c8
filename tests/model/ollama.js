// Ollama's own API.
import { callsOf, chatCall, check, pieces } from "./common.js";
import { checkOllamaSchema } from "./schemas.js";

function asChat(message) {
  check(typeof message.content === "string", "content must be a string");
  check(message.role !== "tool" || message.tool_name, "a result must name its tool");
  const calls = message.tool_calls?.map(({ id, function: { name, arguments: values } }) => {
    check(typeof values === "object", "arguments must be an object");
    return chatCall(id, name, JSON.stringify(values));
  });
  return { ...message, tool_calls: calls };
}

export const ollama = {
  frame: (text) => `${text}\n`,
  isEnding: ({ done }) => done,

  messagesOf(request) {
    check(request.truncate === false, "the oldest messages would be dropped in silence");
    for (const tool of request.tools ?? []) checkOllamaSchema(tool.function.parameters);
    return request.messages.map(asChat);
  },

  eventsOf(reply, serial) {
    const calls = callsOf(reply, serial).map(({ name, text }) => ({
      function: { index: 0, name, arguments: JSON.parse(text) },
    }));
    const messages = [
      ...pieces(reply.thought).map((thinking) => ({ thinking })),
      ...pieces(reply.text).map((content) => ({ content })),
      ...calls.map((call) => ({ tool_calls: [call] })),
    ];
    const counts = { prompt_eval_count: reply.usage?.input, eval_count: reply.usage?.output };
    return [
      ...messages.map((message) => ({ message: { role: "assistant", ...message }, done: false })),
      { done: true, done_reason: reply.finish ?? "stop", ...counts },
    ];
  },
};

/** The pages that make a scripted model pass for Ollama. `models` has each one's details by name. */
export function ollamaPages(models, version = "0.20.1") {
  const entries = Object.entries(models);
  const loaded = entries.filter(([, details]) => details.loaded);
  return {
    "/api/version": { version },
    "/v1/models": { data: entries.map(([id]) => ({ id, owned_by: "library" })) },
    "/api/ps": { models: loaded.map(([name, { loaded }]) => ({ name, context_length: loaded })) },
    "/api/show": ({ model }) => {
      const { most = 262_144, tools = true, vision = true, parameters } = models[model] ?? {};
      const info = { "general.architecture": "qwen3", "qwen3.context_length": most };
      return {
        model_info: info,
        parameters,
        capabilities: ["completion", ...(tools ? ["tools"] : []), ...(vision ? ["vision"] : [])],
      };
    },
  };
}
