import type { SessionState } from "../../src/chat/messages";
import { oneLine } from "../../src/ui/text";
import { IconButton } from "../controls";
import { host } from "../host";

function withdraw(id: string, edits: boolean): void {
  host.postMessage({ type: "withdraw", id, edits });
  document.getElementById("composer")?.focus();
}

/** The messages that the agent gets after its present step. */
export function Queue({ queued }: Pick<SessionState, "queued">) {
  if (queued.length === 0) return null;
  return (
    <ul aria-label="Queued messages">
      {queued.map(({ id, text }) => (
        <li key={id} class="row">
          <span class="muted">Queued</span>
          <span class="clipped grow" title={text}>
            {text}
          </span>
          <IconButton
            icon="edit"
            label={`Edit: ${oneLine(text, 40)}`}
            onClick={() => withdraw(id, true)}
          />
          <IconButton
            icon="close"
            label={`Withdraw: ${oneLine(text, 40)}`}
            onClick={() => withdraw(id, false)}
          />
        </li>
      ))}
    </ul>
  );
}
