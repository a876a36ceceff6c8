// When a scripted model had each request, and when it answered. The model's own work lies between
// those two times, so the time from one answer to the next request is the agent's.
import { subscribe } from "node:diagnostics_channel";
import { now } from "./measure.js";

let exchanges = [];

subscribe("http.server.request.start", ({ request, response }) => {
  if (request.method !== "POST") return;
  const exchange = { request };
  exchanges.push(exchange);
  request.on("end", () => (exchange.received = now()));
  // Node holds the reply back until `end`. The clock is read first, since the agent that the reply
  // wakes may take this processor at once.
  const end = response.end.bind(response);
  response.end = (...args) => {
    exchange.answered = now();
    return end(...args);
  };
});

/** Returns the list that gets each `{request, received, answered}` from now on. */
export function recordExchanges() {
  exchanges = [];
  return exchanges;
}

/** The time from each answer to the next request. */
export const gapsBetween = (list) =>
  list.slice(1).map(({ received }, at) => received - list[at].answered);
