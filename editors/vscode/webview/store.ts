import { batch, signal } from "@preact/signals";
import type { Item, State } from "../src/chat/messages";
import { listen } from "./host";

export const state = signal<State>({ tabs: [] });
export const items = signal<readonly Item[]>([]);
/** When the state came, since the times in it are ages. */
export const updatedAt = signal(0);

listen("update", (update) => {
  batch(() => {
    state.value = update.state;
    updatedAt.value = Date.now();
    if (!update.isFresh && update.items.length === 0) return;
    const next = update.isFresh ? [] : [...items.value];
    for (const [index, item] of update.items) next[index] = item;
    items.value = next;
  });
});
