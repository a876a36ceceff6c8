// Text helpers that the extension and its webview share.

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

export function shortCount(count: number): string {
  return compact.format(count);
}

export function sizeOf(bytes: number): string {
  const mebibytes = Math.round(bytes / 2 ** 20);
  return mebibytes < 1024 ? `${mebibytes} MiB` : `${(mebibytes / 1024).toFixed(1)} GiB`;
}

export function durationOf(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** The start of a text, as one line of at most `limit` characters and an ellipsis. */
export function oneLine(text: string, limit: number): string {
  const characters = Array.from(text.trim().replace(/\s+/g, " "));
  return characters.slice(0, limit).join("") + (characters.length > limit ? "…" : "");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Escapes `$(name)`, which VS Code would draw as an icon in a label. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", () => "\\$(");
}

/** Breaks up `[a](command:b)`, which a notification would turn into a link that runs `b`. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200B(");
}
