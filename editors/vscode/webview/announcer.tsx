import type { SessionState } from "../src/chat/messages";
import { items } from "./store";

function announcementOf({ question, isBusy }: SessionState): string {
  if (question?.kind === "model") return `Galley asks: ${question.detail}`;
  if (question) return `Galley asks: ${question.title} ${question.subject ?? ""}`;
  if (isBusy) return "Galley is working.";
  const last = items.value.at(-1);
  return last && last.kind !== "tool" && last.kind !== "user" ? last.text : "";
}

/** Announces questions and finished replies. A screen reader would read a stream in fragments. */
export function Announcer({ session }: { session?: SessionState }) {
  return (
    <div class="unseen" role="status">
      {session && announcementOf(session)}
    </div>
  );
}
