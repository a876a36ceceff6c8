// The replies of Google's Gemini API. Only guests speak it.
import { asEvent, callsOf, pieces } from "./common.js";

export const gemini = {
  frame: asEvent,

  eventsOf(reply, serial) {
    const calls = callsOf(reply, serial).map(({ id, name, text }) => ({
      functionCall: { id, name, args: JSON.parse(text) },
    }));
    const parts = [...pieces(reply.text).map((text) => ({ text })), ...calls];
    return parts.map((part, at) => ({
      responseId: `response_${serial}`,
      candidates: [
        {
          content: { role: "model", parts: [part] },
          finishReason: at === parts.length - 1 ? "STOP" : undefined,
        },
      ],
    }));
  },
};
